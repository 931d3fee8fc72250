// The files that an agent says an Action reads and writes.
import { hashFiles } from "../git/inspector.ts";
import { refusal } from "../run/decide/common.ts";
import type { EventOf } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import type { Repository } from "./repository.ts";

/** Paths are from the root of the worktree. */
export interface Declaration {
  reads: string[];
  writes: string[];
  role: string | null;
}

/** For the Run's current Action. A file that cannot be hashed is recorded with the reason. */
export async function declareFiles(
  { workspace }: Repository,
  run: Run,
  { reads, writes, role }: Declaration,
): Promise<EventOf<"files_declared">> {
  if (run.state !== "active" || !run.current)
    throw refusal(
      run,
      "run_not_active",
      `Run ${run.id} is ${run.state}, and has no Action to declare files for.`,
    );
  const hash = async (paths: string[]) =>
    (await hashFiles(workspace.worktree_root, paths, "follow")).map((file) => ({ ...file, role }));
  return {
    type: "files_declared",
    action_id: run.current.id,
    reads: await hash(reads),
    writes: await hash(writes),
  };
}
