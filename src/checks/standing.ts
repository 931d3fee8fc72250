// Which checks hold on the worktree as it is now, by all that the record knows. Nothing is run.
import { openConversations, readConversation } from "../engine/conversations.ts";
import { treeOrNull } from "../engine/facts.ts";
import { listAllRuns } from "../engine/listing.ts";
import type { Repository } from "../engine/repository.ts";
import { readHistoryPage } from "../query/history.ts";
import { checkReport } from "../reports/checks.ts";
import { witnessedRows } from "../reports/conversation/checks.ts";
import type { Tree } from "../run/events/audit.ts";
import { judgeRun } from "../run/unresolved.ts";
import { CheckResults } from "./results.ts";

/** Each is read whole, and an older one seldom saw the present tree. */
const RECENT_CONVERSATIONS = 20;

export interface StandingCheck {
  name: string;
  status: string;
  reason: string;
  argv: string[] | null;
  /** When it ran, and the tree that it left. */
  at: string;
  tree: Tree | null;
  /** Empty for a check without a Run. */
  source: { run?: string; conversation?: string };
}

/** For each name, its latest run on the present tree, or else its latest. `treeProblem` says why that tree is unknown. */
export async function standingChecks(repository: Repository) {
  let treeProblem: string | undefined;
  const tree = await treeOrNull(repository.worktree.tree(), (reason) => {
    treeProblem = reason;
  });
  const all = [
    ...withoutRuns(repository, tree),
    ...(await inRuns(repository, tree)),
    ...(await inConversations(repository, tree)),
  ].sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
  const isPresent = (each: StandingCheck) =>
    tree && each.tree?.id === tree.id && each.tree.nested === tree.nested;
  const checks = [...Map.groupBy(all, ({ name }) => name).values()].flatMap(
    (runs) => runs.find(isPresent) ?? runs.slice(0, 1),
  );
  return { checks: checks.map((each) => withNestedDoubt(each, tree)), treeProblem };
}

/** Submodules are digested one way with Git run inside them and another without, so a difference there proves nothing. */
function withNestedDoubt(check: StandingCheck, tree: Tree | null): StandingCheck {
  const differsOnlyInside = tree && check.tree?.id === tree.id && check.tree.nested !== tree.nested;
  if (check.status !== "stale" || !differsOnlyInside) return check;
  const reason = "it ran on these files, but those in submodules or nested repositories may have changed";
  return { ...check, status: "unknown", reason };
}

/** One with no name is left out, since its command is not kept either. */
const withoutRuns = (repository: Repository, tree: Tree | null): StandingCheck[] =>
  CheckResults.recorded(repository)
    .list()
    .flatMap(({ name, ...ran }) =>
      name === null
        ? []
        : {
            name,
            ...judgeRun(ran, tree, "today's"),
            argv: null,
            at: ran.started_at,
            tree: ran.tree_after,
            source: {},
          },
    );

async function inRuns(repository: Repository, tree: Tree | null): Promise<StandingCheck[]> {
  const { runs } = await listAllRuns(repository);
  return runs.flatMap(({ run }) =>
    checkReport(run, tree).rows.flatMap(({ observed, ...row }) =>
      observed && row.status !== "dropped"
        ? { ...row, at: observed.started_at, tree: observed.tree_after, source: { run: run.id } }
        : [],
    ),
  );
}

async function inConversations(repository: Repository, tree: Tree | null): Promise<StandingCheck[]> {
  const store = openConversations(repository.disk, repository.workspace.git_common_dir);
  const { rows } = await readHistoryPage(repository, { limit: RECENT_CONVERSATIONS });
  const found: StandingCheck[] = [];
  for (const { id } of rows.filter(({ kind }) => kind === "conversation"))
    for (const { observed, ...row } of witnessedRows(await readConversation(store, id), tree))
      if (observed)
        found.push({ ...row, at: observed.at, tree: observed.tree_after, source: { conversation: id } });
  return found;
}
