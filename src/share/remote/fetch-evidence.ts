// What a fetch changed among the mirrors of a remote's evidence. No statement is read here: whoever uses one judges it.
import { listRefs } from "../../git/refs.ts";
import { NO_FILE, targetsWithoutEvidence } from "../../query/evidence/find.ts";
import { mirroredEvidence, parseEvidenceRef } from "../../query/evidence/refs.ts";

export interface FetchedEvidence {
  /** The remote's refs of evidence, whatever they hold. */
  total: number;
  new: number;
  updated: number;
  withdrawn: number;
  /** Those that arrived now, and that `share` cannot have written. */
  refused: { ref: string; detail: string }[];
}

/** Targets by name. */
type Mirrors = Map<string, string>;

export const evidenceMirrors = (root: string, remote: string): Promise<Mirrors> =>
  listRefs(root, [mirroredEvidence(remote)]);

export async function evidenceFetchedSince(
  root: string,
  remote: string,
  before: Mirrors,
): Promise<FetchedEvidence> {
  const now = await evidenceMirrors(root, remote);
  const arrived = [...now].filter(([ref, target]) => before.get(ref) !== target);
  const empty = await targetsWithoutEvidence(
    root,
    arrived.map(([, target]) => target),
  );
  const withdrawn = [...before.keys()].filter((ref) => !now.has(ref)).length;
  const report: FetchedEvidence = { total: now.size, new: 0, updated: 0, withdrawn, refused: [] };
  for (const [ref, target] of arrived) {
    if (!parseEvidenceRef(ref))
      report.refused.push({ ref, detail: "It is not named after a tree and a key." });
    else if (empty.has(target)) report.refused.push({ ref, detail: `It ${NO_FILE}.` });
    else report[before.has(ref) ? "updated" : "new"]++;
  }
  return report;
}
