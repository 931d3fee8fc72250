import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { MAX_ACTION, MAX_BRIEF } from "../../protocol/limits.ts";
import { unlessRemoved } from "../../protocol/removals.ts";
import type { Source } from "../../protocol/source/catalog.ts";
import { byteSize, clip, encodedSize, trimSpace } from "../../protocol/text.ts";
import type { Grant, Run, Step } from "../run.ts";
import { contextOf, MIN_CONTEXT_ROOM } from "./context.ts";

/** The part of a step that makes its Action, but for the context. */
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

/** Context shrinks to fit the size of an Action; the rest cannot. */
export const actionFits = (run: Run, step: Step): boolean => spareRoom(run, step) >= 0;

/** How many more bytes of JSON the rest could take. */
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
