// What was said and done in claude's transcripts. A reply has a line for each block, and a tool's result is a `user` line.
import { basename, dirname, join } from "node:path";
import { pathsIn } from "../../platform/files.ts";
import { jsonObjectIn, linesOf } from "../../platform/lines.ts";
import { fieldsIn, type Payload, stringIn } from "../hook-event.ts";
import type { CallEnd, Past, PastActivity, TranscriptOrigin } from "../past.ts";
import { isConversationId, unlessUnreadable } from "../transcripts.ts";
import { failedCommand, notifiedEnds, tagIn, toolUse, unfailedCommand } from "./tools.ts";
import { blocksIn, conversationOf, INTERRUPTION, isOldSubagent, subagentsBeside } from "./transcripts.ts";

const textOf = (blocks: Payload[]): string => blocks.flatMap(({ text }) => stringIn(text) ?? []).join("\n");

/** Outside a repository, and on no branch, claude writes HEAD. */
const branchIn = ({ gitBranch }: Payload): string | null =>
  (gitBranch !== "HEAD" && stringIn(gitBranch)) || null;

/** claude writes these as the user, for its own commands and for those that follow a `!`. */
const NOT_A_PROMPT = /^<(command-name|local-command-\w+|bash-(input|stdout|stderr))>/;

function userSaid(text: string, at: number, line: Payload): PastActivity[] {
  if (text.startsWith(INTERRUPTION)) return [{ kind: "end", at, status: "interrupted", reply: null }];
  const ends = notifiedEnds(text);
  if (ends) {
    const results = ends.map(
      ({ callId, exitCode }): PastActivity => ({ kind: "result", at, id: callId, exitCode }),
    );
    return [{ kind: "notification", at, callId: ends[0]?.callId }, ...results];
  }
  if (NOT_A_PROMPT.test(text)) return [];
  // A skill is stored as it was typed, which is how hooks get it.
  const skill = text.startsWith("<command-message>") && tagIn(text, "command-name");
  const typed = skill ? `${skill} ${tagIn(text, "command-args") ?? ""}`.trimEnd() : text;
  return [{ kind: "prompt", at, text: typed, branch: branchIn(line) }];
}

/** When one of these ends a command, claude shows an exit code of 1 as a success. */
const EXCUSED = /\b(grep|rg|diff|test|find)\s|\[\s/;

/** `report` is what a hook would be given as the tool's response. */
function endOf(result: Payload, report: Payload, command: string | undefined): CallEnd {
  if (result.is_error) return { exitCode: null, ...failedCommand(textOf(blocksIn(result.content))) };
  if ("stdout" in report || report.backgroundTaskId || report.interrupted)
    return { exitCode: null, ...unfailedCommand(report) };
  // A subagent's transcript has only what the model was told.
  if (command === undefined) return { exitCode: null };
  if (/^Command .{0,200}background/.test(textOf(blocksIn(result.content))))
    return { exitCode: null, isRunning: true };
  return { exitCode: EXCUSED.test(command) ? null : 0 };
}

function callOf(block: Payload, at: number): PastActivity & { kind: "call" } {
  const tool = String(block.name);
  const { kind: use, command, files: paths } = toolUse(tool, fieldsIn(block.input));
  return { kind: "call", at, id: String(block.id), tool, use, command, paths };
}

function activityReader(): ReturnType<Past["activityReader"]> {
  const commands = new Map<string, string | undefined>();

  function results(blocks: Payload[], at: number, line: Payload): PastActivity[] {
    const ended = blocks.map((block): PastActivity => {
      const id = String(block.tool_use_id);
      const end = endOf(block, fieldsIn(line.toolUseResult), commands.get(id));
      commands.delete(id);
      return { kind: "result", at, id, ...end };
    });
    return line.toolEndsTurn ? [...ended, { kind: "end", at, status: "finished", reply: null }] : ended;
  }

  return (line) => {
    const at = Date.parse(stringIn(line.timestamp) ?? "");
    if (Number.isNaN(at) || line.isMeta || line.isCompactSummary) return [];
    const [message, attachment] = [fieldsIn(line.message), fieldsIn(line.attachment)];
    // A prompt or a notification that came in the middle of a turn.
    if (attachment.type === "queued_command") return userSaid(textOf(blocksIn(attachment.prompt)), at, line);
    const blocks = blocksIn(message.content);
    if (line.type === "user") {
      const ended = blocks.filter(({ type }) => type === "tool_result");
      return ended.length > 0 ? results(ended, at, line) : userSaid(textOf(blocks), at, line);
    }
    if (line.type !== "assistant") return [];
    if (line.isApiErrorMessage) return [{ kind: "end", at, status: "interrupted", reply: null }];
    const calls = blocks.filter(({ type }) => type === "tool_use").map((block) => callOf(block, at));
    for (const { id, command } of calls) commands.set(id, command);
    if (calls.length > 0 || message.model === "<synthetic>" || message.stop_reason === "tool_use")
      return calls;
    const reply = textOf(blocks);
    return reply === "" ? [] : [{ kind: "end", at, status: "finished", reply }];
  };
}

function originOf(path: string): TranscriptOrigin | undefined {
  let origin: TranscriptOrigin | undefined;
  for (const { bytes } of linesOf(path)) {
    const line = fieldsIn(bytes && jsonObjectIn(bytes));
    const directory = stringIn(line.cwd);
    if (directory) origin ??= { directory, branch: branchIn(line), commits: [] };
    const log = stringIn(fieldsIn(fieldsIn(line.attachment).context).gitStatus)?.split(
      "\nRecent commits:",
    )[1];
    if (origin && log) return { ...origin, commits: log.match(/^[0-9a-f]{7,64}(?= )/gm) ?? [] };
    if (line.type === "assistant") break;
  }
  return origin;
}

export const claudePast: Past = {
  conversations(home) {
    const paths = pathsIn(join(home, "projects"))
      .flatMap((project) => pathsIn(project))
      .filter((path) => path.endsWith(".jsonl"));
    const old = Map.groupBy(paths.filter(isOldSubagent), (path) =>
      unlessUnreadable(() => conversationOf(path)),
    );
    return [...Map.groupBy(paths, (path) => basename(path, ".jsonl"))]
      .filter(([id]) => isConversationId(id) && !id.startsWith("agent-"))
      .map(([id, own]) => ({
        id,
        own,
        subagents: () =>
          [...own.flatMap((path) => subagentsBeside(path)), ...(old.get(id) ?? [])].map((path) => ({
            path,
            id: /^agent-(.+)\.jsonl$/.exec(basename(path))?.[1] ?? basename(dirname(path)),
          })),
      }));
  },
  originOf,
  activityReader,
};
