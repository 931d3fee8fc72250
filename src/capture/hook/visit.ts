// One event on its way into one repository.

import type { HookEvent } from "../../agents/hook-event.ts";
import type { Sender } from "../../agents/sender.ts";
import type { ConversationProgress } from "../../conversation/progress.ts";
import type { ConversationJournal } from "../../engine/append-conversation.ts";
import type { Destination } from "./destinations.ts";

export interface Delivery extends Destination {
  agent: Sender;
  event: HookEvent;
  /** When the hook must have ended, in milliseconds. */
  deadline: number;
}

export interface Visit extends Delivery {
  journal: ConversationJournal;
  /** The conversation before this event. */
  progress: ConversationProgress;
  /** The fields that place an event in the conversation. */
  moment: { turn: string | null; subagent: string | undefined; at: string };
}
