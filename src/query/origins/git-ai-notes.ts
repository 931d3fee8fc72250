// git-ai's word on committed lines of which the record knows nothing.
import { type Authorship, isKnown } from "../../attribution/authorship.ts";
import { GIT_AI_REF, MAX_NOTE_BYTES, parseGitAiNote } from "../../compat/git-ai.ts";
import { withBlobs } from "../../git/line-history.ts";
import { localObjects } from "../../git/local-history.ts";
import { listNotes } from "../../git/notes.ts";

const BY_GIT_AI: Authorship = { origin: "agent", basis: null, authors: [], seenAt: null, source: "git-ai" };

interface Line {
  authorship: Authorship;
  committed: { commit: string; path: string; line: number } | null;
}

/** Changes `lines`. Returns how many of their commits' notes were malformed, too large or not in this clone. */
export async function applyGitAiNotes(root: string, lines: Line[]): Promise<number> {
  const unknown = lines.filter(({ authorship, committed }) => committed && !isKnown(authorship));
  if (unknown.length === 0) return 0;
  const notes = await listNotes(root, GIT_AI_REF);
  const noted = [...Map.groupBy(unknown, ({ committed }) => committed?.commit ?? "")].flatMap(
    ([commit, own]) => {
      const blob = notes.get(commit);
      return blob ? [{ blob, own }] : [];
    },
  );
  const local = await localObjects(
    root,
    "blob",
    noted.map(({ blob }) => blob),
  );
  const readable = noted.filter(({ blob }) => local.has(blob));

  let skipped = noted.length;
  for await (const [{ own }, bytes] of withBlobs(root, readable, ({ blob }) => blob, MAX_NOTE_BYTES)) {
    const files = parseGitAiNote(new TextDecoder().decode(bytes));
    if (!files) continue;
    skipped--;
    for (const [path, same] of Map.groupBy(own, ({ committed }) => committed?.path ?? ""))
      markLines(same, files.get(path) ?? []);
  }
  return skipped;
}

/** One pass over both, since a note may have many ranges, and any of them may be huge. */
function markLines(lines: Line[], ranges: [number, number][]): void {
  const numberOf = ({ committed }: Line) => committed?.line ?? 0;
  const ahead = ranges.toSorted(([a], [b]) => b - a);
  let reach = 0;
  for (const line of lines.toSorted((a, b) => numberOf(a) - numberOf(b))) {
    while ((ahead.at(-1)?.[0] ?? Infinity) <= numberOf(line)) reach = Math.max(reach, ahead.pop()?.[1] ?? 0);
    if (numberOf(line) <= reach) line.authorship = BY_GIT_AI;
  }
}
