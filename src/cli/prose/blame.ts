// A file with the origin of each line beside it. A prompt stands once, above each stretch of lines that it led to.
import cliTruncate from "cli-truncate";
import { type Authorship, countByOrigin, type LineCounts, workOf } from "../../attribution/authorship.ts";
import type { Repository } from "../../engine/repository.ts";
import { clip, plural } from "../../protocol/text.ts";
import type { UnavailableJournal } from "../../query/index/lookups.ts";
import type { AttributedLine } from "../../query/origins/blame.ts";
import type { TurnHeading } from "../../query/origins/turns.ts";
import { shortenerFor } from "../../query/subject.ts";
import { thousands } from "../../reports/words.ts";
import { type Screen, textBlock, textLine } from "../screen.ts";

const MAX_PROMPT = 200;

export async function printBlame(
  repository: Repository,
  lines: AttributedLine[],
  turns: TurnHeading[],
  unavailable: UnavailableJournal[],
  screen: Screen,
): Promise<string> {
  const byId = new Map(turns.map((turn) => [turn.id, turn]));
  const shorten = await shortenerFor(repository, screen.isTerminal ? byId.keys() : []);
  const turnsOf = ({ authors }: Authorship) => authors.flatMap(({ turnId }) => byId.get(turnId ?? "") ?? []);
  const labels = lines.map(({ authorship }) => {
    const [turn] = authorship.origin === "agent" ? turnsOf(authorship) : [];
    if (authorship.source === "git-ai") return "agent (git-ai)";
    return turn ? `${textLine(turn.agent)} ${shorten(turn.id)}` : authorship.origin;
  });
  const labelWidth = labels.reduce((widest, { length }) => Math.max(widest, length), 0);
  const numberWidth = String(lines.at(-1)?.line ?? 0).length;
  const margin = " ".repeat(labelWidth + numberWidth + 2);
  const fit = (text: string) => (screen.isTerminal ? cliTruncate(text, screen.width()) : text);
  const paints = { agent: screen.good, outside: String, ambiguous: screen.notable, unknown: screen.faint };

  const rows = lines.flatMap(({ line, text, authorship }, index) => {
    const previous = lines[index - 1]?.authorship;
    const prompts = previous && workOf(previous) === workOf(authorship) ? [] : turnsOf(authorship);
    const label = paints[authorship.origin]((labels[index] as string).padEnd(labelWidth));
    return [
      ...prompts.map(({ id, agent, prompt }) => {
        const who = authorship.origin === "ambiguous" ? `perhaps ${textLine(agent)} ${shorten(id)}: ` : "";
        const words = prompt === null ? "(prompt not recorded)" : textLine(clip(prompt, MAX_PROMPT));
        return screen.faint(fit(`${margin} ╭ ${who}${words}`));
      }),
      `${label}  ${screen.faint(`${String(line).padStart(numberWidth)} │`)} ${textBlock(text)}`,
    ];
  });
  const summary = [`${originWords(countByOrigin(lines))}.`, ...unreadLines(unavailable)];
  return [rows.join("\n"), summary.join("\n")].filter(Boolean).join("\n\n");
}

/** Such as `12 lines: 9 agent, 3 unknown`. */
export function originWords(counts: LineCounts, noun = "line"): string {
  const some = Object.entries(counts).filter(([, count]) => count > 0);
  const total = some.reduce((sum, [, count]) => sum + count, 0);
  const parts = some.map(([origin, count]) => `${thousands(count)} ${origin}`).join(", ");
  return plural(total, noun).replace(/\d+/, thousands(total)) + (parts && `: ${parts}`);
}

export const unreadLines = (unavailable: { id: string; detail: string }[]): string[] =>
  unavailable.map(({ id, detail }) => `Not searched: ${textLine(id)}. ${textLine(detail)}`);
