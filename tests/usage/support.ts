// Transcripts in the forms that claude and codex write, with figures of the test's choosing.
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { suggesting } from "../support/outcomes.ts";
import { Sandbox } from "../support/sandbox.ts";

export const MODEL = "claude-opus-5-6";
export const LONG_AGO = "2020-01-01T00:00:00.000Z";

const now = () => new Date().toISOString();

export const claudeReply = (id, output, { at = now(), model = MODEL, text = "", ...usage } = {}) => ({
  type: "assistant",
  timestamp: at,
  message: {
    id,
    model,
    content: [{ type: "text", text }],
    usage: { input_tokens: 0, output_tokens: output, ...usage },
  },
});

export const claudeUser = (content, fields = {}) => ({
  type: "user",
  timestamp: now(),
  message: { role: "user", content },
  ...fields,
});

export const codexHeader = (id, root = id) => ({
  type: "session_meta",
  timestamp: now(),
  payload: { id, session_id: root },
});

export const codexReply = (id, output, { model = "gpt-5.5", ...usage } = {}) => ({
  type: "token_usage_record",
  timestamp: now(),
  payload: { response_id: id, model, usage: { input_tokens: 0, output_tokens: output, ...usage } },
});

export const jsonLines = (lines) =>
  lines.map((line) => (typeof line === "string" ? line : `${JSON.stringify(line)}\n`)).join("");

/** Objects become lines; strings are written as they are. */
export function append(path, ...lines) {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, jsonLines(lines));
}

export class UsageSandbox extends Sandbox {
  claudeFile = (id, home = join(this.home, ".claude")) => join(home, "projects/-some-where", `${id}.jsonl`);
  codexFile = (id) =>
    join(this.home, ".codex/sessions/2026/01/02", `rollout-2026-01-02T03-04-05-${id}.jsonl`);

  /** From now on, slipway is run by this claude conversation. Returns its transcript. */
  asClaude(id = "talk", home = undefined) {
    Object.assign(this.env, { CLAUDE_CODE_SESSION_ID: id }, home && { CLAUDE_CONFIG_DIR: home });
    append(this.claudeFile(id, home));
    return this.claudeFile(id, home);
  }

  asCodex(id = "thread") {
    Object.assign(this.env, { CODEX_SESSION_ID: id, CODEX_THREAD_ID: id });
    append(this.codexFile(id), codexHeader(id));
    return this.codexFile(id);
  }

  track(goal = "Add a CSV export") {
    return this.start(goal, "--track-usage");
  }

  /** Finishes the current Action so that the Run goes on. */
  step(state) {
    return this.submit(state, suggesting("clarify"));
  }

  finish(state) {
    let latest = state;
    while (latest.state !== "ended") latest = this.submit(latest);
    return latest;
  }

  usage(...args) {
    return this.ok(["usage", ...args, "--json"]).json;
  }

  /** A Run's output tokens. */
  output(state) {
    return this.usage(state.run_id).totals.output;
  }

  /** `usage record`, with flags from an object. */
  record(state, flags) {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    return this.slipway(["usage", "record", state.run_id, "--json", ...args]);
  }
}

/** The replies with which the scripted model has a real agent start a subagent. */
export const DELEGATE = {
  claude: [
    {
      tool: {
        name: "Agent",
        input: { description: "Look", prompt: "Look", subagent_type: "general-purpose" },
      },
    },
  ],
  codex: [
    {
      tool: {
        namespace: "collaboration",
        name: "spawn_agent",
        input: { task_name: "look", message: "Look", fork_turns: "none" },
      },
    },
    { tool: { namespace: "collaboration", name: "wait_agent", input: {} } },
  ],
};

export const forkOf = (agent, id) =>
  agent === "claude" ? { resume: id, args: ["--fork-session"] } : { args: ["fork", id] };
