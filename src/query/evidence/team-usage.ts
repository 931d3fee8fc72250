// The tokens and cost in the evidence that allowed signers have shared.
import { findCommit } from "../../git/commit.ts";
import { rootCommits } from "../../git/objects.ts";
import { together } from "../../platform/process.ts";
import type { Ledger } from "../../reports/usage/ledger.ts";
import { type CountedHere, type SharedWork, sizeOfWork, teamEntries } from "../../reports/usage/team.ts";
import { findEvidence, isOfAnotherRepository } from "./find.ts";
import { signerOf, trustedSigners } from "./signers.ts";

/** `since` is in milliseconds. It spares the signatures of earlier statements, and filters no entry. */
export async function readTeamUsage(root: string, here: CountedHere, since = -Infinity) {
  const [commit, roots, signers] = await together([
    findCommit(root, "HEAD"),
    rootCommits(root),
    trustedSigners(root),
  ]);
  const works = new Map<string, { work: SharedWork; hasGaps: boolean }>();
  const isNews = (work: SharedWork) => {
    const known = works.get(work.id);
    return !known || sizeOfWork(work) > sizeOfWork(known.work);
  };
  let ignored = 0;
  for await (const { signed } of findEvidence(root, { commit })) {
    if (!signed) {
      ignored++;
      continue;
    }
    const evidence = signed.claims.predicate;
    const news = [...evidence.turns, ...evidence.runs].filter(isNews);
    // A signature takes three processes, so it is checked only where it could change the total.
    if (news.length === 0 || Date.parse(evidence.created_at) < since) continue;
    if (isOfAnotherRepository(evidence, roots) || !(await signerOf(signed, signers))?.allowed) ignored++;
    else for (const work of news) works.set(work.id, { work, hasGaps: !evidence.cost.complete });
  }
  const all = [...works.values()];
  const { entries, overlapping } = teamEntries(
    all.map(({ work }) => work),
    here,
  );
  const ledger: Ledger = { entries, actionsWithoutUsage: 0, unreadableLines: 0, gaps: [] };
  return { ledger, ignored, overlapping, incomplete: all.filter(({ hasGaps }) => hasGaps).length };
}
