// What each Action was given, and what it left behind. Files are as the agent declared or Git showed them;
// nothing here proves that the Action made a change.
import { digest } from "../protocol/digest.ts";
import { REMOVED_TEXT } from "../protocol/removals.ts";
import {
  changedPaths,
  type FileHash,
  type HashedFile,
  hashOf,
  type Snapshot,
  unhashed,
} from "../protocol/snapshot.ts";
import type { Section } from "../protocol/source/catalog.ts";
import type { ActionKind } from "../protocol/vocabulary.ts";
import type { EventOf, SnapshotDelta } from "../run/events.ts";
import type { Run, Step } from "../run/run.ts";
import { applyDelta } from "../run/snapshot-delta.ts";
import type { TimedEvents } from "./timeline.ts";

export interface Input extends FileHash {
  kind: "goal" | "chapter" | "answer" | "file";
  /** A chapter's key, the ID of the Action that asked, or a path. */
  name: string;
  role: string | null;
}

export interface Output {
  path: string;
  role: string | null;
  /** The agent said that it writes this; Git showed that it changed. */
  declared: boolean;
  observed: boolean;
  sha256: string | null;
  reason: FileHash["reason"] | "not_submitted";
  today: "same" | "changed" | "missing" | "unknown";
}

export interface ActionLineage {
  action_id: string;
  number: number;
  kind: ActionKind;
  inputs: Input[];
  outputs: Output[];
  /** The first Action during which the observed changes may have been made. Null if Git was not looked at. */
  observed_since: number | null;
  /** False if more paths changed than an observation lists. */
  outputs_complete: boolean;
}

interface Draft extends Omit<ActionLineage, "outputs"> {
  outputs: Map<string, Output>;
}

/** With `today` unknown throughout: see `compareWithToday`. */
export function lineageOf(run: Run, records: TimedEvents): ActionLineage[] {
  const drafts = new Map<string, Draft>();
  const given = givenInputs(run);
  let latest: Draft | undefined;
  const git = new GitObservations();
  let unobservedSince = 1;

  for (const event of records.flatMap(({ events }) => events)) {
    const draft = "action_id" in event && event.action_id !== null ? drafts.get(event.action_id) : latest;
    if (event.type === "action_issued") {
      const step = run.steps.get(event.action_id) as Step;
      const { id: action_id, index, kind } = step;
      latest = {
        action_id,
        number: index + 1,
        kind,
        inputs: given(step),
        outputs: new Map(),
        observed_since: null,
        outputs_complete: true,
      };
      drafts.set(action_id, latest);
    } else if (event.type === "run_started" || event.type === "run_relocated") {
      git.advance(event.git);
    } else if (event.type === "git_observed" && draft) {
      for (const file of git.advance(event.git)) updateOutput(draft, file, { observed: true });
      draft.observed_since ??= unobservedSince;
      draft.outputs_complete &&= !git.isTruncated;
      unobservedSince = draft.number + 1;
    } else if (event.type === "files_declared" && draft) {
      declare(draft, event);
    } else if (event.type === "outputs_hashed" && draft) {
      for (const file of event.unlisted)
        if (!git.wasAlready(file)) updateOutput(draft, file, { observed: true });
      for (const file of event.declared) updateOutput(draft, file, {});
      draft.outputs_complete &&= event.unlisted_omitted === 0;
    }
  }
  return Array.from(drafts.values(), (draft) => ({ ...draft, outputs: [...draft.outputs.values()] }));
}

const textHash = (text: string): FileHash =>
  text === REMOVED_TEXT ? unhashed("missing") : { sha256: digest(text), reason: null };

/** Each input is one object, however many Actions have it. */
function givenInputs(run: Run): (step: Step) => Input[] {
  const goal: Input = { kind: "goal", name: "goal", role: null, ...textHash(run.goal) };
  const answers = Array.from(run.answers.values(), (answer) => ({
    answer,
    input: { kind: "answer", name: answer.step.id, role: null, ...textHash(answer.text) } satisfies Input,
  }));
  const chapters = new Map<string, Input>();
  const chapter = ({ key, role, body_sha256: sha256, section_revision }: Section): Input => {
    const input = chapters.get(section_revision) ?? {
      kind: "chapter",
      name: key,
      role,
      sha256,
      reason: null,
    };
    chapters.set(section_revision, input);
    return input;
  };
  return ({ index, source }) => [
    goal,
    ...(source?.catalog.sections ?? []).map(chapter),
    ...answers
      .filter(
        ({ answer: { step, confirmed, superseded } }) =>
          !confirmed && step.index < index && index < (superseded?.before ?? Infinity),
      )
      .map(({ input }) => input),
  ];
}

function declare(draft: Draft, { reads, writes }: EventOf<"files_declared">): void {
  const again = new Set(reads.map(({ path }) => path));
  draft.inputs = [
    ...draft.inputs.filter(({ kind, name }) => kind !== "file" || !again.has(name)),
    ...reads.map(
      ({ path, role, sha256, reason }): Input => ({ kind: "file", name: path, role, sha256, reason }),
    ),
  ];
  for (const { path, role } of writes)
    updateOutput(
      draft,
      { path, sha256: null, reason: "not_submitted" },
      { declared: true, ...(role && { role }) },
    );
}

function updateOutput(
  draft: Draft,
  file: Pick<Output, "path" | "sha256" | "reason">,
  facts: Partial<Output>,
): void {
  const known = draft.outputs.get(file.path) ?? {
    role: null,
    declared: false,
    observed: false,
    today: "unknown" as const,
  };
  draft.outputs.set(file.path, { ...known, ...file, ...facts });
}

/** Follows the observations, at a cost that depends only on what changed in each. */
class GitObservations {
  #snapshot: Snapshot | undefined;
  /** The entries that the last observation replaced or dropped. */
  #replaced: Snapshot["paths"] = new Map();
  /** Whether either side of the last step had more paths than it listed. */
  isTruncated = false;

  /** Returns the listed files that changed. */
  advance(delta: SnapshotDelta | undefined): HashedFile[] {
    const before = this.#snapshot;
    this.#replaced = new Map();
    this.isTruncated = false;
    if (!delta) return [];
    for (const path of [...delta.paths.map((entry) => entry.path), ...delta.cleared]) {
      const entry = before?.paths.get(path);
      if (entry) this.#replaced.set(path, entry);
    }
    this.#snapshot = applyDelta(delta, before?.paths);
    if (!before) return [];
    this.isTruncated = before.totals.details_truncated || delta.totals.details_truncated;
    const changed = new Set(
      changedPaths({ totals: before.totals, paths: this.#replaced }, applyDelta({ ...delta, cleared: [] })),
    );
    return delta.paths
      .filter(({ path }) => changed.has(path))
      .map((entry) => ({ path: entry.path, ...hashOf(entry) }));
  }

  /** Whether the file was like this before the last observation too, and has merely been committed. */
  wasAlready({ path, sha256, reason }: HashedFile): boolean {
    const entry = this.#replaced.get(path);
    if (!entry) return false;
    const was = hashOf(entry);
    return sha256 === null ? reason === "missing" && was.reason === "missing" : sha256 === was.sha256;
  }
}

export const outputPaths = (lineage: ActionLineage[]): string[] => [
  ...new Set(lineage.flatMap(({ outputs }) => outputs.map(({ path }) => path))),
];

/** `files` may have a path twice, since a symlink has two hashes. */
export function compareWithToday(lineage: ActionLineage[], files: HashedFile[]): ActionLineage[] {
  const byPath = Map.groupBy(files, ({ path }) => path);
  const compare = ({ path, sha256, reason }: Output): Output["today"] => {
    const now = byPath.get(path) ?? [];
    if (sha256 === null && reason !== "missing") return "unknown";
    if (now.some((file) => file.sha256 === sha256 && file.reason === reason)) return "same";
    if (now.some((file) => file.sha256 !== null || file.reason === "directory")) return "changed";
    return now.some((file) => file.reason === "missing") ? "missing" : "unknown";
  };
  const compared = (output: Output): Output => ({ ...output, today: compare(output) });
  return lineage.map((action) =>
    action.outputs.length > 0 ? { ...action, outputs: action.outputs.map(compared) } : action,
  );
}
