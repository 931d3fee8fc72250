// The text that codex's `apply_patch` takes: a header for each file, then its lines marked with +, - or a space.

const HEADER = /^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/gm;

export const patchedFiles = (patch: string): string[] => [
  ...new Set(Array.from(patch.matchAll(HEADER), ([, , file = ""]) => file.trim())),
];

/** By reversing the patch. Undefined unless it only updated the file, and each hunk is found in exactly one place. */
export function contentBeforePatch(patch: string, file: string, now: Buffer | null): Buffer | undefined {
  const sections = patch.split(/^(?=\*\*\* (?:\w+ File:|End Patch))/m);
  const [section, ...others] = sections.filter((each) => patchedFiles(each).includes(file));
  const isUpdate = section?.startsWith("*** Update File:") && patchedFiles(section).length === 1;
  if (!now || !section || !isUpdate || others.length > 0) return undefined;

  // One character for each byte, so that whatever the patch did not touch comes back exactly.
  let content = `\n${now.toString("latin1")}`;
  const body = Buffer.from(section.slice(section.indexOf("\n") + 1)).toString("latin1");
  for (const hunk of body.split(/^@@.*\n/m).filter(Boolean)) {
    const lines = hunk.split("\n").slice(0, -1);
    const side = (without: string) =>
      `\n${lines
        .filter((line) => !line.startsWith(without) && !line.startsWith("***"))
        .map((line) => `${line.slice(1)}\n`)
        .join("")}`;
    const [before, after] = [side("+"), side("-")];
    const at = content.indexOf(after);
    if (at < 0 || at !== content.lastIndexOf(after)) return undefined;
    content = content.slice(0, at) + before + content.slice(at + after.length);
  }
  return Buffer.from(content.slice(1), "latin1");
}
