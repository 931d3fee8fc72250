// claude keeps a conversation in projects/<work directory>/<id>.jsonl, and its subagents beside it in <id>/.
// Older versions kept a subagent in the work directory's folder itself, as agent-<its id>.jsonl.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import * as v from "valibot";
import { pathsIn } from "../../platform/files.ts";
import { jsonObjectIn, linesOf } from "../../platform/lines.ts";
import { hasCode } from "../../platform/system-error.ts";
import { modelName } from "../../protocol/tokens.ts";
import { fieldsIn, type Payload, stringIn } from "../hook-event.ts";
import {
  type AgentPlace,
  isConversationId,
  type LineReader,
  lineTime,
  type Transcripts,
  type Transplant,
  type TurnStart,
  wasWrittenSince,
} from "../transcripts.ts";
import { repliesIn, repliesOfRequest, totalIn } from "./usage.ts";

/** Among the subagents: the requests that claude makes for itself, such as a compaction. */
const OWN_CALLS = "calls.jsonl.record";

const callEnd = v.object({ attachment: v.object({ came: v.object({ usage: v.object({}) }) }) });

const callEndLine = v.object({ timestamp: lineTime, uuid: v.string() });

const callLine = v.object({
  uuid: v.string(),
  parentUuid: v.nullable(v.string()),
  attachment: v.optional(v.object({ sent: v.optional(v.object({ model: modelName })) })),
});

/** A message's content is a text, or a list of blocks. */
export function blocksIn(content: unknown): Payload[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return Array.isArray(content) ? content.map(fieldsIn) : [];
}

/** Notices and summaries are `user` lines too. */
const turnLine = v.object({
  isMeta: v.optional(v.literal(false)),
  isCompactSummary: v.optional(v.literal(false)),
  timestamp: lineTime,
  isSidechain: v.optional(v.boolean()),
  promptSource: v.optional(v.string()),
  promptId: v.nullish(v.string()),
  turnPromptId: v.nullish(v.string()),
  uuid: v.optional(v.string()),
  cwd: v.optional(v.string()),
});

/** How a `user` line begins that claude writes when a person presses Escape. */
export const INTERRUPTION = "[Request interrupted by user";

/** `/branch` marks each line that it copies, and `--fork-session` each reply. */
const isCopy = ({ forkedFrom, requestSessionId, sessionId }: Record<string, unknown>): boolean =>
  Boolean(forkedFrom) || (typeof requestSessionId === "string" && requestSessionId !== sessionId);

function turnStartIn(line: Record<string, unknown>): TurnStart | undefined {
  const blocks = blocksIn(fieldsIn(line.message).content);
  if (blocks.length === 0 || blocks.some(({ type }) => type === "tool_result")) return undefined;
  const { success, output } = v.safeParse(turnLine, line, { abortEarly: true });
  if (!success) return undefined;
  const { timestamp: at, promptId, turnPromptId } = output;
  const kind = output.isSidechain || output.promptSource === "system" ? "task" : "prompt";
  if (stringIn(blocks[0]?.text)?.startsWith(INTERRUPTION)) return { kind, at };
  return {
    kind,
    at,
    turn: promptId ?? (output.isSidechain ? undefined : output.uuid),
    directory: output.cwd,
    // `--fork-session` gives the lines that it copies the ID of its own first prompt.
    isCopy: isCopy(line) || (!output.isSidechain && (turnPromptId ?? promptId) !== promptId),
  };
}

const readConversation: LineReader = (line) => {
  if (line.type === "user") return turnStartIn(line);
  if (line.type === "cost-state") return totalIn(line);
  // claude writes a synthetic reply itself, as it does for an API error.
  if (line.type !== "assistant" || fieldsIn(line.message).model === "<synthetic>") return undefined;
  return repliesIn(line, isCopy(line));
};

/** Only the first line of a call names its model, and calls interleave. Each other line names the one before it. */
function ownCallsReader(path: string): LineReader {
  const models = new Map<string | null, string | undefined>();
  let offset = 0;
  function modelOf(uuid: string): string | undefined {
    for (const { bytes, end, isEnded } of models.has(uuid) ? [] : linesOf(path, offset)) {
      const { success, output: line } = v.safeParse(callLine, bytes && jsonObjectIn(bytes));
      if (success) models.set(line.uuid, line.attachment?.sent?.model ?? models.get(line.parentUuid));
      if (isEnded) offset = end;
    }
    return models.get(uuid);
  }
  return (line) => {
    if (line.type === "user") return turnStartIn(line);
    if (!v.is(callEnd, line)) return undefined;
    const { uuid, timestamp: at } = v.parse(callEndLine, line);
    const model = v.parse(modelName, modelOf(uuid));
    return repliesOfRequest(line.attachment.came.usage, () => ({ kind: "reply", id: uuid, at, model }));
  };
}

const inEachProject = (home: string, id: string, suffix: string): string[] =>
  isConversationId(id)
    ? pathsIn(join(home, "projects"))
        .map((project) => join(project, id + suffix))
        .filter((path) => existsSync(path))
    : [];

const wasChangedSince = (path: string, time: number): boolean =>
  (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? -1) >= time;

/** With `isNewOnly`, the transcripts in a folder that has gained no file since then are not looked at. */
function subagentsIn(directory: string, since: number, isNewOnly: boolean): string[] {
  const mayHaveAny = !isNewOnly || wasChangedSince(directory, since);
  return pathsIn(directory).flatMap((path) => {
    const isWanted = path.endsWith(OWN_CALLS) || (mayHaveAny && path.endsWith(".jsonl"));
    if (isWanted) return wasWrittenSince(path, since) ? path : [];
    return /\.(jsonl?|record)$/.test(path) ? [] : subagentsIn(path, since, isNewOnly);
  });
}

export const isOldSubagent = (path: string): boolean => /[\\/]agent-[^\\/]+\.jsonl$/.test(path);

/** The conversation that a subagent in the old layout worked for. */
export function conversationOf(path: string): string | undefined {
  for (const { bytes } of linesOf(path)) {
    const id = stringIn(bytes && jsonObjectIn(bytes)?.sessionId);
    if (id !== undefined) return id;
  }
  return undefined;
}

const oldSubagentsIn = (project: string, id: string, since: number): string[] =>
  pathsIn(project).filter(
    (path) => isOldSubagent(path) && wasWrittenSince(path, since) && conversationOf(path) === id,
  );

export const subagentsBeside = (own: string, since = 0, isNewOnly = false): string[] =>
  subagentsIn(join(dirname(own), basename(own, ".jsonl"), "subagents"), since, isNewOnly);

export const claudeTranscripts: Transcripts = {
  find: (home, id) => inEachProject(home, id, ".jsonl"),
  findSubagents: (home, id, since) => [
    ...inEachProject(home, id, "/subagents").flatMap((directory) => subagentsIn(directory, since, false)),
    ...inEachProject(home, id, ".jsonl").flatMap((own) => oldSubagentsIn(dirname(own), id, since)),
  ],
  findRelated: (known, id, since) =>
    known
      .filter((path) => basename(path) === `${id}.jsonl`)
      .flatMap((own) => [
        ...subagentsBeside(own, since, true),
        ...(wasChangedSince(dirname(own), since) ? oldSubagentsIn(dirname(own), id, since) : []),
      ]),
  usageMarks: ['"usage"', '"modelUsage"'],
  reader: (path) => (path.endsWith(OWN_CALLS) ? ownCallsReader(path) : readConversation),
  transplant,
};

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

const transcriptAt = ({ home, workDir }: AgentPlace, id: string): string =>
  join(home, "projects", projectKey(workDir), `${id}.jsonl`);

function transplant(
  id: string,
  from: AgentPlace,
  to: AgentPlace,
  purpose: "resume" | "fork",
): Transplant[] | undefined {
  // claude takes the copy under the work directory's key, or else the only one in the home.
  const copies = claudeTranscripts.find(from.home, id);
  const source = copies.length === 1 ? copies[0] : transcriptAt(from, id);
  if (!source || !statSync(source, { throwIfNoEntry: false })?.size) return undefined;
  const isSameHome = from.home === to.home;
  // A fork's parent may still be writing to it.
  if (purpose === "fork" && isSameHome && copies.length === 1) return [];

  const target = transcriptAt(to, id);
  // Subagents' transcripts grow as the main one does. Tool results, which it cites by path, stay as they are.
  const sidecars = regularFilesUnder(join(dirname(source), id))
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

/** Regular files at any depth. Symlinks are not followed. */
export function regularFilesUnder(directory: string): string[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
      const path = join(directory, entry.name);
      return entry.isDirectory() ? regularFilesUnder(path) : entry.isFile() ? [path] : [];
    });
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
    throw error;
  }
}
