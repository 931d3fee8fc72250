// Finds a secret in what `import` has yet to read, so that a redaction can keep it out without remembering it.
import type { Environment } from "../../agents/agent.ts";
import { transcriptLines } from "../../agents/transcript-file.ts";
import { openConversations } from "../../engine/conversations.ts";
import { Forgotten } from "../../engine/forgotten.ts";
import type { RepositoryPaths } from "../../git/worktrees.ts";
import { nativeDisk } from "../../platform/native-disk.ts";
import { isSystemError } from "../../platform/system-error.ts";
import type { KnownSecret } from "../../secrets/known-secret.ts";
import { planImport } from "./plan.ts";

/** The conversations here, or with `only` that one, which have an unread transcript with the secret. */
export async function unimportedHolding(
  repository: RepositoryPaths,
  env: Environment,
  secret: KnownSecret,
  only: string | undefined,
): Promise<string[]> {
  const [disk, commonDir] = [nativeDisk(), repository.git_common_dir];
  const [store, forgotten] = [openConversations(disk, commonDir), new Forgotten(disk, commonDir)];
  const { pending } = await planImport({
    repository,
    store,
    forgotten,
    env,
    since: undefined,
    progress() {},
  });
  return pending
    .filter(({ id, files }) => id === (only ?? id) && files.some(({ path }) => transcriptHolds(path, secret)))
    .map(({ id }) => id);
}

function transcriptHolds(path: string, secret: KnownSecret): boolean {
  try {
    for (const { bytes } of transcriptLines(path, 0)) if (bytes && secret.isInUsersFile(bytes)) return true;
  } catch (error) {
    // What cannot be read cannot be imported either.
    if (!isSystemError(error)) throw error;
  }
  return false;
}
