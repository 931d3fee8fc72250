// The repository as the tools see it. They run outside the agent's sandbox, on files that the agent can write.
import { HardenedGit } from "../changes/hardened-git.ts";
import { hardenedTree } from "../changes/hardened-tree.ts";
import { readRecorded } from "../config/recorded.ts";
import { openRepository, type Repository } from "../engine/repository.ts";
import { divertGit, GitError } from "../git/git.ts";
import { enclosingWorktree, type WorktreeLocation } from "../git/locate.ts";
import { refusalsOf } from "../protocol/errors.ts";
import { workspaceIdentity } from "../protocol/workspace.ts";
import { keepToRecord } from "../query/record-only.ts";

const GIT_TIMEOUT_MS = 10_000;

const NO_DIFF_PROGRAMS = ["--no-ext-diff", "--no-textconv"];

/**
 * The commands that a query may give Git, each with the options that keep it from starting a program. `status` is
 * not among them, since it runs in submodules with their own filters; nor is `apply`, which runs merge drivers.
 */
const READING_COMMANDS = new Map<string, string[]>([
  ["blame", ["--no-textconv"]],
  ["cat-file", []],
  ["diff-index", [...NO_DIFF_PROGRAMS, "--ignore-submodules=dirty"]],
  ["diff-tree", NO_DIFF_PROGRAMS],
  ["for-each-ref", []],
  ["hash-object", ["--no-filters"]],
  ["log", [...NO_DIFF_PROGRAMS, "--no-show-signature"]],
  ["ls-files", []],
  ["ls-tree", []],
  ["notes", []],
  ["rev-list", []],
  ["rev-parse", []],
]);

const { failure } = refusalsOf<"repository_not_recorded">();

/**
 * Confines this process, for good, to the worktree that encloses `directory` now. The result opens its repository,
 * and refuses unless that is recorded or has Runs at the time.
 */
export function confineTo(directory: string): () => Repository {
  const location = enclosingWorktree(directory);
  keepToRecord();
  divertGit(async (where, args, options = {}) => {
    if (!location || where !== location.root)
      throw new GitError("Git is run only in the agent's own worktree");
    const safe = asReadingCommand(args);
    return (await HardenedGit.open(location, Date.now() + GIT_TIMEOUT_MS)).stream(safe, options);
  });
  return () => {
    const repository = location && openConfined(location);
    if (repository && (readRecorded().has(location.commonDir) || repository.store.ids().length > 0))
      return repository;
    throw failure(
      "repository_not_recorded",
      "This is not a repository that slipway records or has Runs in, so there is nothing to look up.",
    );
  };
}

function asReadingCommand(args: string[]): string[] {
  const at = args.findIndex((word, index) => !word.startsWith("-") && args[index - 1] !== "-c");
  const options = READING_COMMANDS.get(args[at] ?? "");
  if (!options) throw new GitError(`git ${args[at]} is not run for an agent`);
  return args.toSpliced(at + 1, 0, ...options);
}

function openConfined(location: WorktreeLocation): Repository {
  const repository = openRepository(workspaceIdentity(location.root, location.gitDir, location.commonDir));
  const tree = () => hardenedTree(location, Date.now() + GIT_TIMEOUT_MS);
  return { ...repository, worktree: { ...repository.worktree, tree } };
}
