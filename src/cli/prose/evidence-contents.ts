// All that a statement tells its readers, for the person who is about to share it. Every name and text in it is here.
import type {
  Evidence,
  EvidenceFile,
  EvidenceRun,
  EvidenceStatement,
  EvidenceTurn,
} from "../../protocol/evidence.ts";
import { commandWords, plural } from "../../protocol/text.ts";
import { tokenTotal } from "../../protocol/tokens.ts";
import { costWords, shortHash, thousands, timeWords } from "../../reports/words.ts";
import { textLine } from "../screen.ts";
import { linesByOrigin } from "./evidence-summary.ts";

export function evidenceContents({ subject, predicate }: EvidenceStatement): string {
  const { range, person, checks, other_checks, files, turns, runs, gaps, cost } = predicate;
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`)] : [];
  const lines = [
    `Tree ${shortHash(subject[0].digest.gitTree)}: ${plural(range.commits, "commit")} since ${shortHash(range.base)}`,
    ...[range.branch && `Branch ${range.branch}`, person && `Person ${person}`].filter(
      (line) => line !== null,
    ),
    ...section("Checks", [
      ...checks.map(
        ({ name, status, command }) => `${name}: ${status}${command ? ` (${commandWords(command)})` : ""}`,
      ),
      ...other_checks.map(({ name, status, basis }) => `${name}: ${status} (only ${basis})`),
    ]),
    ...section("Files, with hashes of the added lines and of three on each side", files.map(fileLine)),
    ...section(
      "Turns",
      turns.flatMap((turn) => turnLines(turn, predicate)),
    ),
    ...section(
      "Runs",
      runs.flatMap((run) => runLines(run, predicate)),
    ),
    ...section(
      "Gaps",
      gaps.map(({ reason, count }) => `${reason}: ${count}`),
    ),
    `Cost ${costWords({ cost_usd: cost.usd, cost_complete: cost.complete })}`,
    turns.some(({ prompts, reply }) => [...prompts, reply].some((each) => each?.text !== undefined))
      ? "The prompts and replies above go. No other does."
      : "Prompts and replies stay here.",
  ];
  // `textLine` would take the indentation too.
  return lines.map((line) => line.replace(/[^ ].*/s, textLine)).join("\n");
}

function fileLine(file: EvidenceFile): string {
  const counts = Object.entries(linesByOrigin([file])).filter(([, count]) => count > 0);
  const origins = counts.map(([origin, count]) => `${count} ${origin}`).join(", ");
  return `${file.old_path === null ? "" : `${file.old_path} → `}${file.path}: ${origins || file.status}`;
}

/** Its person and branch are told only where they are not those of the whole. */
function workLines(what: string, work: EvidenceTurn | EvidenceRun, { person, range }: Evidence): string[] {
  const notes = [
    ...work.usage.map(({ model, tokens }) => `${thousands(tokenTotal(tokens))} tokens of ${model}`),
    work.share < 1 && `${Math.round(work.share * 100)}% charged`,
    work.person !== person && work.person && `for ${work.person}`,
    work.branch !== range.branch && work.branch && `on ${work.branch}`,
  ].filter(Boolean);
  return [
    `${work.id.slice(0, 8)}  ${timeWords(work.started_at)}  ${what}`,
    ...(notes.length > 0 ? [`  ${notes.join(", ")}`] : []),
  ];
}

const quoted = (label: string, text: string | null | undefined): string[] =>
  text ? text.split(/\r?\n/).map((line, index) => (index === 0 ? `  ${label}: ${line}` : `    ${line}`)) : [];

const turnLines = (turn: EvidenceTurn, whole: Evidence): string[] => [
  ...workLines(turn.agent, turn, whole),
  ...turn.prompts.flatMap(({ text }) => quoted("Prompt", text)),
  ...quoted("Reply", turn.reply?.text),
];

const runLines = (run: EvidenceRun, whole: Evidence): string[] => [
  ...workLines(run.state, run, whole),
  ...run.decisions.flatMap(({ question, answer }) => [
    ...quoted("Question", question),
    ...quoted("Answer", answer),
  ]),
  ...run.open_findings.flatMap(({ location, summary }) => quoted("Open finding", `${location}: ${summary}`)),
];
