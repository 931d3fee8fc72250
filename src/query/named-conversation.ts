// For a command that takes a Run or a conversation, and has its own way to choose among Runs.
import { openConversations } from "../engine/conversations.ts";
import type { Repository } from "../engine/repository.ts";
import { SlipwayError } from "../protocol/errors.ts";
import { selectSubject } from "./subject.ts";

/** Undefined if `reference` is absent or may mean a Run. It never consults the index. */
export async function conversationNamed(
  repository: Repository,
  reference: string | undefined,
): Promise<string | undefined> {
  if (reference === undefined || repository.store.has(reference)) return undefined;
  if (openConversations(repository.disk, repository.workspace.git_common_dir).ids().length === 0)
    return undefined;
  try {
    const subject = await selectSubject(repository, reference, { turns: false });
    return subject.kind === "run" ? undefined : subject.id;
  } catch (error) {
    if (error instanceof SlipwayError && !["id_ambiguous", "run_not_found"].includes(error.code))
      return undefined;
    throw error;
  }
}
