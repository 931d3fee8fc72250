// An Action's context: what the Run knew when it was issued. It is derived, never stored.
import { digest } from "../../protocol/digest.ts";
import { MAX_CONTEXT } from "../../protocol/limits.ts";
import {
  byteSize,
  clip,
  encodedSize,
  normaliseLineEnds,
  prefixWithin,
  trimSpace,
} from "../../protocol/text.ts";
import type { Answer, Run, Step } from "../run.ts";

const NOTHING_YET = "Nothing has been decided or reported yet.";
const SEPARATOR = "\n\n";
const MAX_QUESTION = 1024;

/** Room for the marks that say what was cut and omitted. No context needs more than this. */
export const MIN_CONTEXT_ROOM = 256;

interface Item {
  text: string;
  size: number;
  encoded: number;
}

// `status` shows the context of every Action, so each item is wanted up to a thousand times.
const rendered = new WeakMap<Answer | Step, Item>();

function item(text: string): Item {
  const normal = normaliseLineEnds(text);
  return {
    text: normal,
    size: byteSize(normal) + SEPARATOR.length,
    encoded: encodedSize(normal + SEPARATOR) - 2,
  };
}

function cached<Key extends Answer | Step>(key: Key, describe: (key: Key) => string): Item {
  if (!rendered.has(key)) rendered.set(key, item(describe(key)));
  return rendered.get(key) as Item;
}

/** Without it, a bare "yes" tells a new agent nothing, or passes for leave to destroy. */
function describeQuestion({ step }: Answer): string {
  const { question = "", destructive_request } = step.outcome?.pause ?? {};
  const note = destructive_request ? " (the destructive scope was not confirmed)" : "";
  return `In answer to${note}: ${clip(trimSpace(question), MAX_QUESTION)}`;
}

export const describeDecision = (answer: Answer): string =>
  `Decision (Action ${answer.step.id}): ${trimSpace(answer.text)}\n${describeQuestion(answer)}`;

function describeOutcome({ index, kind, outcome }: Step): string {
  const issues = outcome?.known_issues.map((issue) => `\nKnown issue: ${issue}`).join("");
  return `${index < 0 ? "Before the fork" : `Step ${index + 1}`}, ${kind} (${outcome?.status}): ${outcome?.summary}${issues}`;
}

/** `encodedRoom` is how much JSON the rest of the Action leaves for it. */
export function contextOf(run: Run, step: Step, encodedRoom: number): string {
  const answers = [...run.answers.values()].filter(
    ({ step: asked, confirmed, superseded }) =>
      !confirmed && asked.index < step.index && step.index < (superseded?.before ?? Infinity),
  );
  const reported = [...run.inherited, ...run.steps.values()].filter(
    (each) => each.index < step.index && each.outcome && !each.voided,
  );
  const items = [
    ...step.notices.map(item),
    ...answers.reverse().map((answer) => cached(answer, describeDecision)),
    ...reported.reverse().map((each) => cached(each, describeOutcome)),
  ];
  return items.length === 0 ? NOTHING_YET : fill(items, encodedRoom);
}

function fill(items: Item[], encodedRoom: number): string {
  const textsOf = (some: Item[]) => some.map(({ text }) => text);
  if (fitting(items, MAX_CONTEXT, encodedRoom).count === items.length) return textsOf(items).join(SEPARATOR);

  const { count, size, encoded } = fitting(
    items,
    MAX_CONTEXT - MIN_CONTEXT_ROOM,
    encodedRoom - MIN_CONTEXT_ROOM,
  );
  const { text } = items[count] as Item;
  const cut = `${prefixFitting(text, size, encoded)}\n[cut from ${byteSize(text)} bytes, ${digest(text)}]`;
  const omitted = items.length - count - 1;
  const notice = omitted > 0 ? [`[${omitted} more omitted; slipway status has them]`] : [];
  return [...textsOf(items.slice(0, count)), cut, ...notice].join(SEPARATOR);
}

/** How many of the first items fit whole, and the room that they leave. */
function fitting(items: Item[], size: number, encoded: number) {
  const left = { count: 0, size, encoded };
  for (const each of items) {
    if (each.size > left.size || each.encoded > left.encoded) break;
    left.count++;
    left.size -= each.size;
    left.encoded -= each.encoded;
  }
  return left;
}

function prefixFitting(text: string, size: number, encoded: number): string {
  let prefix = prefixWithin(text, size);
  // Escaping at most doubles markdown text, so cutting half of the excess never cuts too much.
  for (
    let excess = encodedSize(prefix) - 2 - encoded;
    excess > 0 && prefix;
    excess = encodedSize(prefix) - 2 - encoded
  ) {
    prefix = prefixWithin(prefix, byteSize(prefix) - Math.ceil(excess / 2));
  }
  return prefix;
}
