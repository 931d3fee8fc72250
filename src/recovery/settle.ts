import { mutate } from "../engine/mutate.ts";
import type { Repository } from "../engine/repository.ts";
import type { Run } from "../run/run.ts";

/** Records nothing, but finishes the work of a command that died after it replaced the journal. */
export const settleRun = (repository: Repository, id: string): Promise<Run> =>
  mutate(repository, id, () => ({ events: [] }), { foreign: true });
