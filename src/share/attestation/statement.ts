// The in-toto Statement about a Run. Pure. docs/attestations.md describes each field.

import { createSha256 } from "../../platform/sha256.ts";
import { digestOf } from "../../protocol/digest.ts";
import { type CheckRow, checkReport } from "../../reports/checks.ts";
import { decisionsOf } from "../../reports/decisions.ts";
import { isAction, timelineOf } from "../../reports/timeline.ts";
import { costOf, priceSources, subtotalsBy } from "../../reports/usage/cost.ts";
import { ledgerOf } from "../../reports/usage/ledger.ts";
import type { Prices } from "../../reports/usage/prices.ts";
import type { Tree } from "../../run/events/audit.ts";
import type { RunEvent } from "../../run/events.ts";
import type { Run } from "../../run/run.ts";
import type { Journal } from "../../store/journal.ts";
import { textsOf } from "../../store/record.ts";

export const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
export const PREDICATE_TYPE = "urn:slipway:run:v1";

/** All that a Statement is a function of. It has no time of its own, so the same facts give the same bytes. */
export interface Facts {
  run: Run;
  journal: Journal<RunEvent>;
  tree: Tree;
  rootCommits: string[] | null;
  prices: Prices;
}

export type Statement = ReturnType<typeof statementOf>;

export function statementOf({ run, journal, tree, rootCommits, prices }: Facts) {
  const commitment = commitmentsIn(journal);
  const checks = checkReport(run, tree);
  const steps = timelineOf(run, journal.records)
    .filter(isAction)
    .map(({ action_id, kind, status, result, at, ended_at }) => ({
      action_id,
      kind,
      status,
      result,
      started_at: at,
      ended_at,
      summary: commitment(action_id, "outcome.summary"),
      findings: run.steps.get(action_id)?.outcome?.review?.findings.length ?? null,
    }));
  const findings = steps.flatMap((step) => step.findings ?? []);
  return {
    _type: STATEMENT_TYPE,
    subject: [{ name: "tree", digest: { gitTree: tree.id } }] as const,
    predicateType: PREDICATE_TYPE,
    predicate: {
      repository: { root_commits: rootCommits },
      run: {
        id: run.id,
        state: run.state,
        created_at: run.createdAt,
        parent_run_id: run.parentId ?? null,
      },
      journal: { ...journal.head, sha256: journalDigest(journal.records) },
      nested_edits: tree.nested,
      request: { goal: commitment(run.id, "goal") },
      steps,
      decisions: decisionsOf(run, journal.records).map(({ kind, status, at, action_id, inherited }) => ({
        kind,
        status,
        at,
        action_id,
        inherited,
        question: commitment(action_id, "outcome.pause.question"),
        answer: commitment(action_id, inherited ? "answer.text" : "text"),
      })),
      findings: {
        total: findings.length > 0 ? findings.reduce((sum, count) => sum + count) : null,
        last_review: findings.at(-1) ?? null,
      },
      checks: checks.rows.map(checkOf),
      passes_checks: checks.passes,
      usage: usageOf(run, prices),
    },
  };
}

/** The SHA-256 of a journal's file. */
export function journalDigest(records: Journal<RunEvent>["records"]): string {
  const hasher = createSha256();
  for (const { line } of records) hasher.update(line);
  return digestOf(hasher);
}

export const checkOf = ({ name, status, required, argv, observed }: CheckRow) => ({
  name,
  command: argv,
  directory: observed?.directory ?? null,
  status,
  required,
  exit_code: observed?.exit_code ?? null,
});

function usageOf(run: Run, prices: Prices) {
  const ledger = ledgerOf(run);
  return {
    ...costOf(ledger, prices),
    models: subtotalsBy(ledger.entries, prices, ({ model, basis }) => ({ model, basis })),
    price_sources: priceSources(ledger.entries, prices),
  };
}

/** Finds a text's commitment by the Run or Action that it belongs to, and its field in the event. */
function commitmentsIn({
  records,
}: Journal<RunEvent>): (owner: string | null, field: string) => string | null {
  const found = new Map<string, string>();
  for (const record of records) {
    for (const { event, path, commitment } of textsOf(record)) {
      const owner = ownerOf(record.events[event] as RunEvent);
      if (owner) found.set(`${owner} ${path.join(".")}`, commitment);
    }
  }
  return (owner, field) => (owner && found.get(`${owner} ${field}`)) || null;
}

function ownerOf(event: RunEvent): string | undefined {
  if (event.type === "run_started") return event.run_id;
  if (event.type === "answer_recorded") return event.action_id;
  return "outcome" in event ? event.outcome.action_id : undefined;
}
