// Removes a secret from a Run's journal, chapters and other files, and says where it may remain.

import { basename, join } from "node:path";
import { ARRIVAL_FILE } from "../engine/arrival.ts";
import { openConversations } from "../engine/conversations.ts";
import { foldJournal } from "../engine/load.ts";
import type { Repository } from "../engine/repository.ts";
import { selectRun } from "../engine/select.ts";
import { readSmallFile } from "../platform/disk.ts";
import { MAX_CHAPTER } from "../protocol/limits.ts";
import {
  isDigestKey,
  materialReplacements,
  REMOVED_TEXT,
  type ReplacedMaterial,
} from "../protocol/removals.ts";
import { redactionEvents } from "../protocol/repair-events.ts";
import { materialDigest } from "../protocol/source/catalog.ts";
import { byteSize } from "../protocol/text.ts";
import { purgeIndex } from "../query/index/open.ts";
import { decideStop } from "../run/decide/stop.ts";
import type { EventOf, RunEvent } from "../run/events.ts";
import { replay } from "../run/evolve.ts";
import { pendingDestructiveRequest, type Run, redactionsOf } from "../run/run.ts";
import { slugFrom, slugWords } from "../run/slug.ts";
import type { KnownSecret } from "../secrets/known-secret.ts";
import { during, notKnownDurable } from "../store/failures.ts";
import { type HeldJournal, openAndScan, projectionOf } from "../store/held.ts";
import { reloadJournal, requireIntact } from "../store/journal.ts";
import { storeMaterials } from "../store/materials.ts";
import { replaceJournal } from "../store/replace.ts";
import {
  deleteFiles,
  filesHolding,
  type JournalRemovals,
  joinFirst,
  journalsHolding,
  type OutOfReach,
  placesThatApply,
  planTexts,
  redactedLines,
  sealedLinesHolding,
  type TextRules,
} from "./journal-redaction.ts";
import { type RunLocation, runLocator } from "./location.ts";

export interface RunRemovals extends JournalRemovals {
  /** As it is, or would be, afterwards. */
  run: Run;
  materials: ReplacedMaterial[];
  /** Whether the Run was stopped, because a destructive scope that it waited on or held lost a text. */
  wasStopped: boolean;
}

export interface Redaction extends RunRemovals {
  outOfReach: OutOfReach[];
  location: RunLocation;
}

export async function redactRun(
  repository: Repository,
  reference: string,
  secret: KnownSecret,
  dryRun: boolean,
): Promise<Redaction> {
  const { store } = repository;
  const id = await selectRun(repository, reference);
  const removals = await store.hold(id, dryRun ? "shared" : "exclusive", (held) =>
    removeFromRun(held, secret, dryRun, repository.now()),
  );
  if (!dryRun) await purgeIndex(repository);
  // A fork copies texts from its parent.
  const otherRuns = await journalsHolding(
    store,
    store.ids().filter((each) => each !== id),
    secret,
  );
  const conversations = openConversations(repository.disk, repository.workspace.git_common_dir);
  const inConversations = await journalsHolding(conversations, conversations.ids(), secret);
  const location = await runLocator(repository)(removals.run);
  return { ...removals, outOfReach: outOfReach(removals, otherRuns, inConversations), location };
}

export function removeFromRun(
  held: HeldJournal<RunEvent>,
  secret: KnownSecret,
  dryRun: boolean,
  at: string,
): RunRemovals {
  const { records, acknowledged, torn } = requireIntact(openAndScan(held));
  const before = foldJournal(held.id, records);
  const rules = runTextRules(secret);
  const texts = planTexts(records, secret, rules);
  const { cleaned, materials, files, toDelete } = planFiles(held, before, secret);

  const asker = before.current?.grant?.askedBy ?? before.current?.id ?? "";
  const wasStopped = pendingDestructiveRequest(before) !== undefined && rules.redactedScopes.has(asker);
  // A retry after a crash finds files that the first try has already named.
  const named = deletedFiles(before);
  const unnamed = texts.length > 0 ? files : files.filter((file) => !named.includes(file));
  const removals = texts.map(({ removal }) => removal);
  const events = [
    ...redactionEvents(removals, materials, unnamed),
    ...(wasStopped ? decideStop(before) : []),
  ];

  const lines = redactedLines(held, records, removals, { at, events });
  const run = replay(reloadJournal(lines, held.codec).records);

  // An interrupted append may hold the secret, and an interrupted redaction may not be durable yet.
  if (!dryRun && (events.length > 0 || toDelete.length > 0 || torn || acknowledged < records.length)) {
    replaceJournal(
      held,
      lines,
      () => projectionOf(run),
      () => storeMaterials(held.disk, held.paths, held.id, cleaned),
    );
    during("file_remove", notKnownDurable(held), () => deleteFiles(held, toDelete));
  }
  const deleted = [...files, ...named];
  const originals = run.amendments
    .flatMap(({ event }) => (event.type === "journal_repaired" ? (event.original ?? []) : []))
    .filter((name) => !deleted.includes(name));
  return {
    run,
    texts,
    materials,
    files,
    wasStopped,
    originals,
    sealedLines: sealedLinesHolding(records, secret),
  };
}

const deletedFiles = (run: Run): string[] => redactionsOf(run).flatMap((event) => event.deleted_files);

/** `redactedScopes` collects the IDs of the Actions whose destructive scope holds the secret. */
function runTextRules(secret: KnownSecret): TextRules<RunEvent> & { redactedScopes: Set<string> } {
  const redactedScopes = new Set<string>();
  return {
    redactedScopes,
    isTail: (event, { path, value }) =>
      event.type === "check_ran" && path[0] === "output_tail" && event.output_bytes > byteSize(String(value)),
    derivedIn(event, holders) {
      if (
        event.type === "outcome_submitted" &&
        holders.some((field) => field.includes(".destructive_request."))
      )
        redactedScopes.add(event.outcome.action_id);

      return ({ path, value }, hasEarlierRemovals) => {
        const field = path.join(".");
        const key = path.at(-1) ?? "";
        if (event.type === "run_started" && field === "slug")
          return holders.includes("slug") || (holders.length > 0 && slugGivesAway(event, secret));
        // The Go tool's contexts and summaries quote other texts, or the start and digest of one that they cut.
        if (field === "imported.context" || (event.type === "state_imported" && field === "summary"))
          return holders.includes(field) || (hasEarlierRemovals && /[0-9a-f]{64}/.test(String(value)));
        if (!isDigestKey(key)) return false;
        // The digest of a confirmation covers that of the scope.
        if (event.type === "answer_recorded" && event.confirmed && redactedScopes.has(event.action_id))
          return true;
        // Any other digest covers the texts of the object that it is in.
        return holders.some((holder) => holder.startsWith(field.slice(0, -key.length)));
      };
    },
  };
}

/** The journal does not say whether a slug was typed or made from the goal, so its words are compared. */
function slugGivesAway({ slug, goal }: EventOf<"run_started">, secret: KnownSecret): boolean {
  const stem = slug.replace(/(-fork)+$/, "");
  if (stem === slugFrom(goal) && secret.isIn(goal)) return true;
  // A slug that was made from the goal may end in the middle of the secret, like a clipped text.
  return secret.respelled(slugWords).isIn(`${slugWords(stem)}…`);
}

/** A chapter gets a cleaned copy. Any other file is no part of the record, and simply goes. */
function planFiles(held: HeldJournal<RunEvent>, run: Run, secret: KnownSecret) {
  const { disk, paths } = held;
  // The journal and its projection are rewritten. Without the arrival file, a fetched Run could pass for our own.
  const spared = [basename(paths.journal), basename(paths.projection), ARRIVAL_FILE];
  const toDelete = filesHolding(held, secret).filter((name) => !spared.includes(name));
  const replaced = materialReplacements(redactionsOf(run));
  const plan = {
    toDelete,
    cleaned: new Map<string, string>(),
    materials: [] as ReplacedMaterial[],
    files: [] as string[],
  };
  for (const name of toDelete) {
    const path = join(paths.directory, name);
    const bytes = readSmallFile(disk, path, MAX_CHAPTER);
    const material_sha256 = bytes && materialDigest(bytes);
    if (!material_sha256 || paths.material(material_sha256) !== path) {
      plan.files.push(name);
    } else if (!replaced.has(material_sha256)) {
      const copy = secret.clean(bytes.toString());
      // A secret that is written with JSON escapes cannot be cut out in place, so the whole text goes.
      const text = copy === undefined || secret.isInFile(Buffer.from(copy)) ? REMOVED_TEXT : copy;
      plan.cleaned.set(materialDigest(text), text);
      plan.materials.push({ material_sha256, cleaned_sha256: materialDigest(text) });
    }
  }
  return plan;
}

function outOfReach(
  { run, sealedLines, originals }: RunRemovals,
  otherRuns: string[],
  conversations: string[],
): OutOfReach[] {
  return placesThatApply([
    [
      "sealed_fields",
      sealedLines.length > 0,
      `It is in a path or name that is sealed for ever (line ${joinFirst(sealedLines, ", ")}). Only deleting the Run removes that: slipway prune ${run.id}`,
    ],
    [
      "other_runs",
      otherRuns.length > 0,
      `Other Runs hold it, or could not be searched: ${otherRuns.join(", ")}`,
    ],
    [
      "rest_of_store",
      conversations.length > 0,
      "Conversations hold it too, or could not be searched: slipway redact --all",
    ],
    [
      "checkpoints",
      run.checkpoints.length > 0,
      `Checkpoints hold file content, and were not searched. To drop them: git update-ref -d refs/slipway/checkpoints/${run.id}`,
    ],
    [
      "damaged_originals",
      originals.length > 0,
      `A damaged spelling of it cannot be recognised in ${originals.join(", ")}, which you may delete.`,
    ],
    [
      "digests",
      true,
      "Digests of files, Issues and chapters stay, and can confirm a guess at what those held.",
    ],
    [
      "copies",
      true,
      "Copies made elsewhere stay: in the worktree, commits, archives, remotes and agents' transcripts.",
    ],
  ]);
}
