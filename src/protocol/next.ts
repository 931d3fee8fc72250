// What a host may do next. Every reply and error carries one `Next`, whose commands are argv, never shell text.
import type { WorkspacePlace } from "./workspace.ts";

interface Input {
  name: string;
  type: "string" | "path" | "enum";
  flag: string;
  required: boolean;
  choices?: string[];
}

export interface Variant {
  id: string;
  base_argv: string[];
  inputs: Input[];
}

export interface Next {
  operation: "action" | "answer" | "resume" | "start" | "command" | "none";
  workspace_identity: string;
  variants: Variant[];
}

/** A function that builds a `Next` once the workspace is known, since most arguments are refused before that. */
export type Recovery = (place: WorkspacePlace) => Next;

export function next(operation: Next["operation"], place: WorkspacePlace, variants: Variant[]): Next {
  return { operation, workspace_identity: place.id, variants };
}

function variant(id: string, words: string[], ...inputs: Input[]): Variant {
  return { id, base_argv: ["slipway", ...words], inputs };
}

function pathInput(name: string, required = true): Input {
  return { name, type: "path", flag: `--${name.replaceAll("_", "-")}`, required };
}

const BUDGET: Input = { name: "budget", type: "string", flag: "--budget", required: false };

export function actionVariants(place: WorkspacePlace, runId: string, actionId: string) {
  const words = (operation: string, ...flags: string[]) => [
    ...["protocol", operation, "--run", runId, "--action", actionId, "--root", place.worktree_root],
    ...flags,
  ];
  return {
    submitFile: variant("submit-outcome-file", words("submit"), pathInput("outcome_file")),
    submitStdin: variant("submit-outcome-stdin", words("submit", "--outcome-stdin")),
    skip: variant("skip-action", words("skip")),
    answer: variant("answer-decision", words("answer"), pathInput("text_file")),
    decline: variant("decline-or-feedback", words("answer"), pathInput("text_file")),
    confirm: (scope: string) =>
      variant(
        "confirm-destructive",
        words("answer", "--confirm-destructive", "--scope-sha256", scope),
        pathInput("text_file", false),
      ),
  };
}

export function resumeVariants(place: WorkspacePlace, runId: string) {
  const words = (...flags: string[]) => [
    "protocol",
    "resume",
    runId,
    "--root",
    place.worktree_root,
    ...flags,
  ];
  const choice = (id: string, name: string) => (candidateId: string) =>
    variant(id, words("--source-choice", name, "--candidate", candidateId), BUDGET);
  return {
    adHoc: variant("resume-ad-hoc", words(), BUDGET),
    refresh: (budget?: number) =>
      budget === undefined
        ? variant("refresh-source", words(), pathInput("source_file"), BUDGET)
        : variant("refresh-source", words("--budget", String(budget)), pathInput("source_file")),
    usePinned: variant("use-pinned-source", words("--use-pinned-source"), BUDGET),
    keepPinned: choice("keep-pinned", "pinned"),
    adopt: choice("adopt", "adopt"),
  };
}

export function startAgain(options: { budget: number; review: boolean; withSource: boolean }): Recovery {
  return (place) => {
    const words = ["run", "--budget", String(options.budget), "--json", "--root", place.worktree_root];
    if (!options.review) words.push("--no-review");
    return next("start", place, [
      options.withSource
        ? variant("start-with-source", words, pathInput("goal_file"), pathInput("source_file"))
        : variant("retry-run", words, pathInput("goal_file")),
    ]);
  };
}

/** Suggests one slipway command: `words`, then `--root` with the worktree's path, then `flags`. */
export function runCommand(id: string, words: string[], flags: string[] = [], ...inputs: Input[]): Recovery {
  return (place) =>
    next("command", place, [variant(id, [...words, "--root", place.worktree_root, ...flags], ...inputs)]);
}

export const nothingNext: Recovery = (place) => next("none", place, []);
export const inspectRun = (runId: string) => runCommand("inspect-run", ["status", runId]);
export const showRun = (runId: string) => runCommand("show-run", ["show", runId]);
export const inspectRuns = runCommand("inspect-runs", ["status"]);
export const listRuns = runCommand("list-runs", ["status"]);
export const runDoctor = runCommand("run-doctor", ["doctor"]);
