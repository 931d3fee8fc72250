// What `blame` and `why` tell from shared evidence.
import type { Signer } from "../../attribution/authorship.ts";
import { clip, plural } from "../../protocol/text.ts";
import type { SharedBehind } from "../../query/origins/shared-turns.ts";
import {
  badge,
  code,
  type DocumentSection,
  documentField,
  faint,
  type Line,
  listField,
} from "../../reports/document.ts";
import { CHECK_TONES } from "../../reports/sections/evidence.ts";
import { dollars, shortHash, timeWords } from "../../reports/words.ts";
import { textLine } from "../screen.ts";

const MAX_TEXT = 1200;
const MAX_LISTED = 8;

/** The verdict goes first: a signer who is not allowed chose their own name, which could imitate one. */
export const signerWords = ({ name, key, allowed }: Signer): string =>
  allowed
    ? `the allowed signer ${textLine(name ?? key)}`
    : `a key that is NOT allowed, ${key}${name === null ? "" : `, in the name of ${textLine(name)}`}`;

const firstFew = (lines: Line[]): Line[] =>
  lines.length > MAX_LISTED
    ? [...lines.slice(0, MAX_LISTED), [faint(`and ${lines.length - MAX_LISTED} more`)]]
    : lines;

export function sharedSections(shared: SharedBehind, shorten: (id: string) => string): DocumentSection[] {
  const { signer, tree, created_at, range, turns, checks, runs, cost } = shared;
  const decisions = runs.flatMap((run) => run.decisions);
  const fields = [
    ...documentField("Signer", { text: signerWords(signer), tone: signer.allowed ? "good" : "bad" }),
    ...documentField(
      "Change",
      range.branch && code(range.branch),
      plural(range.commits, "commit"),
      faint(timeWords(created_at)),
    ),
    ...listField(
      "Checks",
      firstFew(checks.map(({ name, status }) => [code(name), badge(status, CHECK_TONES[status])])),
    ),
    ...listField(
      "Decided",
      firstFew(
        decisions.map(({ question, answer }) => [
          textLine(clip(question, MAX_TEXT)),
          answer && `→ ${textLine(clip(answer, MAX_TEXT))}`,
        ]),
      ),
    ),
    ...documentField(
      "Cost",
      `${cost.usd !== null && !cost.complete ? "at least " : ""}${dollars(cost.usd)}`,
      faint("for the whole change"),
    ),
    ...documentField(
      "Turns",
      turns.length > MAX_LISTED && `${turns.length}, of which the last ${MAX_LISTED} follow`,
    ),
  ];
  const section = (title: string, shown: typeof fields): DocumentSection => ({
    title,
    blocks: [{ kind: "fields", fields: shown }],
  });
  return [
    section(`Shared evidence for tree ${shortHash(tree)}`, fields),
    ...turns
      .slice(-MAX_LISTED)
      .map(({ id, agent, models, person, started_at, prompt, reply }) =>
        section(`Shared turn ${shorten(id)}`, [
          ...documentField("Agent", code(agent), faint(textLine(clip(models.join(", "), MAX_TEXT)))),
          ...documentField("When", timeWords(started_at), person && faint(textLine(person))),
          ...documentField("Prompt", prompt === null ? faint("not shared") : clip(prompt.trim(), MAX_TEXT)),
          ...documentField("Reply", reply && clip(reply.trim(), MAX_TEXT)),
        ]),
      ),
  ];
}
