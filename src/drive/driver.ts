// Gives each Action of a Run to an agent, until the Run ends or needs something that only a person can give.

import type { CallFailure } from "../agents/call.ts";
import { localTo, requireLocal } from "../engine/load.ts";
import { mutate } from "../engine/mutate.ts";
import { type LockWait, waitingForLocks } from "../engine/repository.ts";
import { type Reroute, reportOn, stopRun } from "../engine/steps.ts";
import { SlipwayError } from "../protocol/errors.ts";
import type { Outcome } from "../protocol/outcome.ts";
import type { CheckRow } from "../reports/checks.ts";
import { fixRoundOf, withFixRound } from "../run/decide/route.ts";
import type { RunEvent } from "../run/events.ts";
import { generationsOf } from "../run/generations.ts";
import { isLive, type Run, type Step } from "../run/run.ts";
import { type Attempt, Conversation, type Setting } from "./conversation.ts";
import { refuse } from "./errors.ts";
import { findConversation } from "./identify.ts";
import { actionPrompt, retryPrompt } from "./prompt.ts";
import { readReply } from "./reply.ts";
import { failing, runRequiredChecks } from "./required-checks.ts";
import { overspending } from "./spending.ts";

/** How often an Action is asked for before its replies are given up on. */
const MAX_ATTEMPTS = 3;

/** `failure` is why the driver paused the Run. Without one, the Run's own state says why it is not active. */
export interface Halt {
  run: Run;
  failure?: SlipwayError;
}

const REMEDIES: Partial<Record<CallFailure["code"], string>> = {
  usage_limit: "Go on when the limit resets, or now under another --agent-home.",
  login_required: "Sign in to it, then go on.",
  conversation_not_found: "Restore its transcript, or go on with --new-conversation.",
};

const OVERTAKEN: CallFailure = { code: "run_stopped", message: "Another command settled the Action first." };
const OVERTAKEN_CODES = ["stale_action", "outcome_conflict", "run_not_active"];
/** The engine's refusals that a better reply would avoid. */
const REPLY_CODES = ["invalid_outcome", "invalid_decision_supersession", "action_too_large"];

export class Driver {
  readonly #setting: Setting;
  readonly #work: Conversation;
  readonly #lockWait: LockWait = { onWait: () => this.#setting.onProgress({ type: "lock_awaited" }) };
  /** A call succeeded, and yet no tokens could be read for it. */
  #hasLostCount = false;

  constructor(setting: Setting) {
    // Every reply is paid for, so none may be lost to another command's lock.
    const repository = waitingForLocks(setting.footing.repository, this.#lockWait);
    this.#setting = { ...setting, footing: { ...setting.footing, repository } };
    this.#work = new Conversation(this.#setting, setting.plan.parent, false);
  }

  /** `signal` stops the Run. */
  async drive(start: Run, signal: AbortSignal): Promise<Halt> {
    const { repository } = this.#setting.footing;
    this.#lockWait.signal = signal;
    let halt: Halt = { run: start };
    while (halt.run.state === "active" && halt.run.current && !signal.aborted) {
      halt = await this.#perform(requireLocal(repository, halt.run), halt.run.current, signal);
      if (localTo(repository)(halt.run)) await this.#setting.onStep(halt.run);
    }
    return signal.aborted && isLive(halt.run) ? { run: await stopRun(repository, start.id) } : halt;
  }

  async #perform(start: Run, step: Step, signal: AbortSignal): Promise<Halt> {
    const { footing, onProgress } = this.#setting;
    const { repository } = footing;
    const { id: action_id, kind } = step;
    const startedAt = performance.now();
    const due = kind === "review" || kind === "summarize" ? "unsettled" : "none";
    const checks = await runRequiredChecks(repository, start, due, { signal, onProgress });
    const conversation = kind === "review" ? this.#reviewer(start, step) : this.#work;
    let prompt = await actionPrompt(repository, start, step, checks);

    let run = start;
    for (let count = 1; isPending(run, step) && !signal.aborted; count++) {
      const tooDear = await this.#overspending(run);
      if (tooDear) return this.#pause(run, step, tooDear, []);
      onProgress({
        type: "attempt_started",
        action_id,
        kind,
        attempt: count,
        fix_round: fixRoundOf(run, step),
      });
      const attempt = await conversation.attempt(run, step, prompt, signal);
      this.#hasLostCount ||= !attempt.failure && !attempt.isCounted;

      const settled = await this.#settle(step, attempt, checks, signal);
      if (!("code" in settled)) {
        this.#announce(settled, step, startedAt);
        return { run: settled };
      }
      const { code, message } = settled;
      const closing = await attempt.closing(settled);
      if (code !== "run_stopped") {
        onProgress({ type: "attempt_failed", action_id, code, message });
        const isFinal = code !== "invalid_outcome" || count === MAX_ATTEMPTS;
        if (isFinal) return this.#pause(run, step, this.#explain(settled, step), closing);
      }
      run = await mutate(repository, run.id, () => ({ events: closing }), { foreign: true });
      prompt = retryPrompt(step, message);
    }
    return { run };
  }

  /** A fresh conversation, unless a crash cut this very Review short. */
  #reviewer(run: Run, step: Step): Conversation {
    const { agent, place } = this.#setting.plan;
    const last = generationsOf(run).at(-1);
    const isOurs = last?.actionId === step.id && last.agent === agent.name && last.agent_home === place.home;
    const conversation_id = isOurs && findConversation(agent, last);
    return new Conversation(this.#setting, conversation_id ? { ...last, conversation_id } : undefined, true);
  }

  /** Makes the attempt's reply the Action's Outcome. Returns the Run with it, or why that could not be. */
  async #settle(
    step: Step,
    attempt: Attempt,
    earlier: CheckRow[],
    signal: AbortSignal,
  ): Promise<Run | CallFailure> {
    const { footing, terms, onProgress } = this.#setting;
    const { repository } = footing;
    if (!isPending(attempt.run, step)) return OVERTAKEN;
    if (attempt.failure) return attempt.failure;
    const reading = readReply(attempt.reply, attempt.run, step);
    if (reading.problem !== undefined) return { code: "invalid_outcome", message: reading.problem };

    // Before the Outcome is recorded, since the Action that follows it depends on them.
    const checks =
      step.kind === "implement" && !("question" in reading.report)
        ? await runRequiredChecks(repository, attempt.run, "unpassed", { signal, onProgress })
        : earlier;
    const facts = { failedChecks: failing(checks), limit: terms.fixRounds };
    const closing = await attempt.closing();
    const reroute: Reroute = (run, events) => [...closing, ...withFixRound(run, events, facts)];
    const address = { runId: attempt.run.id, action: step.id };
    try {
      return (await reportOn(repository, address, reading.report, reroute)).run;
    } catch (error) {
      if (!(error instanceof SlipwayError)) throw error;
      if (OVERTAKEN_CODES.includes(error.code)) return OVERTAKEN;
      if (!REPLY_CODES.includes(error.code)) throw error;
      return { code: "invalid_outcome", message: error.message.replace(/\.$/, "") };
    }
  }

  #announce(run: Run, { id: action_id, kind }: Step, startedAt: number): void {
    // As it was recorded, without any credential.
    const { status, summary, review } = (run.steps.get(action_id) as Step).outcome as Outcome;
    const [findings, duration_ms] = [review?.findings.length ?? 0, Math.round(performance.now() - startedAt)];
    this.#setting.onProgress({
      type: "action_finished",
      action_id,
      kind,
      status,
      summary,
      findings,
      duration_ms,
    });
  }

  async #overspending(run: Run): Promise<SlipwayError | undefined> {
    const { purse } = this.#setting.terms;
    if (purse.maxUsd === undefined || !this.#hasLostCount) return overspending(run, purse);
    return refuse(
      "cost_unknown",
      "The last call left no token counts to read, so --max-cost cannot be kept to.",
    );
  }

  #explain({ code, message }: CallFailure, { kind }: Step): SlipwayError {
    const { name } = this.#setting.plan.agent;
    const what =
      code === "invalid_outcome"
        ? `${name} gave no legal reply to the ${kind} in ${MAX_ATTEMPTS} attempts`
        : `${name} could not finish the ${kind}`;
    return refuse(code, `${what}: ${message.replace(/\.?$/, ".")} ${REMEDIES[code] ?? ""}`.trim());
  }

  async #pause(before: Run, step: Step, failure: SlipwayError, closing: RunEvent[]): Promise<Halt> {
    const pause: RunEvent = { type: "run_paused", reason: "environment_unavailable" };
    const run = await mutate(this.#setting.footing.repository, before.id, (now) => ({
      events: isPending(now, step) ? [...closing, pause] : closing,
    }));
    return run.pauseReason === "environment_unavailable" ? { run, failure } : { run };
  }
}

const isPending = (run: Run, step: Step): boolean => run.state === "active" && run.current?.id === step.id;
