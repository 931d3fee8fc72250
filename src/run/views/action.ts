// An Action as the protocol shows it. Its context is derived from the Run, and never stored.
import { digest } from "../../protocol/digest.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { MAX_ACTION, MAX_BRIEF, MAX_CONTEXT } from "../../protocol/limits.ts";
import { unlessRemoved } from "../../protocol/removals.ts";
import type { Source } from "../../protocol/source/catalog.ts";
import {
  byteSize,
  clip,
  encodedSize,
  normaliseLineEnds,
  prefixWithin,
  trimSpace,
} from "../../protocol/text.ts";
import type { Answer, Grant, Run, Step } from "../run.ts";

/** The fields of a step that are needed to build all of its Action except the context. */
export type IssuedStep = Pick<
  Step,
  "id" | "kind" | "remainingBudget" | "instruction" | "task" | "imported" | "source" | "grant"
>;

/** The Action as it was issued. */
export function actionView(run: Run, step: Step) {
  const action = withoutContext(run, step);
  return {
    ...action,
    context: unlessRemoved(step.imported?.context) ?? contextOf(run, step, roomIn(action)),
  };
}

/** Whether the Action is within the size limit. Its context can be cut to fit, but its other fields cannot. */
export const actionFits = (run: Run, step: Step): boolean => spareRoom(run, step) >= 0;

/** How many bytes of JSON the Action's other fields could grow by, and still leave the minimum for its context. */
export const spareRoom = (run: Run, step: IssuedStep): number =>
  roomIn(withoutContext(run, step)) - MIN_CONTEXT_ROOM;

const roomIn = (action: object): number => MAX_ACTION - encodedSize(action) - "\n".length;

function withoutContext(run: Run, step: IssuedStep) {
  return {
    contract_version: CONTRACT_VERSION,
    run_id: run.id,
    action_id: step.id,
    kind: step.kind,
    goal: run.goal,
    brief: briefOf(step),
    context: "",
    ...(step.source && sourceFields(run, step, step.source)),
    destructive_authorization: step.grant && grantView(step.grant),
    remaining_budget: step.remainingBudget,
  };
}

/** Our instruction, the host's suggestion, or both. Where both do not fit, the suggestion is cut. */
export function briefOf({ kind, instruction, task, imported }: IssuedStep): string {
  if (imported) return imported.brief;
  if (!task) return instruction ?? "";
  const [before, after] =
    kind === "orient"
      ? [`${instruction}\n\nThe unfinished ${task.kind} had this brief:\n`, ""]
      : ["", instruction === undefined ? "" : `\n\n${instruction}`];
  return before + clip(trimSpace(task.brief), MAX_BRIEF - byteSize(before + after)) + after;
}

export function grantView({ request, askedBy, confirmedAt }: Grant) {
  return { ...request, scope_version: 1, originating_action_id: askedBy, confirmed_at: confirmedAt };
}

function sourceFields(run: Run, step: IssuedStep, { locator, catalog }: Source) {
  const { source_revision, manifest_revision, requirements_revision } = catalog;
  const keys = catalog.sections.map(({ key }) => key);
  const root = run.workspace.worktree_root;
  return {
    source: {
      kind: "change_issue",
      canonical_url: locator.canonical_url,
      issue_id: locator.issue_id,
      source_revision,
      manifest_revision,
      requirements_revision,
    },
    requirements: {
      requirements_revision,
      sections: catalog.sections.map(({ body_sha256, provenance, ...section }) => section),
      required_for_action: keys,
      reader: {
        operation: "read_material",
        base_argv: ["slipway", "protocol", "material", "--root", root, "--run", run.id, "--action", step.id],
        input: { name: "section", type: "enum", flag: "--section", required: true, choices: keys },
      },
    },
  };
}

const NOTHING_YET = "Nothing has been decided or reported yet.";
const SEPARATOR = "\n\n";
const MAX_QUESTION = 1024;

/** Bytes reserved for the notices of what was cut and omitted. Any context can be shortened to this size. */
const MIN_CONTEXT_ROOM = 256;

interface Item {
  text: string;
  size: number;
  encoded: number;
}

// A cache: `status` shows the context of every Action, so it needs each item up to a thousand times.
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

/**
 * Quotes the question, since a bare "yes" would tell a new agent nothing, or be taken for permission to destroy
 * something.
 */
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

/** What the Run knew when `step` was issued. `encodedRoom` is how much JSON the rest of the Action leaves for it. */
function contextOf(run: Run, step: Step, encodedRoom: number): string {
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
