import { lstatSync } from "node:fs";
import { resolve } from "node:path";
import { treeOrNull } from "../../engine/facts.ts";
import { findCommit, readCommit } from "../../git/commit.ts";
import { isInside } from "../../git/inspector.ts";
import { committedTree } from "../../git/tree.ts";
import { usageError } from "../../protocol/errors.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { type KnownRuns, listKnownRuns } from "../../query/known-runs.ts";
import { type Matched, runsBehindCommit, runsBehindPath } from "../../query/why.ts";
import { decisionsOf } from "../../reports/decisions.ts";
import { checksOf } from "../../reports/report.ts";
import { costOf } from "../../reports/usage/cost.ts";
import { ledgerOf } from "../../reports/usage/ledger.ts";
import { type Prices, pricesFor } from "../../reports/usage/prices.ts";
import type { Tree } from "../../run/events/audit.ts";
import { type Context, defineCommand } from "../command.ts";
import { directoryOf, fromRoot, physical } from "../input/paths.ts";
import { PRICES_FLAG, readUserPrices } from "../input/prices.ts";
import { messages } from "../messages.ts";
import { printWhy } from "../prose/why.ts";

export default defineCommand({
  description: "Find the Runs behind a commit or a file, with their goals, decisions, checks and cost",
  examples: ["why HEAD", "why src/export/csv.ts"],
  args: {
    target: {
      type: "positional",
      required: true,
      description: "A commit, or the path of a file or a directory",
      completes: "path",
    },
    prices: PRICES_FLAG,
  },
  async run(args, context) {
    const userPrices = readUserPrices(args.prices);
    const repository = await context.repository();
    const [commit, { runs, unavailable }] = await Promise.all([
      findCommit(repository.workspace.worktree_root, args.target),
      listKnownRuns(repository),
    ]);
    const { target, matched, tree } = commit
      ? await aboutCommit(commit, args.target, runs, context)
      : await aboutPath(args.target, runs, context);
    const prices = await pricesFor(
      matched.flatMap(({ run }) => ledgerOf(run).entries),
      userPrices,
    );
    const why = { target, runs: matched.map((each) => rowOf(each, tree, prices)), unavailable };
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, ...why }),
      prose: (screen) => printWhy(why, runs.length, screen),
    };
  },
});

const invalid = (message: string) => usageError("invalid_usage", message);

function exists(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}

async function aboutCommit(id: string, word: string, runs: KnownRuns["runs"], context: Context) {
  if (exists(resolve(directoryOf(context), word)))
    throw invalid(
      `${word} is both a commit and a path. Write ./${word} for the path, or ${word}~0 for the commit.`,
    );
  const repository = await context.repository();
  const { workspace } = repository;
  const [commit, tree] = await Promise.all([
    readCommit(workspace.worktree_root, id),
    committedTree(workspace, id),
  ]);
  if (!commit.changes)
    messages.warn("This shallow clone lacks the commit's parent, so only its tree can be matched.");
  return {
    target: { commit: id, path: null },
    matched: await runsBehindCommit(repository, runs, commit, tree),
    tree: { id: tree, nested: null },
  };
}

async function aboutPath(word: string, runs: KnownRuns["runs"], context: Context) {
  const repository = await context.repository();
  const { worktree_root: root } = repository.workspace;
  const absolute = physical(resolve(directoryOf(context), word));
  if (word === "" || !isInside(root, absolute))
    throw invalid(`"${word}" is no commit, and no path in this worktree.`);
  const path = fromRoot(root, absolute);
  const matched = await runsBehindPath(repository, runs, path);
  if (matched.length === 0 && !exists(absolute))
    throw invalid(`"${word}" is no commit, no file, and no path that a Run changed.`);
  const needsTree = matched.some(({ run }) => run.state !== "ended" && run.checks.runs.length > 0);
  const tree = needsTree ? await treeOrNull(repository.worktree.tree()) : null;
  return { target: { commit: null, path: path || "." }, matched, tree };
}

/** The checks of a Run that has not ended are held against `tree`, which is the one that was asked about. */
const rowOf = ({ run, records, match, archive }: Matched, tree: Tree | null, prices: Prices) => ({
  run_id: run.id,
  slug: run.slug,
  state: run.state,
  created_at: run.createdAt,
  archive,
  match: match.kind,
  paths: match.paths,
  changed_tree: run.treeChanged,
  goal: run.goal,
  decisions: decisionsOf(run, records),
  ...checksOf(run, { tree }),
  cost: costOf(ledgerOf(run), prices),
});

export type WhyRow = ReturnType<typeof rowOf>;
