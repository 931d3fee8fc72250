// A file with the origin of each line beside it. A prompt stands once, above each stretch of lines that it led to.
import cliTruncate from "cli-truncate";
import { type Authorship, countByOrigin, type LineCounts, workOf } from "../../attribution/authorship.ts";
import type { Repository } from "../../engine/repository.ts";
import { clip, plural } from "../../protocol/text.ts";
import type { UnavailableJournal } from "../../query/index/lookups.ts";
import type { AttributedLine } from "../../query/origins/blame.ts";
import { sharedTurn } from "../../query/origins/shared-turns.ts";
import type { TurnHeading } from "../../query/origins/turns.ts";
import { shortenerFor } from "../../query/subject.ts";
import { thousands } from "../../reports/words.ts";
import { type Screen, textBlock, textLine } from "../screen.ts";
import { signerWords } from "./shared.ts";

const MAX_PROMPT = 200;
const MAX_AGENT = 20;

export async function printBlame(
  repository: Repository,
  lines: AttributedLine[],
  turns: TurnHeading[],
  unavailable: UnavailableJournal[],
  screen: Screen,
): Promise<string> {
  const byId = new Map(turns.map((turn) => [turn.id, turn]));
  const ids = lines.flatMap(({ authorship }) => authorship.authors.flatMap(({ turnId }) => turnId ?? []));
  const shorten = await shortenerFor(repository, screen.isTerminal ? ids : []);
  // Only from the line's own statement, since another may tell a different prompt under the same ID.
  const turnsOf = ({ authors, statement }: Authorship) =>
    authors.flatMap(({ turnId }) => {
      const stated = statement?.turns.get(turnId ?? "");
      return byId.get(turnId ?? "") ?? (stated ? sharedTurn(stated) : []);
    });
  const labels = lines.map(({ authorship }) => {
    const [turn] = authorship.origin === "agent" ? turnsOf(authorship) : [];
    if (authorship.source === "git-ai") return "agent (git-ai)";
    const label = turn ? `${textLine(clip(turn.agent, MAX_AGENT))} ${shorten(turn.id)}` : authorship.origin;
    return authorship.statement?.signer.allowed === false ? `${label}?` : label;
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
        const absent = authorship.statement ? "(prompt not shared)" : "(prompt not recorded)";
        const words = prompt === null ? absent : textLine(clip(prompt, MAX_PROMPT));
        return screen.faint(fit(`${margin} ╭ ${who}${words}`));
      }),
      `${label}  ${screen.faint(`${String(line).padStart(numberWidth)} │`)} ${textBlock(text)}`,
    ];
  });
  const signers = lines.flatMap(({ authorship: { statement } }) => (statement ? [statement.signer] : []));
  const vouched = Array.from(
    Map.groupBy(signers, signerWords),
    ([signer, { length }]) => `${plural(length, "line")} from evidence shared by ${signer}.`,
  );
  const summary = [`${originWords(countByOrigin(lines))}.`, ...vouched, ...unreadLines(unavailable)];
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
