// Which recorded worktrees an event concerns. An agent can move, and can edit a file far from where it is.
import { dirname, resolve, sep } from "node:path";
import type { HookEvent } from "../../agents/hook-event.ts";
import type { RecordedRepositories, RecordingOptions } from "../../config/recorded.ts";
import { enclosingWorktree, type WorktreeLocation } from "../../git/locate.ts";

export interface Destination {
  location: WorktreeLocation;
  options: RecordingOptions;
  /** For an edit: those of its files that belong here, each by its absolute path and as the tool named it. */
  files?: Map<string, string>;
  /** The agent has left this repository, so only the end of what it began here is recorded. */
  isLeft?: true;
}

/** No tool names more, and each costs a search for its worktree. */
const MAX_FILES = 2000;
export const MAX_PATH = 4096;

export function recordedWorktree(directory: string, recorded: RecordedRepositories): Destination | undefined {
  const location = directory.length <= MAX_PATH ? enclosingWorktree(directory) : undefined;
  const options = location && recorded.get(location.commonDir);
  return location && options && { location, options };
}

export function destinationsOf(event: HookEvent, recorded: RecordedRepositories): Destination[] {
  const known = new Map<string, Destination | undefined>();
  function recordedAt(directory: string): Destination | undefined {
    if (!known.has(directory)) known.set(directory, recordedWorktree(directory, recorded));
    return known.get(directory);
  }

  const directory = resolve(event.directory ?? ".");
  const start = recordedAt(resolve(event.startDirectory ?? "."));
  // Work in a submodule or a nested repository is part of the conversation around it, though its files are not.
  const here =
    recordedAt(directory) ?? (start && directory.startsWith(start.location.root + sep) ? start : undefined);

  const named = "call" in event ? event.call.files : undefined;
  if (named && named.length <= MAX_FILES) {
    const byRoot = new Map<string, Destination & { files: Map<string, string> }>();
    for (const name of named) {
      const path = resolve(directory, name);
      const found = recordedAt(dirname(path)) ?? here;
      if (!found || path.length > MAX_PATH) continue;
      const destination = byRoot.get(found.location.root) ?? { ...found, files: new Map() };
      byRoot.set(found.location.root, destination);
      destination.files.set(path, name);
    }
    return [...byRoot.values()];
  }

  const isEnd = ["call_ended", "turn_ended", "session_closed"].includes(event.type);
  const left = isEnd && start && start.location.commonDir !== here?.location.commonDir;
  return [...(here ? [here] : []), ...(left ? [{ ...start, isLeft: true as const }] : [])];
}
