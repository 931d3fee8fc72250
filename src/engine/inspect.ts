// Gathers what the reports need. It takes any Run in the store, damaged or not, and writes nothing.
import { discoverWorkspace } from "../git/discover.ts";
import { GitError } from "../git/git.ts";
import { SlipwayError } from "../protocol/errors.ts";
import { attestedStep } from "../run/attestation.ts";
import { evidenceOf, type Run } from "../run/run.ts";
import { treeOrNull } from "./evidence.ts";
import { localTo } from "./load.ts";
import { neededMaterials } from "./needed-materials.ts";
import { openRepository, type Repository, type Worktree } from "./repository.ts";
import { scanHistory } from "./scan-history.ts";

export async function inspectRun(repository: Repository, id: string) {
  const { history, damage } = await scanHistory(repository, id);
  const materials = { checked: 0, problems: [] as string[] };
  if (history && !damage) {
    for (const digest of neededMaterials(history.run)) {
      materials.checked++;
      try {
        repository.store.readMaterial(id, digest);
      } catch (error) {
        if (!(error instanceof SlipwayError)) throw error;
        materials.problems.push(error.message);
      }
    }
  }
  return { id, history, damage, materials };
}

/** The Run's own worktree, if this clone still has it. */
export async function worktreeOf(repository: Repository, run: Run): Promise<Worktree | undefined> {
  if (localTo(repository)(run)) return repository.worktree;
  // A Run from elsewhere can name any directory, and Git is not to be run in one that is not ours.
  const isOurs = ({ git_common_dir }: Run["workspace"]) =>
    git_common_dir === repository.workspace.git_common_dir;
  if (!isOurs(run.workspace)) return undefined;
  const workspace = await discoverWorkspace(run.workspace.worktree_root).catch((error) => {
    if (!(error instanceof GitError)) throw error;
  });
  const other = workspace && isOurs(workspace) ? openRepository(workspace) : undefined;
  return other && localTo(other)(run) ? other.worktree : undefined;
}

/** Null where no check would be held against it. */
export const treeToday = async (worktree: Worktree | undefined, run: Run) =>
  worktree && run.state !== "ended" && evidenceOf(run, "check_ran").length > 0
    ? treeOrNull(worktree.tree())
    : null;

/** Outputs are compared with this worktree's files if the Run's own is out of reach. */
export async function lookAtToday(repository: Repository, run: Run, paths: string[]) {
  const own = await worktreeOf(repository, run);
  const { hashFiles } = own ?? repository.worktree;
  const [tree, observation, asGit] = await Promise.all([
    treeToday(own, run),
    attestedStep(run) && own?.observe(),
    hashFiles(paths, "as-git"),
  ]);
  const declared = evidenceOf(run, "outputs_hashed").flatMap(({ event }) =>
    event.declared.map(({ path }) => path),
  );
  return {
    tree,
    snapshot: observation?.snapshot,
    files: [...asGit, ...(await hashFiles([...new Set(declared)], "follow"))],
  };
}
