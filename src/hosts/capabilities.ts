// What a user can invoke. After changing a text, run scripts/adapter-ledger.ts.
import clarify from "./texts/capabilities/clarify.md" with { type: "text" };
import decompose from "./texts/capabilities/decompose.md" with { type: "text" };
import implement from "./texts/capabilities/implement.md" with { type: "text" };
import propose from "./texts/capabilities/propose.md" with { type: "text" };
import review from "./texts/capabilities/review.md" with { type: "text" };
import run from "./texts/capabilities/run.md" with { type: "text" };
import workflow from "./texts/capabilities/workflow.md" with { type: "text" };
import interviewGuide from "./texts/guides/interview.md" with { type: "text" };
import interview from "./texts/shared/interview.md" with { type: "text" };
import rules from "./texts/shared/rules.md" with { type: "text" };

export interface Capability {
  name: string;
  /** One line, for a host's menu. */
  description: string;
  body: string;
  /** By file name, in `references/` beside the body. */
  references?: Record<string, string>;
}

const capability = (word: string, description: string, ...parts: string[]): Capability => ({
  name: `slipway-${word}`,
  description,
  body: [...parts, rules].join("\n"),
});

/** In the order of every report. */
export const CAPABILITIES: Capability[] = [
  capability("run", "Carry out a goal or a GitHub Issue as a recorded Run, or resume one", run, interview),
  {
    ...capability("clarify", "Settle the open decisions in a request, one at a time", clarify, interview),
    references: { "decision-interview.md": interviewGuide },
  },
  capability("propose", "Publish one Change or Objective as a GitHub Issue", propose),
  capability("decompose", "Split an Objective into Changes that can each be run", decompose),
  capability("implement", "Make one change and report truthfully what was run", implement),
  capability("review", "Review a change in one read-only pass", review),
  capability("workflow", "Find which slipway capability to use next", workflow, interview),
];
