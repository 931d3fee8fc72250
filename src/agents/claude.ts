// Claude Code, as version 2.1.358 behaves.
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import * as v from "valibot";
import { tokenCount } from "../protocol/tokens.ts";
import type { Agent, AgentFailure, Notice, Opening, Place } from "./agent.ts";
import { filesUnder, hasContent, type Transplant } from "./transplant.ts";
import { claudeTranscripts } from "./usage/claude.ts";

export const claude: Agent = {
  name: "claude",
  homeVariable: "CLAUDE_CONFIG_DIR",
  defaultHome: ".claude",
  ownVariables:
    /^CLAUDE(CODE|_PID|_EFFORT|_CODE_(SESSION_|CHILD_|MESSAGING_|STARTER_|ENTRYPOINT|EXECPATH).*)$/,
  reportsCost: true,
  isSandboxed: false,

  headless: ({ opening, model, access, schema }) => ({
    args: [
      ...["--print", "--output-format=stream-json", "--verbose", `--json-schema=${schema.text}`],
      ...PERMISSIONS[access],
      ...conversationArgs(opening, model),
    ],
    // Its own ten retries take three minutes, even for a wrong key. These take about half a minute.
    defaults: { CLAUDE_CODE_MAX_RETRIES: "6" },
  }),
  readEvent,
  stderrFailures: [["conversation_not_found", /No conversation found with session ID/]],

  interactive: ({ opening, model, prompt }) => [...conversationArgs(opening, model), "--", prompt],
  screens: {
    composer: /^─{8}.*\n[❯!]/m,
    dialogs: [
      ["trust_required", /Trust this folder\?/],
      ["login_required", /Detected a custom API key|Select login method/],
      ["unknown_dialog", /enter to confirm|esc to cancel/i],
    ],
    lastWords: [
      ["conversation_not_found", /No conversation found with session ID/],
      ["api_unreachable", /Unable to connect to Anthropic services/],
    ],
    failures: [
      ["usage_limit", /^\s*[⎿∷]\s+(You've hit your|Usage limit reached|Credit balance|API Error:.*\b429\b)/m],
      ["login_required", /^\s*[⎿∷]\s+(Invalid API key|Not logged in|.*Please run \/login)/m],
      // It would go on trying a refused key for minutes.
      ["login_required", /^\S 40[13] .* · retrying in/m],
      ["api_unreachable", /^\s*[⎿∷]\s+API Error: (5\d\d|Connection)/m],
    ],
    reply: /^[●⏺] /m,
  },

  transcripts: claudeTranscripts,
  transplant,
};

// Tools are left out, not merely left unapproved: the settings of a user or a repository could approve them.
const PERMISSIONS = {
  read: ["--permission-mode=dontAsk", "--tools=Read,Grep,Glob", "--strict-mcp-config"],
  edit: ["--permission-mode=acceptEdits", "--tools=Read,Grep,Glob,Edit,Write"],
  shell: ["--permission-mode=acceptEdits", "--allowedTools=Bash"],
};

function conversationArgs(opening: Opening, model: string | undefined): string[] {
  return [
    ...(model === undefined ? [] : [`--model=${model}`]),
    ...(opening.origin === "fork" ? [`--resume=${opening.of}`, "--fork-session"] : []),
    `${opening.origin === "resume" ? "--resume" : "--session-id"}=${opening.id}`,
  ];
}

// A figure that the journal could not hold is passed over, so that it does not cost the reply.
const count = v.fallback(tokenCount, 0);
const usd = v.pipe(v.number(), v.minValue(0), v.maxValue(Number.MAX_SAFE_INTEGER));

const modelUsage = v.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  cacheCreationEphemeral1hInputTokens: count,
  canonicalModel: v.optional(v.string()),
  costUSD: v.fallback(v.optional(usd), undefined),
  costBasis: v.optional(v.string()),
});

const contentBlock = v.object({
  text: v.optional(v.string()),
  name: v.optional(v.string()),
  input: v.optional(v.record(v.string(), v.unknown())),
});

const streamEvent = v.variant("type", [
  v.object({ type: v.literal("system"), subtype: v.literal("init"), session_id: v.string() }),
  v.object({
    type: v.literal("assistant"),
    message: v.object({ content: v.array(contentBlock) }),
    parent_tool_use_id: v.nullish(v.string()),
    error: v.nullish(v.string()),
  }),
  v.object({
    type: v.literal("result"),
    subtype: v.string(),
    is_error: v.boolean(),
    result: v.nullish(v.string()),
    errors: v.optional(v.array(v.string()), []),
    startup_failure_reason: v.nullish(v.string()),
    structured_output: v.optional(v.unknown()),
    permission_denials: v.optional(v.array(v.object({ tool_name: v.string() })), []),
    model_usage_since_last_result: v.optional(v.record(v.string(), modelUsage), {}),
  }),
]);

const FAILURES = new Map<string, AgentFailure | "invalid_outcome">([
  ["authentication_failed", "login_required"],
  ["rate_limit", "usage_limit"],
  ["billing_error", "usage_limit"],
  ["server_error", "api_unreachable"],
  ["resume_target_not_found", "conversation_not_found"],
  ["error_max_structured_output_retries", "invalid_outcome"],
]);

const failed = (reason: string, message: string): Notice => ({
  kind: "failure",
  code: FAILURES.get(reason) ?? "agent_failed",
  message,
});

function readEvent(value: unknown): Notice[] {
  const { success, output: event } = v.safeParse(streamEvent, value);
  if (!success) return [];
  if (event.type === "system") return [{ kind: "began", id: event.session_id }];
  if (event.type === "assistant") {
    const { content } = event.message;
    // A subagent's failure is the main conversation's to deal with.
    if (event.error && !event.parent_tool_use_id) return [failed(event.error, content[0]?.text ?? "")];
    return content.flatMap(toolUse);
  }
  const notices = Object.entries(event.model_usage_since_last_result).map(([model, each]) =>
    billed(model, each),
  );
  for (const { tool_name } of event.permission_denials) notices.push({ kind: "denied", tool: tool_name });
  if (event.is_error)
    notices.push(
      failed(event.startup_failure_reason ?? event.subtype, event.result ?? event.errors.join(" ")),
    );
  else if (event.structured_output !== undefined)
    notices.push({ kind: "reply", json: JSON.stringify(event.structured_output) });
  return notices;
}

function toolUse({ name, input = {} }: v.InferOutput<typeof contentBlock>): Notice[] {
  if (name === undefined || name === "StructuredOutput") return [];
  const subject = input.command ?? input.file_path ?? input.pattern ?? input.description;
  return [{ kind: "tool", text: typeof subject === "string" ? `${name} ${subject}` : name }];
}

const billed = (model: string, usage: v.InferOutput<typeof modelUsage>): Notice => ({
  kind: "billed",
  model: usage.canonicalModel ?? model,
  tokens: {
    input: usage.inputTokens,
    output: usage.outputTokens,
    cache_read: usage.cacheReadInputTokens,
    cache_write_5m: usage.cacheCreationInputTokens - usage.cacheCreationEphemeral1hInputTokens,
    cache_write_1h: usage.cacheCreationEphemeral1hInputTokens,
  },
  // It makes up a figure for a model that it does not know.
  listCostUsd: usage.costBasis === "list" ? usage.costUSD : undefined,
});

const MAX_KEY = 200;

/** The directory under `projects/` in which claude keeps a work directory's transcripts. Keys can collide. */
export function projectKey(workDir: string): string {
  const key = workDir.replace(/[^A-Za-z0-9]/g, "-");
  if (key.length <= MAX_KEY) return key;
  let hash = 0;
  for (let unit = 0; unit < workDir.length; unit++)
    hash = (Math.imul(hash, 31) + workDir.charCodeAt(unit)) | 0;
  return `${key.slice(0, MAX_KEY)}-${Math.abs(hash).toString(36)}`;
}

const transcriptAt = ({ home, workDir }: Place, id: string): string =>
  join(home, "projects", projectKey(workDir), `${id}.jsonl`);

function transplant(
  id: string,
  from: Place,
  to: Place,
  purpose: "resume" | "fork",
): Transplant[] | undefined {
  // claude takes the copy under the work directory's key, or else the only one in the home.
  const copies = claudeTranscripts.find(from.home, id);
  const source = copies.length === 1 ? copies[0] : transcriptAt(from, id);
  if (!source || !hasContent(source)) return undefined;
  const isSameHome = from.home === to.home;
  // A fork's parent may still be writing to it.
  if (purpose === "fork" && isSameHome && copies.length === 1) return [];

  const target = transcriptAt(to, id);
  // Subagents' transcripts grow as the main one does. Tool results, which it cites by path, stay as they are.
  const sidecars = filesUnder(join(dirname(source), id))
    .map((path) => ({
      source: path,
      target: join(dirname(target), relative(dirname(source), path)),
      superseded: [],
    }))
    .filter((each) => each.source.endsWith(".jsonl") || !existsSync(each.target));
  // A second copy in one home hides the conversation from every other directory.
  const superseded = purpose === "resume" ? claudeTranscripts.find(to.home, id) : [];
  return [...sidecars, { source, target, superseded }];
}
