// Git's notes on commits.
import { git } from "./git.ts";

/** The blob of each note under `ref`, by its commit. */
export async function listNotes(root: string, ref: string): Promise<Map<string, string>> {
  const listed = String(await git(root, ["notes", `--ref=${ref}`, "list"]));
  return new Map(
    Array.from(listed.matchAll(/(\w+) (\w+)\n/g), ([, blob = "", commit = ""]) => [commit, blob]),
  );
}

/** Git refuses if the commit already has a note. */
export async function writeNote(root: string, ref: string, commit: string, text: string): Promise<void> {
  await git(root, ["notes", `--ref=${ref}`, "add", "--file=-", commit], { input: text });
}
