// The summary of a change's evidence for a pull request, in Markdown. What deserves attention comes first.
import {
  type Evidence,
  type EvidenceFile,
  type EvidenceStatement,
  FINGERPRINT_DIGITS,
} from "../../protocol/evidence.ts";
import { commandWords, plural } from "../../protocol/text.ts";
import { type AttentionItem, attentionOf, CHECK_PROBLEMS, SAFEGUARD_WORDS } from "../../reports/attention.ts";
import { costWords, shortHash, thousands } from "../../reports/words.ts";
import { bulletList, codeSpan } from "./markdown.ts";

export const EVIDENCE_MARKER = "<!-- slipway summary of this change -->";

/** Of one kind, so that an ordinary summary fits on a screen and any fits in a comment. */
const MAX_NAMED = 8;

const ORIGINS = { agent: "Agent", ambiguous: "Ambiguous", outside: "Outside an agent", unknown: "Unknown" };

export function evidenceSummary({ subject, predicate }: EvidenceStatement): string {
  const { range, files, checks, runs } = predicate;
  const passed = checks.filter(({ status }) => status === "passed");
  const decisions = runs.flatMap((run) => run.decisions);
  const counts = linesByOrigin(files);
  const blocks = [
    EVIDENCE_MARKER,
    "### Needs attention",
    bulletList(attentionLines(attentionOf(predicate)), "Nothing that slipway looks for."),
    checks.length === 0 && "No check is required, so none was run.",
    passed.length > 0 &&
      `Passed on this tree: ${some(passed, ({ name, command }) => `${codeSpan(name)} (${codeSpan(commandWords(command ?? []))})`)}.`,
    `### Lines added, in ${plural(files.length, "changed file")}`,
    [Object.values(ORIGINS), Object.keys(ORIGINS).map(() => "--:"), Object.values(counts).map(thousands)]
      .map((cells) => `| ${cells.join(" | ")} |`)
      .join("\n"),
    workSentence(predicate),
    decisions.length > 0 && "### Decisions",
    bulletList(
      decisions.map(({ status, question, answer }) =>
        answer
          ? `${codeSpan(question)} → ${codeSpan(answer)}${status === "answered" ? "" : ` (${codeSpan(status)})`}`
          : `${codeSpan(question)} (${codeSpan(status)})`,
      ),
    ),
    "### Cost",
    costSentences(predicate),
    `<sub>slipway, on tree ${shortHash(subject[0].digest.gitTree)}: ${plural(range.commits, "commit")} since ${shortHash(range.base)}. This text is not signed; \`slipway verify --base\` checks the evidence.</sub>`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

export function linesByOrigin(files: EvidenceFile[]): Record<keyof typeof ORIGINS, number> {
  const counts = { agent: 0, ambiguous: 0, outside: 0, unknown: 0 };
  for (const { added } of files)
    for (const { origin, fingerprints } of added) counts[origin] += fingerprints.length / FINGERPRINT_DIGITS;
  return counts;
}

function some<Item>(items: Item[], describe: (item: Item) => string): string {
  const more = items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : "";
  return items.slice(0, MAX_NAMED).map(describe).join(", ") + more;
}

function attentionLines(items: AttentionItem[]): string[] {
  const pathSpan = (path: string) => codeSpan(path, 160);
  const safeguards = items.filter((item) => item.kind === "safeguard_changed");
  const unchecked = items.filter((item) => item.kind === "file_unchecked");
  return [
    ...items
      .filter((item) => item.kind === "check_not_passed")
      .map(({ name, status }) => `**The required check ${codeSpan(name)} ${CHECK_PROBLEMS[status]}.**`),
    ...Object.entries(SAFEGUARD_WORDS).flatMap(([role, words]) => {
      // A deletion must not be among those that a long list leaves out.
      const changed = safeguards
        .filter((item) => item.role === role)
        .sort((a, b) => Number(b.status === "deleted") - Number(a.status === "deleted"));
      const named = some(
        changed,
        ({ path, status }) => pathSpan(path) + (status === "modified" ? "" : ` (${status})`),
      );
      return changed.length > 0 ? `An agent changed ${words}: ${named}` : [];
    }),
    ...(unchecked.length > 0
      ? [`No check ran after an agent wrote ${some(unchecked, ({ path }) => pathSpan(path))}`]
      : []),
    ...items
      .filter((item) => item.kind === "finding_open")
      .map(({ location, summary }) => `Open finding at ${codeSpan(location)}: ${codeSpan(summary)}`),
  ];
}

function workSentence({ turns, runs }: Evidence): string {
  const distinct = (texts: (string | null)[]) =>
    some([...new Set(texts.filter((text) => text !== null))], (text) => codeSpan(text, 100));
  const work = [...turns, ...runs];
  if (work.length === 0) return "No recorded conversation or Run is behind this change.";
  const conversations = new Set(turns.map(({ conversation_id }) => conversation_id)).size;
  const sources = [
    turns.length > 0 &&
      `${plural(turns.length, "turn")} in ${plural(conversations, "conversation")} with ${distinct(turns.map(({ agent }) => agent))}`,
    runs.length > 0 && plural(runs.length, "Run"),
  ];
  const models = distinct(work.flatMap(({ usage }) => usage.map(({ model }) => model)));
  const people = distinct(work.map(({ person }) => person));
  return `From ${sources.filter(Boolean).join(", and ")}${models && `, on ${models}`}${people && `, for ${people}`}.`;
}

function costSentences({ cost, gaps, turns, runs }: Evidence): string {
  const split = [...turns, ...runs].filter(({ share }) => share < 1).length;
  return [
    cost.usd === null
      ? "Unknown."
      : `${costWords({ cost_usd: cost.usd, cost_complete: cost.complete })}, which is an estimate and not a bill.`,
    cost.usd !== null &&
      split > 0 &&
      `Charged in part, having also served other work: ${split} of the turns and Runs.`,
    cost.unpriced_models.length > 0 &&
      `No price is known for ${some(cost.unpriced_models, (model) => codeSpan(model, 100))}.`,
    gaps.length > 0 &&
      `Gaps in the record: ${some(gaps, ({ reason, count }) => `${codeSpan(reason, 100)} × ${count}`)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
