// Removes a secret from one conversation's directory: its journal, the records that wait beside it, and any other file.
import { basename } from "node:path";
import type { ConversationEvent } from "../conversation/events.ts";
import { projectionAfter } from "../engine/append-conversation.ts";
import { pendingRecords } from "../engine/conversations.ts";
import { redactionEvents } from "../protocol/repair-events.ts";
import type { KnownSecret } from "../secrets/known-secret.ts";
import { during, notKnownDurable } from "../store/failures.ts";
import { type HeldJournal, openAndScan } from "../store/held.ts";
import { reloadJournal, requireIntact } from "../store/journal.ts";
import { encodeAll, replaceJournal } from "../store/replace.ts";
import {
  deleteFiles,
  filesHolding,
  type JournalRemovals,
  keptOriginals,
  planTexts,
  redactedLines,
  sealedLinesHolding,
  type TextRules,
} from "./journal-redaction.ts";

/** A conversation marks each cut in the text itself, and keeps no digest of a text. */
const RULES: TextRules<ConversationEvent> = {
  isTail: () => false,
  derivedIn: () => () => false,
};

export function removeFromConversation(
  held: HeldJournal<ConversationEvent>,
  secret: KnownSecret,
  dryRun: boolean,
  at: string,
): JournalRemovals {
  const { records: own, torn } = requireIntact(openAndScan(held));
  // Searched first, so that a record which begins to wait meanwhile is appended and not just deleted.
  const holding = filesHolding(held, secret);
  const pending = [...pendingRecords(held)];
  const records = [...own, ...encodeAll(held, pending, own.at(-1))];
  const texts = planTexts(records, secret, RULES);
  const taken = pending.map(({ name }) => name);
  const rewritten = [basename(held.paths.journal), basename(held.paths.projection), ...taken];
  const files = holding.filter((name) => !rewritten.includes(name));

  // An interrupted append may hold the secret.
  if (!dryRun && (texts.length + files.length > 0 || torn)) {
    const removals = texts.map(({ removal }) => removal);
    const lines = redactedLines(held, records, removals, {
      at,
      events: redactionEvents(removals, [], files),
    });
    const projection = projectionAfter(reloadJournal(lines, held.codec).records);
    replaceJournal(held, lines, () => projection);
    during("file_remove", notKnownDurable(held), () => deleteFiles(held, [...files, ...taken]));
  }
  return {
    texts,
    files,
    sealedLines: sealedLinesHolding(records, secret),
    originals: keptOriginals(held).filter((name) => !files.includes(name)),
  };
}
