import { type Next, nothingNext, type Recovery } from "./next.ts";

/** Codes of a mistake in the command line or its input files: exit 2, and nothing was written. */
export type UsageCode =
  | "invalid_usage"
  | "protocol_operation_required"
  | "git_repository_required"
  | `goal_${"required" | "mode_conflict" | "file_required" | "unavailable"}`
  | `outcome_${"mode_required" | "file_required" | "unavailable"}`
  | `answer_${"mode_conflict" | "file_required" | "unavailable" | "too_large"}`
  | `source_${"file_required" | "mode_conflict" | "choice_requires_candidate"}`
  | `invalid_${"goal" | "slug" | "budget" | "run_id" | "outcome" | "answer"}`
  | `invalid_source${"" | "_choice" | "_candidate"}`
  | "action_too_large"
  | "run_id_required"
  | "run_id_ambiguous"
  | "action_id_required"
  | "material_section_required"
  | "destructive_confirmation_pair_required";

/** Codes of a command that was refused or failed: exit 3. */
export type FailureCode =
  | `run_${"not_found" | "not_active" | "not_skippable" | "not_resumable" | "already_ended"}`
  | `run_${"busy" | "journal_invalid"}`
  | `answer_${"conflict" | "not_expected" | "not_allowed" | "required"}`
  | `destructive_${"confirmation_not_expected" | "scope_required" | "scope_mismatch"}`
  | `source_mode_${"not_allowed" | "required"}`
  | `source_choice_${"required" | "conflict"}`
  | `source_${"candidate_pending" | "history_in_place_edit" | "history_fork" | "alias_limit" | "issue_mismatch"}`
  | `material_${"section_invalid" | "section_not_found" | "action_not_found" | "action_stale"}`
  | `material_${"unavailable" | "corrupt"}`
  | `mutation_${"not_committed" | "outcome_ambiguous"}`
  | `mutation_committed_${"projection_stale" | "output_failed"}`
  | `stale_${"action" | "source_candidate"}`
  | `invalid_${"outcome" | "decision_supersession" | "source_candidate_choice"}`
  | `git_${"observation_failed" | "repository_unavailable"}`
  | "outcome_conflict"
  | "budget_exhausted"
  | "action_too_large"
  | "contract_version_mismatch"
  | "workspace_identity_mismatch"
  | "runstore_unavailable"
  | "journal_record_too_large"
  | "runtime_error";

/** How far a mutation got before storage failed. */
interface MutationDetails {
  phase: string;
  committed: boolean;
  projection_stale: boolean;
  namespace_detached: boolean;
  ambiguous: boolean;
}

type ErrorDetails =
  | MutationDetails
  | { run_id: string; state: string; pinned_issue_id?: string; refreshed_issue_id?: string }
  | { expected_workspace_identity: string; observed_workspace_identity: string }
  | { context: string; size: number; limit: number }
  | { transaction_outcome: string; report: object };

/** Hosts match on `code` and follow `next`; people read `message`. */
export class SlipwayError extends Error {
  readonly code: string;
  readonly exitCode: 2 | 3;
  readonly recovery: Recovery;
  readonly details: ErrorDetails | undefined;

  constructor(code: string, exitCode: 2 | 3, message: string, next: Next | Recovery, details?: ErrorDetails) {
    super(message);
    this.code = code;
    this.exitCode = exitCode;
    this.recovery = typeof next === "function" ? next : () => next;
    this.details = details;
  }
}

export function usageError(
  code: UsageCode,
  message: string,
  next: Next | Recovery = nothingNext,
): SlipwayError {
  return new SlipwayError(code, 2, message, next);
}

export function failure(
  code: FailureCode,
  message: string,
  next: Next | Recovery,
  details?: ErrorDetails,
): SlipwayError {
  return new SlipwayError(code, 3, message, next, details);
}

/** `usageError` and `failure` for a part of the product that keeps its own closed list of codes. */
export function refusalsOf<Code extends string>() {
  const exitingWith =
    (exitCode: 2 | 3) =>
    (code: Code, message: string, next: Next | Recovery = nothingNext, details?: ErrorDetails) =>
      new SlipwayError(code, exitCode, message, next, details);
  return { usageError: exitingWith(2), failure: exitingWith(3) };
}

export function mutationDetails(phase: string, flags: Partial<MutationDetails> = {}): MutationDetails {
  return {
    phase,
    committed: false,
    projection_stale: false,
    namespace_detached: false,
    ambiguous: false,
    ...flags,
  };
}
