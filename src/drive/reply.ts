// What a model is asked to say at the end of an Action. slipway makes the Outcome of it, since a model
// should not have to copy IDs, list changed files or work out a digest.
import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { describeIssue } from "../protocol/fields.ts";
import { MAX_OUTCOME } from "../protocol/limits.ts";
import { byteSize } from "../protocol/text.ts";
import { ACTIVITY_KINDS, SUGGESTION_KINDS, TARGET_KINDS } from "../protocol/vocabulary.ts";
import type { StepReport } from "../run/decide/report.ts";
import { isActiveAnswer, type Run, type Step } from "../run/run.ts";

const described = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.pipe(schema, v.description(description));

const texts = (description: string) => described(v.array(v.string()), description);

// OpenAI's strict mode wants every property required and no others allowed, so what is optional is nullable.
// One schema serves every kind of Action, since a new one would void the conversation's prompt cache.
const replySchema = v.strictObject({
  result: described(
    v.picklist(["done", "partial", "failed", "not_needed"]),
    "partial is not for a clarify or summarize; not_needed is for an implement that had nothing to change",
  ),
  summary: described(v.string(), "What you did and found, in a few sentences"),
  observations: texts("Facts that a later step needs"),
  known_issues: texts("Problems that remain"),
  uncertainties: texts("What you could not establish"),
  next: described(
    v.nullable(v.strictObject({ kind: v.picklist(SUGGESTION_KINDS), brief: v.string() })),
    "Orient and clarify only: the step to take next. Without it the Run goes to its end",
  ),
  activities: described(
    v.array(
      v.strictObject({
        kind: v.picklist(ACTIVITY_KINDS),
        command: v.string(),
        exit_code: v.pipe(v.number(), v.integer()),
        summary: v.string(),
      }),
    ),
    "Implement only: the tests, builds and linters that you really ran",
  ),
  findings: described(
    v.array(v.strictObject({ location: v.string(), summary: v.string(), detail: v.string() })),
    "Review only: faults that must be mended, each with its file and line",
  ),
  question: described(
    v.nullable(
      v.strictObject({
        reason: v.picklist(["decision", "environment", "destructive"]),
        text: v.string(),
        scope: described(
          v.nullable(
            v.strictObject({
              targets: v.array(v.strictObject({ kind: v.picklist(TARGET_KINDS), value: v.string() })),
              impact: v.string(),
            }),
          ),
          "With the reason destructive, and only with it: exactly what would be destroyed",
        ),
        supersedes: described(v.nullable(v.string()), "The Action ID of an earlier answer that this reopens"),
      }),
    ),
    "Pauses the Run for the user. Not in a review or summarize",
  ),
});

type Reply = v.InferOutput<typeof replySchema>;

/** Without `$schema`, which an agent may accept only for some drafts. */
export const REPLY_SCHEMA = JSON.stringify({ ...toJsonSchema(replySchema), $schema: undefined });

export type ParsedReply = { report: StepReport; problem?: undefined } | { problem: string };

/** `json` is the agent's final message. It is validated here, even if the agent was given the schema. */
export function readReply(json: string | undefined, run: Run, step: Step): ParsedReply {
  if (json === undefined) return { problem: "there was no structured reply" };
  if (byteSize(json) > MAX_OUTCOME) return { problem: `the reply is longer than ${MAX_OUTCOME} bytes` };
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    return { problem: "the reply is not JSON" };
  }
  const parsed = v.safeParse(replySchema, value, { abortEarly: true });
  if (!parsed.success) return { problem: describeIssue(parsed.issues[0]) };
  const problem = replyProblem(parsed.output, run, step);
  return problem ? { problem } : { report: reportOf(parsed.output) };
}

function replyProblem({ result, next, activities, findings, question }: Reply, run: Run, { kind }: Step) {
  const revised = question?.supersedes ? run.answers.get(question.supersedes) : undefined;
  const rules: [isBroken: unknown, rule: string][] = [
    [next && kind !== "orient" && kind !== "clarify", "next must be null"],
    [activities.length > 0 && kind !== "implement", "activities must be empty"],
    [findings.length > 0 && kind !== "review", "findings must be empty"],
    [result === "not_needed" && kind !== "implement", "result cannot be not_needed"],
    [
      !question && result === "partial" && (kind === "clarify" || kind === "summarize"),
      "result cannot be partial",
    ],
    [question && (kind === "review" || kind === "summarize"), "question must be null"],
    [question?.reason === "destructive" && kind !== "implement", "the reason cannot be destructive"],
    [
      question && (question.reason === "destructive") !== (question.scope !== null),
      "scope goes with the reason destructive, and only with it",
    ],
    [
      question?.supersedes && !(revised && isActiveAnswer(revised)),
      "supersedes must be null, or the Action ID of an answer in the context",
    ],
  ];
  const broken = rules.find(([isBroken]) => isBroken);
  return broken && `in this ${kind}, ${broken[1]}`;
}

const RESULTS = { done: undefined, partial: "partial", failed: "failed", not_needed: "not-needed" } as const;

function reportOf(reply: Reply): StepReport {
  const { summary, observations, known_issues, uncertainties, activities, findings, question } = reply;
  if (!question) {
    const [result, suggestion] = [RESULTS[reply.result], reply.next ?? undefined];
    return {
      summary,
      observations,
      knownIssues: known_issues,
      result,
      suggestion,
      uncertainties,
      activities,
      findings,
    };
  }
  return {
    summary,
    observations,
    knownIssues: [...known_issues, ...uncertainties.map((each) => `Uncertain: ${each}`)],
    question: question.text,
    environment: question.reason === "environment",
    scope: question.scope ?? undefined,
    supersedes: question.supersedes || undefined,
  };
}
