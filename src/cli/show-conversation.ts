// `show` for a conversation or a turn.
import type { Repository } from "../engine/repository.ts";
import { CONTRACT_VERSION } from "../protocol/fields.ts";
import { reportOnConversation } from "../query/show-conversation.ts";
import { type Subject, shortenerFor } from "../query/subject.ts";
import type { ConversationBody, ConversationReport } from "../reports/conversation/report.ts";
import { conversationOutline } from "../reports/conversation/sections.ts";
import { bannerOf } from "../reports/sections/record.ts";
import type { UserPrices } from "../reports/usage/prices.ts";
import type { Reply } from "./command.ts";
import { messages } from "./messages.ts";
import { printSections } from "./prose/document.ts";
import { textLine } from "./screen.ts";
import { writePage } from "./write-page.ts";

const WITHHELD = {
  turns: null,
  gaps: null,
  checks: null,
  runs: null,
  reopen: null,
  totals: null,
  cost: null,
} satisfies Partial<Record<keyof ConversationBody | "checks", null>>;

export async function showConversation(
  repository: Repository,
  subject: Exclude<Subject, { kind: "run" }>,
  options: { prices: UserPrices; html: string | undefined },
): Promise<Reply> {
  const report = await reportOnConversation(repository, subject, options.prices);
  const { id, turnId, integrity, header, body } = report;
  const banner = bannerOf(id, integrity, "conversation");
  const page =
    options.html === undefined ? undefined : await savePage(repository, subject, options.html, report);
  return {
    json: () => ({
      contract_version: CONTRACT_VERSION,
      id,
      conversation_id: id,
      turn_id: turnId,
      ...header,
      integrity,
      ...(body ?? WITHHELD),
      html: page ?? null,
    }),
    async prose(screen) {
      const named = body && screen.isTerminal ? [...body.turns, ...body.runs] : [];
      const short = await shortenerFor(
        repository,
        named.map((each) => each.id),
      );
      const text = page
        ? `Wrote ${textLine(page)}`
        : printSections(conversationOutline(report, short), screen);
      return banner ? `${screen.bad(banner)}\n\n${text}` : text;
    },
    exitCode: body ? 0 : 3,
  };
}

async function savePage(
  repository: Repository,
  subject: Subject,
  file: string,
  report: ConversationReport,
): Promise<string> {
  const { conversationPage } = await import("../reports/html/run-page.ts");
  const { changesForPage } = await import("./page-changes.ts");
  const { id, header, body, integrity } = report;
  const changes = body && (await changesForPage(repository, subject));
  // The page is for others, to whom a path on this machine says nothing.
  const shared = {
    ...report,
    header: header && { ...header, worktree: null },
    body: body && { ...body, reopen: null },
  };
  const path = writePage(
    file,
    conversationPage(
      report,
      conversationOutline(shared, (each) => each),
      bannerOf(id, integrity, "conversation"),
      changes,
    ),
  );
  messages.warn(
    "Prompts, replies and commands can hold customers' names and unreleased plans. Read them before you share them.",
  );
  return path;
}
