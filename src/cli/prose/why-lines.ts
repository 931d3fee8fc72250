// The part of `why` that comes from conversations: one line's story, or the turns behind many lines.
import type { Repository } from "../../engine/repository.ts";
import { clip, plural, splitFirstLine } from "../../protocol/text.ts";
import type { Explanation, LineStory } from "../../query/explain.ts";
import type { Touch } from "../../query/origins/line-story.ts";
import { sharedBehind } from "../../query/origins/shared-turns.ts";
import type { TurnsReport } from "../../query/origins/turns.ts";
import { shortenerFor } from "../../query/subject.ts";
import {
  badge,
  code,
  type DocumentField,
  type DocumentSection,
  documentField,
  faint,
  type Line,
  listField,
} from "../../reports/document.ts";
import { CHECK_TONES } from "../../reports/sections/evidence.ts";
import { costWords, shortHash, thousands, timeWords } from "../../reports/words.ts";
import { type Screen, textLine } from "../screen.ts";
import { originWords } from "./blame.ts";
import { printSections } from "./document.ts";
import { sharedSections } from "./shared.ts";
import { table } from "./table.ts";

const MAX_TEXT = 1200;
const MAX_LINE = 200;
const MAX_LISTED = 8;

type Shorten = (id: string) => string;

export async function printLinesBehind(
  repository: Repository,
  explanation: Explanation,
  subject: string,
  screen: Screen,
): Promise<string> {
  const { target, lines, files, work, witnessed, story } = explanation;
  const checks = listField(
    "Checks",
    witnessed.map(({ name, status, reason }) => [
      code(name),
      badge(status, status === "witnessed" ? "good" : CHECK_TONES[status]),
      faint(reason),
    ]),
  );
  const ids = [...work.turns, ...(story?.laterTurns ?? [])].flatMap(({ id, conversation_id }) => [
    id,
    conversation_id,
  ]);
  const shared = sharedBehind(files);
  const sharedIds = shared.flatMap(({ turns }) => turns.map(({ id }) => id));
  const shorten = await shortenerFor(repository, screen.isTerminal ? [...ids, ...sharedIds] : []);
  const evidence = shared.flatMap((each) => sharedSections(each, shorten));
  if (story)
    return printSections([...storySections(story, work, checks, subject, shorten), ...evidence], screen);
  if (!lines) return "";
  const fields = [
    ...documentField("Lines", originWords(lines, target.commit ? "added line" : "line")),
    ...checks,
    ...documentField(
      "Cost",
      work.turns.length > 0 && costWords(work),
      work.turns.length > 0 && faint(`for ${plural(work.turns.length, "whole turn")}`),
    ),
  ];
  const rows = work.turns.map((turn) => [
    shorten(turn.id),
    textLine(turn.agent),
    turn.started_at.slice(0, 10),
    thousands(turn.lines.agent) + (turn.lines.ambiguous > 0 ? ` +${thousands(turn.lines.ambiguous)}?` : ""),
    startOf(turn.prompt),
  ]);
  const summary = printSections([{ title: subject, blocks: [{ kind: "fields", fields }] }], screen);
  const turns = rows.length > 0 && table(screen, ["TURN", "AGENT", "DATE", "LINES", "PROMPT"], rows);
  return [summary, turns, printSections(evidence, screen)].filter(Boolean).join("\n\n");
}

const startOf = (text: string | null): string =>
  text === null ? "(not recorded)" : textLine(clip(splitFirstLine(text.trim())[0], MAX_LINE));

function originLine({ authorship: { origin, basis, source } }: LineStory): Line {
  if (source === "git-ai") return [badge(origin, "good"), "So says git-ai's note on the commit."];
  if (source === "shared")
    return [badge(origin, origin === "agent" ? "good" : "faint"), "So says the shared evidence below."];
  switch (origin) {
    case "agent":
      return [
        badge(origin, "good"),
        basis === "command" ? "It appeared while the agent's command ran." : "The agent wrote it.",
      ];
    case "outside":
      return [badge(origin, "faint"), "It appeared while no recorded agent was at work."];
    case "ambiguous":
      return [badge(origin, "notable"), "A turn below may have written it, or someone else."];
    case "unknown":
      return [badge(origin, "faint"), "The record did not see it being written."];
  }
}

const TOUCH_WORDS: Record<Touch, string> = {
  rewrote: "rewrote or removed it",
  moved: "moved the file",
  reindented: "reindented it",
  nearby: "changed lines near it",
  file: "changed other lines",
};

/** The last few, after a count of those that are left out. */
const latest = (lines: Line[]): Line[] =>
  lines.length > MAX_LISTED
    ? [[faint(`${lines.length - MAX_LISTED} earlier`)], ...lines.slice(-MAX_LISTED)]
    : lines;

function storySections(
  story: LineStory,
  work: TurnsReport,
  checks: DocumentField[],
  subject: string,
  shorten: Shorten,
): DocumentSection[] {
  const later = story.laterTurns.map(
    ({ id, touch, prompt }): Line => [`${shorten(id)} ${TOUCH_WORDS[touch]}: ${startOf(prompt)}`],
  );
  const commands = story.commandsAfter.map(
    ({ command, exit_code }): Line => [
      exit_code === null
        ? faint("exit ?")
        : { text: `exit ${exit_code}`, tone: exit_code === 0 ? "good" : "bad" },
      code(startOf(command)),
    ],
  );
  const ofLine = [
    { label: "Line", lines: [[clip(story.text.trim(), MAX_LINE)]], isVerbatim: true },
    ...documentField("Origin", ...originLine(story)),
    ...documentField(
      "Commit",
      story.committed ? code(shortHash(story.committed.commit)) : faint("not committed"),
    ),
    ...checks,
    ...listField("Later", latest(later)),
  ];
  const turns = work.turns.map((turn): DocumentSection => {
    const fields = [
      ...documentField("Agent", turn.agent, faint(`conversation ${shorten(turn.conversation_id)}`)),
      ...documentField("When", timeWords(turn.started_at), turn.person && faint(turn.person)),
      ...documentField(
        "Prompt",
        turn.prompt === null ? faint("not recorded") : clip(turn.prompt.trim(), MAX_TEXT),
      ),
      ...documentField("Reply", turn.reply && clip(turn.reply.trim(), MAX_TEXT)),
      ...listField(
        "Then ran",
        story.authorship.origin === "agent" && commands.length === 0
          ? [[faint("no command")]]
          : latest(commands),
      ),
      ...documentField("Cost", costWords(turn), faint("for the whole turn")),
    ];
    return { title: `Turn ${shorten(turn.id)}`, blocks: [{ kind: "fields", fields }] };
  });
  return [{ title: subject, blocks: [{ kind: "fields", fields: ofLine }] }, ...turns];
}
