// Redacts and shortens a conversation's texts before a hook or `import` first stores them.
import type { ConversationEvent } from "../conversation/events.ts";
import { Redactor } from "../secrets/redactor.ts";

/** In UTF-16 units. */
const LIMITS = { message: 32_768, command: 8192, output: 2048 };

/** How far past a cut the text is also searched, so that a credential which the cut would split is still recognised. */
const MARGIN = 8192;

const cutMark = (count: number): string => `[${count} characters cut]`;

async function startOf(text: string, limit: number, isCommand = false): Promise<string> {
  const searched = text.slice(0, limit + MARGIN);
  const clean = await new Redactor().redact(searched, { isCommand });
  const unsearched = text.length - searched.length;
  // The margin's own end may split a credential, and redaction can shorten the text until that part is within the
  // limit. So the last `MARGIN` characters are never kept.
  const kept = unsearched > 0 ? Math.min(limit, Math.max(clean.length - MARGIN, 0)) : limit;
  if (clean.length <= kept) return clean;
  return `${clean.slice(0, kept).toWellFormed()}\n${cutMark(clean.length - kept + unsearched)}`;
}

async function endOf(text: string, limit: number): Promise<string> {
  const searched = text.slice(-limit - MARGIN);
  const clean = await new Redactor().redact(searched);
  const unsearched = text.length - searched.length;
  const dropped = Math.max(clean.length - limit, unsearched > 0 ? Math.min(MARGIN, clean.length) : 0);
  return dropped === 0 ? clean : `${cutMark(dropped + unsearched)}\n${clean.slice(dropped).toWellFormed()}`;
}

/** With credentials redacted and long texts cut. Without `keepsText`, with no prompt, reply, command or output. */
export async function withStorableTexts(
  events: readonly ConversationEvent[],
  keepsText: boolean,
): Promise<ConversationEvent[]> {
  const storable: ConversationEvent[] = [];
  for (const event of events) {
    if (event.type === "prompt_submitted" && event.text !== null)
      storable.push({ ...event, text: keepsText ? await startOf(event.text, LIMITS.message) : null });
    else if (event.type === "turn_ended" && event.reply !== null)
      storable.push({ ...event, reply: keepsText ? await startOf(event.reply, LIMITS.message) : null });
    else if (event.type === "call_began" && event.command !== undefined)
      storable.push({
        ...event,
        command: keepsText ? await startOf(event.command, LIMITS.command, true) : undefined,
      });
    else if (event.type === "call_ended" && event.output_tail !== undefined)
      storable.push({
        ...event,
        output_tail: keepsText ? await endOf(event.output_tail, LIMITS.output) : undefined,
      });
    else storable.push(event);
  }
  return storable;
}
