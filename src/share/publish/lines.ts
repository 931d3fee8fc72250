// The added lines of each file, as evidence tells them. All is read from the commit's own blobs.
import type { Authorship } from "../../attribution/authorship.ts";
import { lineFingerprint } from "../../attribution/fingerprints.ts";
import { LineTable } from "../../attribution/lines.ts";
import { withBlobs } from "../../git/line-history.ts";
import type { EvidenceFile } from "../../protocol/evidence.ts";
import type { AttributedFile } from "../../query/origins/range.ts";
import { MAX_SNAPSHOT_BYTES } from "../../snapshots/snapshots.ts";

const CONTEXT_LINES = 3;

export type DescribedLines = Pick<EvidenceFile, "added" | "context">;

/** A file that is too large to read is left out, as is one that gained no line. */
export async function describeLines(root: string, files: AttributedFile[]) {
  const described = new Map<AttributedFile, DescribedLines>();
  const written = files.filter(({ lines }) => lines.length > 0);
  for await (const [file, bytes] of withBlobs(root, written, ({ blob }) => blob ?? "", MAX_SNAPSHOT_BYTES))
    described.set(file, describe(file, bytes));
  return described;
}

function describe({ lines }: AttributedFile, bytes: Buffer): DescribedLines {
  const table = new LineTable();
  const { ids } = table.read(bytes);
  const fingerprintOf = (line: number) => lineFingerprint(table, ids[line - 1] as number);

  const added: DescribedLines["added"] = [];
  for (const [index, { line, authorship }] of lines.entries()) {
    const [before, last] = [lines[index - 1], added.at(-1)];
    if (last && before?.line === line - 1 && before.authorship === authorship)
      last.fingerprints += fingerprintOf(line);
    else added.push({ start: line, fingerprints: fingerprintOf(line), ...originOf(authorship) });
  }

  const isAdded = new Set(lines.map(({ line }) => line));
  const context: DescribedLines["context"] = [];
  let [visited, lastInContext] = [0, -1];
  for (const { line: near } of lines) {
    const end = Math.min(near + CONTEXT_LINES, ids.length);
    for (let line = Math.max(near - CONTEXT_LINES, visited + 1); line <= end; line++) {
      if (isAdded.has(line)) continue;
      const last = context.at(-1);
      if (last && lastInContext === line - 1) last.fingerprints += fingerprintOf(line);
      else context.push({ start: line, fingerprints: fingerprintOf(line) });
      lastInContext = line;
    }
    visited = end;
  }
  return { added, context };
}

/** The signer vouches only for this clone's own record, not for what others have shared. */
const originOf = ({ origin, basis, authors, source }: Authorship) =>
  source === "record"
    ? { origin, basis, turns: authors.flatMap(({ turnId }) => turnId ?? []) }
    : { origin: "unknown" as const, basis: null, turns: [] };
