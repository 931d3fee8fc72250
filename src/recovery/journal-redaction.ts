// Which texts a secret takes with it, and the events that say so. Pure.
import { isDigestKey, REMOVED_TEXT, type RemovedText } from "../protocol/removals.ts";
import { byteSize } from "../protocol/text.ts";
import type { EventOf, RunEvent } from "../run/events.ts";
import { slugFrom, slugWords } from "../run/slug.ts";
import type { Cut, KnownSecret } from "../secrets/known-secret.ts";
import type { StoredRecord } from "../store/record.ts";
import { type TextPlace, textsOf } from "../store/record.ts";

/** Where a text is, for a person. */
export interface TextAddress {
  line: number;
  event: string;
  /** Such as `outcome.summary`. */
  field: string;
}

export const addressOf = ({ sequence, events }: StoredRecord<RunEvent>, place: TextPlace): TextAddress => ({
  line: sequence,
  event: events[place.event]?.type ?? "",
  field: place.path.join("."),
});

export interface DoomedText {
  address: TextAddress;
  removal: RemovedText;
  /** It does not hold the secret itself, but could give it away. */
  isDerived: boolean;
}

export interface TextPlan {
  texts: DoomedText[];
  /** The Actions whose destructive scope loses a text. */
  scopes: Set<string>;
}

/** The Go tool's contexts and summaries quote other texts, or the start and digest of one that they cut. */
const isQuotation = (event: RunEvent, field: string): boolean =>
  field === "imported.context" || (event.type === "state_imported" && field === "summary");

export function planTexts(records: StoredRecord<RunEvent>[], secret: KnownSecret): TextPlan {
  const plan: TextPlan = { texts: [], scopes: new Set() };
  const tails = new Set<string>();
  const cutOf = ({ commitment }: TextPlace): Cut => ({ isTail: tails.has(commitment) });
  for (const record of records) {
    for (const [index, places] of Map.groupBy(textsOf(record), ({ event }) => event)) {
      const event = record.events[index] as RunEvent;
      for (const place of places) if (isTail(event, place, tails)) tails.add(place.commitment);
      const holders = new Set(
        places.filter((place) => [place.value].flat().some((text) => secret.isIn(text, cutOf(place)))),
      );
      const fields = [...holders].map(({ path }) => path.join("."));
      if (
        event.type === "outcome_submitted" &&
        fields.some((field) => field.includes(".destructive_request."))
      )
        plan.scopes.add(event.outcome.action_id);

      for (const place of places.filter(({ isRemoved }) => !isRemoved)) {
        const address = addressOf(record, place);
        const { commitment } = place;
        if (isDerived(event, place, fields, plan, secret)) {
          plan.texts.push({ address, removal: { commitment }, isDerived: !holders.has(place) });
        } else if (holders.has(place)) {
          plan.texts.push({ address, removal: cleanedCopy(place, secret, cutOf(place)), isDerived: false });
        }
      }
    }
  }
  return plan;
}

/** Whether it is a check's output that lost its start, or the cleaned copy of one of the `earlier` such. */
function isTail(event: RunEvent, { path, value }: TextPlace, earlier: Set<string>): boolean {
  if (event.type === "check_ran")
    return path[0] === "output_tail" && event.output_bytes > byteSize(String(value));
  if (!("removed_texts" in event) || path[0] !== "removed_texts") return false;
  return earlier.has(event.removed_texts[Number(path[1])]?.commitment ?? "");
}

/** The journal does not say whether a slug was given or made, so it is judged by what it spells. */
function slugGivesAway({ slug, goal }: EventOf<"run_started">, secret: KnownSecret): boolean {
  const stem = slug.replace(/(-fork)+$/, "");
  if (stem === slugFrom(goal) && secret.isIn(goal)) return true;
  // A slug that was made may end anywhere in the secret, like a text that was cut.
  return secret.respelled(slugWords).isIn(`${slugWords(stem)}…`);
}

/** `holders` are the fields of `event` that hold the secret. What is derived needs no copy: it is derived again. */
function isDerived(
  event: RunEvent,
  { path, value }: TextPlace,
  holders: string[],
  plan: TextPlan,
  secret: KnownSecret,
): boolean {
  const field = path.join(".");
  const key = path.at(-1) ?? "";
  if (event.type === "run_started" && field === "slug")
    return holders.includes("slug") || (holders.length > 0 && slugGivesAway(event, secret));
  if (isQuotation(event, field))
    return holders.includes(field) || (plan.texts.length > 0 && /[0-9a-f]{64}/.test(String(value)));
  if (!isDigestKey(key)) return false;
  // The digest of a confirmation covers that of the scope.
  if (event.type === "answer_recorded" && event.confirmed && plan.scopes.has(event.action_id)) return true;
  return holders.some((holder) => holder.startsWith(field.slice(0, -key.length)));
}

function cleanedCopy({ commitment, value }: TextPlace, secret: KnownSecret, cut: Cut): RemovedText {
  const clean = (text: string) => secret.clean(text, cut) ?? REMOVED_TEXT;
  return Array.isArray(value)
    ? { commitment, cleaned_list: value.map(clean) }
    : { commitment, cleaned: clean(value) };
}
