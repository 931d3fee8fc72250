// Brings every Run of a remote into the store. One that is refused holds up no other.
import type { Repository } from "../../engine/repository.ts";
import { nativeDisk } from "../../platform/native-disk.ts";
import { SlipwayError } from "../../protocol/errors.ts";
import type { RunState } from "../../protocol/vocabulary.ts";
import { archivesByRun } from "../../query/archives.ts";
import { type Admission, admit } from "./admit.ts";
import { unpack, verifyParcel } from "./parcel.ts";
import { ALL_REFS, mirroredRuns, transferFailed, updateMirrors } from "./refs.ts";

/** Says, in a few words, what a transfer is doing now. */
export type Progress = (doing: string) => void;

export interface FetchedRun extends Omit<Admission, "run"> {
  id: string;
  slug: string;
  state: RunState;
  /** The local ref that holds the remote's copy. */
  ref: string;
}

export interface FetchReport {
  runs: FetchedRun[];
  refused: { id: string; code: string; detail: string }[];
}

export async function fetchRuns(
  repository: Repository,
  remote: string,
  progress: Progress,
): Promise<FetchReport> {
  const root = repository.workspace.worktree_root;
  await updateMirrors(repository.workspace, remote, ALL_REFS).catch(transferFailed(`fetch from ${remote}`));

  // The store is compared with every ref, changed or not, which is how a retry finishes an earlier fetch.
  const refs = await mirroredRuns(root, remote);
  const disk = nativeDisk();
  const absent = new Set(refs.map(({ runId }) => runId).filter((id) => !repository.store.has(id)));
  const archives = archivesByRun(root, (id) => absent.has(id));
  const report: FetchReport = { runs: [], refused: [] };
  for await (const [{ runId: id, name: ref }, files] of unpack(root, refs)) {
    progress(`Verifying Run ${report.runs.length + report.refused.length + 1} of ${refs.length}`);
    const parcel = verifyParcel(id, files);
    if (typeof parcel === "string") {
      const detail = `The copy on ${remote} was not stored: ${parcel}.`;
      report.refused.push({ id, code: "remote_copy_invalid", detail });
      continue;
    }
    try {
      const { run, ...admission } = await admit(repository, disk, parcel, archives.get(id));
      report.runs.push({ id, slug: run.slug, state: run.state, ref, ...admission });
    } catch (error) {
      if (!(error instanceof SlipwayError)) throw error;
      report.refused.push({ id, code: error.code, detail: error.message });
    }
  }
  return report;
}
