import { loadConfigFiles } from "../config/load.ts";
import type { Repository } from "../engine/repository.ts";
import { probeStorage } from "../platform/storage-probe.ts";
import { messageOf } from "../platform/system-error.ts";
import { refusalsOf, SlipwayError } from "../protocol/errors.ts";
import { runCommand } from "../protocol/next.ts";
import { plural } from "../protocol/text.ts";
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import { storePaths } from "../store/kind.ts";
import { checkAdapters } from "./adapters.ts";
import { checksNamed, type DoctorCheck } from "./check.ts";
import { checkCodexSandbox, checkGit, checkGitHub, checkPrograms } from "./programs.ts";
import { checkRecording } from "./recording.ts";
import { checkRuns } from "./runs.ts";
import { checkAccess, checkDurability, checkModes, checkResidue, checkSpace } from "./store.ts";

/** Every check, with the protocol's own in its order. Nothing is written. */
export async function diagnose(
  workspace: WorkspaceIdentity,
  openRepository: () => Promise<Repository>,
): Promise<DoctorCheck[]> {
  const root = workspace.worktree_root;
  const paths = storePaths(workspace.git_common_dir);
  try {
    // Before gh starts: verifying a large store blocks the event loop, which would use up gh's time limit.
    const runs = await checkRuns(openRepository);
    const recording = await checkRecording(workspace, openRepository);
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
      ...recording,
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

async function checkConfiguration(root: string): Promise<DoctorCheck> {
  const { ok, error } = checksNamed("configuration");
  try {
    const { length } = await loadConfigFiles(root);
    return ok(
      "config_valid",
      length === 0 ? "There is none, and none is needed." : `${plural(length, "file")} read.`,
    );
  } catch (cause) {
    if (!(cause instanceof SlipwayError)) throw cause;
    return error("config_invalid", `${cause.message} No Run can start until that is corrected.`);
  }
}
