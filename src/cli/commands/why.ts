import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import { findRunsBehind, type Why, type WhyRow } from "../../query/why.ts";
import {
  badge,
  code,
  type DocumentSection,
  documentField,
  faint,
  type Line,
  listField,
} from "../../reports/document.ts";
import { CHECK_TONES, commandBeside } from "../../reports/sections/evidence.ts";
import { STATE_TONES } from "../../reports/sections/record.ts";
import { costWords, shortHash, timeWords } from "../../reports/words.ts";
import { defineCommand } from "../command.ts";
import { directoryOf } from "../input/paths.ts";
import { PRICES_FLAG, readUserPrices } from "../input/prices.ts";
import { messages } from "../messages.ts";
import { printSections } from "../prose/document.ts";
import { type Screen, textLine } from "../screen.ts";

export default defineCommand({
  description: "Find the Runs behind a commit or a file, with their goals, decisions, checks and cost",
  examples: ["why HEAD", "why src/export/csv.ts"],
  args: {
    target: {
      type: "positional",
      required: true,
      description: "A commit, or the path of a file or a directory",
      completes: "path",
    },
    prices: PRICES_FLAG,
  },
  async run(args, context) {
    const userPrices = readUserPrices(args.prices);
    const repository = await context.repository();
    const why = await findRunsBehind(repository, args.target, directoryOf(context), userPrices);
    const { target, runs, unavailable } = why;
    if (why.lacksParent)
      messages.warn("This shallow clone lacks the commit's parent, so only its tree can be matched.");
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, target, runs, unavailable }),
      prose: (screen) => printWhy(why, screen),
    };
  },
});

const MAX_PATHS = 8;

function printWhy({ target, runs, unavailable, searched }: Why, screen: Screen): string {
  const subject = target.commit ? `commit ${shortHash(target.commit)}` : textLine(target.path ?? "");
  const found =
    runs.length > 0
      ? printSections(
          runs.map((row) => sectionOf(row, target.commit !== null, screen)),
          screen,
        )
      : `No Run is known to be behind ${subject} (${searched} searched). slipway fetch brings those that others pushed.`;
  const unread = unavailable.map(({ id, detail }) => `Not searched: ${textLine(id)}. ${textLine(detail)}`);
  return [found, unread.join("\n")].filter(Boolean).join("\n\n");
}

function matchWords({ match, changed_tree }: WhyRow, isCommit: boolean): string {
  switch (match) {
    case "tree":
      return `The Run ended with this commit's tree${changed_tree ? "" : ", but changed nothing itself"}.`;
    case "patch":
      return "The commit makes the Run's change, on another base.";
    case "content":
      return `The Run left these as they are ${isCommit ? "in the commit" : "today"}.`;
    case "path":
      return "The Run changed these, but they are not as it left them.";
    case "declared":
      return "The agent said that it writes these. Git showed no change.";
  }
}

function sectionOf(row: WhyRow, isCommit: boolean, screen: Screen): DocumentSection {
  const { run_id, slug, state, created_at, match, paths, goal, decisions, checks, cost } = row;
  const files = paths.slice(0, MAX_PATHS).map((path): Line => [code(path)]);
  if (paths.length > MAX_PATHS) files.push([faint(`and ${plural(paths.length - MAX_PATHS, "other")}`)]);
  const checkLines = checks.map(({ name, status, argv, observed }): Line => {
    const command = commandBeside(name, argv, observed?.directory);
    return [code(name), badge(status, CHECK_TONES[status]), command && code(command, "faint")];
  });
  if (checks.length === 0) checkLines.push([faint("none")]);
  else if (isCommit && match !== "tree" && state === "ended")
    checkLines.push([{ text: "These are about the Run's own tree, not this commit's.", tone: "notable" }]);
  const fields = [
    ...documentField(
      "Match",
      badge(match, match === "tree" || match === "patch" ? "good" : "notable"),
      matchWords(row, isCommit),
    ),
    ...listField("Files", files),
    ...documentField("State", badge(state, STATE_TONES[state]), faint(`started ${timeWords(created_at)}`)),
    ...documentField("Goal", goal.trim()),
    ...listField(
      "Decided",
      decisions.map(({ status, question, answer }) => [
        textLine(question),
        status !== "answered" && badge(status, "faint"),
        answer && `→ ${textLine(answer)}`,
      ]),
    ),
    ...listField("Checks", checkLines),
    ...documentField("Cost", costWords(cost)),
  ];
  return {
    title: `Run ${textLine(screen.id(run_id))}  ${textLine(slug)}`,
    blocks: [{ kind: "fields", fields }],
  };
}
