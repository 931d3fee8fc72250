// What names a conversation. This imports nothing, so that a hook which only leaves a note need not load the store.

/** It becomes a directory's name, so it admits no path separator and no leading dot. */
export const CONVERSATION_ID = /^\w[\w-]{0,127}$/;

export const conversationJournalPath = (commonDir: string, id: string): string =>
  `${commonDir}/slipway/conversations/${id}/journal.jsonl`;
