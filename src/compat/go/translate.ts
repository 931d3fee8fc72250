// Turns the Go tool's deltas into our events. Reading in place and migrating both fold these, so they agree.
import { hasChanged } from "../../protocol/snapshot.ts";
import type { EventOf, RunEvent } from "../../run/events.ts";
import { evolve, replay } from "../../run/evolve.ts";
import type { Run } from "../../run/run.ts";
import { HistoryError } from "../../run/run.ts";
import { slugFrom } from "../../run/slug.ts";
import { snapshotDelta, wholeSnapshot } from "../../run/snapshot-delta.ts";
import { type GoAction, type GoCandidate, type GoDelta, type GoRecord, isResume } from "./record.ts";

interface DatedEvents {
  at: string;
  events: RunEvent[];
}

/** The fields of `state_imported` that a delta leaves alone unless it names them. */
type ImportedState = Omit<
  EventOf<"state_imported">,
  "type" | "observations" | "known_issues" | "uncertainties" | "summary"
>;

export class GoTranslator {
  /** What the records so far add up to, less their long texts: a journal of any size must fit in memory. */
  run: Run | undefined;
  #pendingSuggestions = 0;
  #state: ImportedState = {
    state: "active",
    pause_reason: null,
    current_action_id: null,
    remaining_budget: 0,
    review_pending: false,
    final_git_observed: false,
  };

  /** One record of ours for each timestamp in `record`. After a `HistoryError`, the translator is unusable. */
  translate(record: GoRecord): DatedEvents[] {
    const { data } = record;
    const records: DatedEvents[] = [];
    if (data.initialize) {
      if (this.run) throw new HistoryError("starts the Run a second time");
      records.push({ at: data.initialize.created_at, events: [startEvent(data.run_id, data.initialize)] });
      this.run = replay(records);
    }
    const run = this.run;
    if (!run) throw new HistoryError("does not start a Run");

    const updatedAt = data.updated_at ?? run.updatedAt;
    // Each event is applied before the next is chosen, since that depends on the Run as it then stands.
    for (const [event, at = updatedAt] of this.#events(run, record)) {
      evolve(run, withoutLongTexts(event), at);
      const last = records.at(-1);
      if (last?.at === at) last.events.push(event);
      else records.push({ at, events: [event] });
    }
    return records;
  }

  *#events(run: Run, record: GoRecord): Generator<[event: RunEvent, at?: string]> {
    const { data } = record;
    const before = this.#state;
    const after = nextState(before, data);
    this.#state = after;
    this.#pendingSuggestions += data.pending_append.length - data.pending_drop;

    const updates = data.action_updates.map((update) => update.record);
    const issued = updates.filter(({ action }) => !run.steps.has(action.action_id));
    for (const {
      at,
      action_id,
      text,
      confirm_destructive: confirmed,
      payload_sha256,
    } of data.answers_append) {
      yield [{ type: "answer_recorded", action_id, text, confirmed, payload_sha256 }, at];
    }
    for (const update of updates) for (const event of newResults(run, update)) yield [event];

    // A delta leaves out an observation that is the same as the last.
    const snapshot =
      data.current_git?.observation ?? (observedGit(record, run, after) ? run.currentGit : undefined);
    if (snapshot) {
      const changed = hasChanged(run.initialGit, snapshot);
      yield [{ type: "git_observed", changed, git: snapshotDelta(run.currentGit, snapshot) }];
    }
    if (run.suggestion && this.#pendingSuggestions === 0 && run.suggestion.kind !== issued[0]?.action.kind) {
      yield [{ type: "suggestion_dropped" }];
    }
    yield* sourceEvents(run, record);
    if (isResume(record)) yield [{ type: "run_resumed", budget: after.remaining_budget + issued.length }];
    for (const update of issued) {
      yield [issueEvent(run, update)];
      for (const event of newResults(run, update)) yield [event];
    }

    const { state, pause_reason: reason } = after;
    if (reason && (reason !== before.pause_reason || data.source_candidate))
      yield [{ type: "run_paused", reason }];
    if (state !== before.state && (state === "stopped" || state === "ended"))
      yield [{ type: `run_${state}` }];
    yield [
      {
        type: "state_imported",
        ...after,
        observations: data.observations_append,
        known_issues: data.known_issues_append,
        uncertainties: data.uncertainties_append,
        summary: data.summary,
      },
    ];
  }
}

/**
 * The Go tool observes Git when any Action but a Review is submitted or skipped. If that fails, it pauses
 * the Run, or after Summarize leaves `final_git_observed` false.
 */
function observedGit({ type }: GoRecord, { latest }: Run, after: ImportedState): boolean {
  if ((type !== "outcome_submitted" && type !== "action_skipped") || latest?.kind === "review") return false;
  return latest?.kind === "summarize"
    ? after.final_git_observed
    : after.pause_reason !== "environment_unavailable";
}

function withoutLongTexts(event: RunEvent): RunEvent {
  switch (event.type) {
    case "action_issued":
      return { ...event, imported: undefined };
    case "answer_recorded":
      return { ...event, text: "" };
    case "state_imported":
      return { ...event, observations: [], known_issues: [], uncertainties: [] };
    case "outcome_submitted": {
      const { pause } = event.outcome;
      const texts = {
        summary: "",
        observations: [],
        known_issues: [],
        pause: pause && { ...pause, question: "" },
      };
      return { ...event, outcome: { ...event.outcome, ...texts, implementation: null, review: null } };
    }
    default:
      return event;
  }
}

function nextState(before: ImportedState, data: GoDelta): ImportedState {
  const state = data.state ?? before.state;
  const current = data.current_action_set
    ? (data.current_action?.action_id ?? null)
    : before.current_action_id;
  return {
    state,
    pause_reason: (data.pause_reason ?? before.pause_reason) || null,
    // Older versions of the Go tool left a current Action on a stopped Run.
    current_action_id: state === "stopped" ? null : current,
    remaining_budget: data.remaining_budget ?? before.remaining_budget,
    review_pending: data.review_pending ?? before.review_pending,
    final_git_observed: data.final_git_observed ?? before.final_git_observed,
  };
}

function startEvent(run_id: string, start: NonNullable<GoDelta["initialize"]>): RunEvent {
  return {
    type: "run_started",
    run_id,
    goal: start.goal,
    slug: slugFrom(start.goal),
    branch: null,
    workspace: start.workspace_identity,
    mark: null,
    review_enabled: start.review_enabled,
    budget: start.initial_budget,
    git: wholeSnapshot(start.initial_git),
    source: start.pinned_source,
  };
}

function issueEvent({ suggestion }: Run, { action }: GoAction): RunEvent {
  const { action_id, kind, brief, context, remaining_budget } = action;
  return {
    type: "action_issued",
    action_id,
    kind,
    task_from: suggestion?.from,
    granted_by: action.destructive_authorization?.originating_action_id,
    imported: { brief, context, remaining_budget },
  };
}

/** The events for an Action that `update` shows as submitted, skipped or voided, and `run` does not yet. */
function* newResults(run: Run, update: GoAction): Generator<RunEvent> {
  const { action_id } = update.action;
  const step = run.steps.get(action_id);
  if (!step) return;
  const { outcome, outcome_payload_sha256: payload_sha256 } = update;
  if (outcome && !step.outcome) yield { type: "outcome_submitted", outcome, payload_sha256 };
  if (update.skipped && !step.skipped) yield { type: "action_skipped", action_id };
  if (update.voided && !step.voided) yield { type: "action_voided", action_id };
}

function* sourceEvents(run: Run, { type, data }: GoRecord): Generator<[event: RunEvent, at?: string]> {
  const { source_candidate: candidate, last_source_choice: choice, pinned_source: source } = data;
  if (candidate) yield [candidateEvent(candidate), candidate.created_at];
  if (choice) {
    const { at, ...receipt } = choice;
    const source_revision = (source ?? run.source)?.catalog.source_revision ?? "";
    yield [{ type: "candidate_resolved", ...receipt, source_revision }, at];
  }
  if (type === "source_refresh_skipped") yield [{ type }];
  if (type === "source_refreshed") {
    const isNoted = (change: string) => data.observations_append.some((token) => token.endsWith(change));
    const change = (["non_material", "projection_drift"] as const).find(isNoted) ?? "unchanged";
    yield [{ type, change, source }];
  }
}

function candidateEvent(candidate: GoCandidate): RunEvent {
  const { candidate_id, created_at, classification_code: code, snapshot, ...rest } = candidate;
  const { classification_error: message, observation_sha256, ...locator } = rest;
  const fault = code === "valid_change" ? undefined : { code, message, observation_sha256 };
  return { type: "candidate_offered", candidate_id, locator, catalog: snapshot?.catalog, fault };
}
