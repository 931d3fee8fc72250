// The moments at which a worktree is looked at, and what a look is given.
import type { FileChange } from "../conversation/events.ts";
import type { WorktreeLocation } from "../git/locate.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import type { Interval } from "./calls.ts";
import type { HardenedGit } from "./hardened-git.ts";
import type { Actor, State } from "./state.ts";
import type { StateFolder } from "./state-folder.ts";
import type { WorktreeFiles } from "./worktree-files.ts";

/**
 * What a file held before an edit, by the tool's own report or its reversed patch: null if there was no file, and
 * undefined if that is not known. `name` is as in the moment's `files`, and `after` is the file's content now.
 */
export type ReportedBefore = (name: string, after: Buffer | null) => Uint8Array | null | undefined;

interface Call {
  actor: Actor;
  callId: string;
  /** What an edit tool names, absolute or from the root. Without it, the call may change any file. */
  files?: string[];
}

export type Moment =
  /** A person's prompt. One that is typed during a turn has that turn's ID, and closes no call. */
  | { type: "prompt"; actor: Actor }
  | ({ type: "call_began"; command?: string } & Call)
  /** Without `callId`, any of the actor's open calls may be the one that waits. */
  | { type: "permission_asked"; actor: Actor; callId?: string }
  /** Also the end of a command in the background. The last two fields matter after a wait for permission. */
  | ({ type: "call_ended"; startedAt?: number; reportedBefore?: ReportedBefore } & Call)
  | { type: "call_backgrounded"; actor: Actor; callId: string; startedAt?: number }
  | { type: "turn_ended"; actor: Actor }
  | { type: "conversation_closed"; actor: Actor }
  /** `diff` or `undo` is about to read the record. */
  | { type: "inspection" }
  /** Whichever look finds a file as planned gives it to the undo, so a kill loses nothing. */
  | { type: "undo_began"; actor: Actor; planned: Pick<FileChange, "path" | "path_hex" | "after">[] }
  | { type: "undo_ended"; actor: Actor };

export interface LookContext {
  location: WorktreeLocation;
  folder: StateFolder;
  state: State;
  files: WorktreeFiles;
  /** Undefined where files are not kept. */
  snapshots: Snapshots | undefined;
  interval: Interval;
  now: number;
  openGit(): Promise<HardenedGit>;
}
