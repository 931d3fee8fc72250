// What a hook does when it cannot record: it leaves a gap in the conversation, and a note for `doctor`.
import { lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CONVERSATION_ID, conversationJournalPath } from "../../conversation/identity.ts";
import { pathsIn } from "../../platform/files.ts";
import { messageOf } from "../../platform/system-error.ts";
import { leavePending } from "../../store/pending.ts";

const KEPT = 20;
const NAME = /^(\d{13})\.([\w-]+)\.(\w+)$/;

export interface HookFault {
  agent: string;
  /** Such as `payload_unreadable`, `deadline` or `conversation_journal_invalid`. */
  reason: string;
  /** Never a part of the payload, which has not been redacted. */
  detail: string;
  conversationId?: string;
  turn?: string;
  /** The events wait beside the journal, so there is no gap. */
  isNothingLost?: boolean;
}

const folderOf = (commonDir: string): string => join(commonDir, "slipway", "hook-faults");

export function describeFault(cause: unknown): Pick<HookFault, "reason" | "detail"> {
  const { code } = Object(cause);
  return {
    reason: /^\w+$/.test(code ?? "") ? String(code) : "hook_failed",
    detail: messageOf(cause).slice(0, 500),
  };
}

/** Never throws. */
export function noteFault(commonDir: string, fault: HookFault): void {
  for (const leave of [leaveGap, leaveNote]) {
    try {
      leave(commonDir, fault);
    } catch {
      // There is nowhere else to tell.
    }
  }
}

function leaveGap(
  commonDir: string,
  { conversationId = "", turn, reason, detail, isNothingLost }: HookFault,
): void {
  if (isNothingLost || !CONVERSATION_ID.test(conversationId)) return;
  const gap = {
    type: "gap_noted",
    id: crypto.randomUUID(),
    turn: turn ?? null,
    at: new Date(),
    reason,
    detail,
  };
  leavePending(conversationJournalPath(commonDir, conversationId), [gap]);
}

/** An empty file whose name says it all, since a full disk often still has room for a name. */
function leaveNote(commonDir: string, { agent, reason }: HookFault): void {
  const folder = folderOf(commonDir);
  for (const directory of [join(folder, ".."), folder]) {
    mkdirSync(directory, { mode: 0o700, recursive: true });
    if (!lstatSync(directory).isDirectory()) return;
  }
  for (const name of readdirSync(folder)
    .sort()
    .slice(0, 1 - KEPT))
    rmSync(join(folder, name), { force: true });
  writeFileSync(join(folder, `${Date.now()}.${agent}.${reason}`), "", { flag: "wx", mode: 0o600 });
}

/** The latest few, oldest first. */
export function readHookFaults(commonDir: string): { at: string; agent: string; reason: string }[] {
  const folder = folderOf(commonDir);
  return pathsIn(folder).flatMap((path) => {
    const [, time, agent, reason] = NAME.exec(path.slice(folder.length + 1)) ?? [];
    return agent && reason ? { at: new Date(Number(time)).toISOString(), agent, reason } : [];
  });
}
