import { probeStorage } from "../platform/storage-probe.ts";
import { messageOf } from "../platform/system-error.ts";
import { refusalsOf } from "../protocol/errors.ts";
import { runCommand } from "../protocol/next.ts";
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import { storePaths } from "../store/kind.ts";
import { checkAdapters } from "./adapters.ts";
import { type Check, checksNamed } from "./check.ts";
import { checkConfiguration } from "./configuration.ts";
import { checkDurability } from "./durability.ts";
import { checkGitHub } from "./github.ts";
import { checkCodexSandbox, checkGit, checkPrograms } from "./programs.ts";
import { checkRuns, type Survey } from "./runs.ts";
import { checkAccess, checkModes, checkResidue, checkSpace } from "./store.ts";

/** Every check, with the protocol's own in its order. Nothing is written. */
export async function diagnose(
  workspace: WorkspaceIdentity,
  survey: () => Promise<Survey>,
): Promise<Check[]> {
  const root = workspace.worktree_root;
  const paths = storePaths(workspace.git_common_dir);
  try {
    // Not alongside gh: verifying a large store holds the event loop, which would use up its time limit.
    const runs = await checkRuns(survey());
    const [git, programs, github] = await Promise.all([checkGit(root), checkPrograms(), checkGitHub(root)]);
    const storage = probeStorage(paths.runs);
    return [
      checksNamed("repository").ok("repository_ok", root),
      git,
      await checkConfiguration(root),
      ...checkAdapters(root),
      ...checkResidue(paths),
      checkDurability(storage),
      checkAccess(paths, storage),
      checkModes(paths),
      checkSpace(storage),
      ...runs,
      ...programs,
      ...checkCodexSandbox(root, paths.store),
      ...github,
    ];
  } catch (error) {
    throw refusalsOf<"doctor_failed">().failure(
      "doctor_failed",
      `The checks could not be finished: ${messageOf(error)}`,
      runCommand("retry-doctor", ["doctor"]),
    );
  }
}
