// What `share` would say of a range, for its author to look at first. It runs no check and writes nothing.
import type { Repository } from "../engine/repository.ts";
import { attentionOf } from "../reports/attention.ts";
import type { UserPrices } from "../reports/usage/prices.ts";
import { readPolicy } from "./attestation/policy.ts";
import { checkCommit } from "./publish/checks.ts";
import { chooseRange } from "./publish/range.ts";
import { buildStatement } from "./publish/statement.ts";

export async function reviewRange(
  repository: Repository,
  base: string,
  head: string,
  userPrices: UserPrices,
) {
  const range = await chooseRange(repository, base, undefined, head);
  const policy = await readPolicy(repository.workspace.worktree_root, range.target);
  const { checks } = await checkCommit(repository, range.tree, policy.required, undefined);
  const { statement, attributed } = await buildStatement(repository, range, checks, {
    prompts: false,
    userPrices,
  });
  const evidence = statement.predicate;
  // Nothing is signed here, so what `check` or a Run observed will do.
  const known = checks.map((check) => {
    const recorded = evidence.other_checks.find(
      ({ name, basis }) => name === check.name && basis === "recorded",
    );
    const status = (["passed", "failed", "stale"] as const).find((each) => each === recorded?.status);
    return check.status === "missing" && status ? { ...check, status } : check;
  });
  return { range, attributed, evidence, attention: attentionOf({ ...evidence, checks: known }) };
}
