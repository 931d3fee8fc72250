// Takes a secret out of everything in a Run's directory that can lose it.
import { basename, join } from "node:path";
import { ARRIVAL_FILE } from "../engine/arrival.ts";
import { foldJournal } from "../engine/load.ts";
import type { Repository } from "../engine/repository.ts";
import { readSmallFile } from "../platform/disk.ts";
import { MAX_CHAPTER, MAX_RECORD } from "../protocol/limits.ts";
import { materialReplacements, REMOVED_TEXT, type ReplacedMaterial } from "../protocol/removals.ts";
import { materialDigest } from "../protocol/source/catalog.ts";
import { redactionEvents } from "../run/decide/redact.ts";
import { decideStop } from "../run/decide/stop.ts";
import type { RunEvent } from "../run/events.ts";
import { replay } from "../run/evolve.ts";
import { pendingDestructiveRequest, type Run, redactionsOf } from "../run/run.ts";
import { type KnownSecret, MAX_SECRET } from "../secrets/known-secret.ts";
import { filesUnder } from "../store/directory.ts";
import { during, notKnownDurable } from "../store/failures.ts";
import { type HeldJournal, projectionOf, scanRun } from "../store/held.ts";
import { reloadJournal, requireIntact } from "../store/journal.ts";
import { type Frame, splitLine } from "../store/line.ts";
import { storeMaterials } from "../store/materials.ts";
import { withoutTexts } from "../store/record.ts";
import { encodeAll, replaceJournal } from "../store/replace.ts";
import { type DoomedText, planTexts } from "./journal-redaction.ts";

export interface Redaction {
  /** As it is, or would be, afterwards. */
  run: Run;
  texts: DoomedText[];
  materials: ReplacedMaterial[];
  /** Deleted whole. By their paths in the Run's directory. */
  files: string[];
  /** Whether it was stopped, because a destructive scope that it waited on or held lost a text. */
  wasStopped: boolean;
  /** The lines whose sealed part holds the secret, as in a path. Nothing can change those. */
  sealedLines: number[];
}

export function redactRun(
  repository: Repository,
  id: string,
  secret: KnownSecret,
  dryRun: boolean,
): Promise<Redaction> {
  return repository.store.hold(id, dryRun ? "shared" : "exclusive", (held) => {
    const { records, acknowledged, torn } = requireIntact(scanRun(held));
    const before = foldJournal(id, records);
    const { texts, scopes } = planTexts(records, secret);
    const { cleaned, materials, files, doomed } = planFiles(held, before, secret);

    const asker = before.current?.grant?.askedBy ?? before.current?.id ?? "";
    const wasStopped = pendingDestructiveRequest(before) !== undefined && scopes.has(asker);
    // A retry after a crash finds files that the first try has already named.
    const named = redactionsOf(before).flatMap((event) => event.deleted_files);
    const unnamed = texts.length > 0 ? files : files.filter((file) => !named.includes(file));
    const removals = texts.map(({ removal }) => removal);
    const events = [
      ...redactionEvents(removals, materials, unnamed),
      ...(wasStopped ? decideStop(before) : []),
    ];

    const gone = new Set(removals.map(({ commitment }) => commitment));
    const added = events.length > 0 ? [{ at: repository.now(), events }] : [];
    const lines = [
      ...records.map((record) => withoutTexts(record, gone)),
      ...encodeAll(held, added, records.at(-1)),
    ];
    const journal = reloadJournal(lines, held.codec);
    const run = replay(journal.records);

    // An interrupted append may hold the secret, and an interrupted redaction may not be durable yet.
    if (!dryRun && (events.length > 0 || doomed.length > 0 || torn || acknowledged < records.length)) {
      replaceJournal(
        held,
        lines,
        () => projectionOf(run),
        () => storeMaterials(held.disk, held.paths, id, cleaned),
      );
      during("file_remove", notKnownDurable(held), () => deleteFiles(held, doomed));
    }
    const sealedLines = records.filter(({ line }) => secret.isInFile(Buffer.from(frameOf(line).sealed)));
    return {
      run,
      texts,
      materials,
      files,
      wasStopped,
      sealedLines: sealedLines.map(({ sequence }) => sequence),
    };
  });
}

const frameOf = (line: Buffer) => splitLine(line) as Frame;

/** A chapter gets a cleaned copy. Any other file is no part of the record, and simply goes. */
function planFiles(held: HeldJournal<RunEvent>, run: Run, secret: KnownSecret) {
  const { disk, paths } = held;
  // Two are rewritten, and without the third a fetched Run could pass for our own.
  const spared = [basename(paths.journal), basename(paths.projection), ARRIVAL_FILE];
  const doomed = filesHolding(held, secret).filter((name) => !spared.includes(name));
  const replaced = materialReplacements(redactionsOf(run));
  const plan = {
    doomed,
    cleaned: new Map<string, string>(),
    materials: [] as ReplacedMaterial[],
    files: [] as string[],
  };
  for (const name of doomed) {
    const path = join(paths.directory, name);
    const bytes = readSmallFile(disk, path, MAX_CHAPTER);
    const material_sha256 = bytes && materialDigest(bytes);
    if (!material_sha256 || paths.material(material_sha256) !== path) {
      plan.files.push(name);
    } else if (!replaced.has(material_sha256)) {
      const copy = secret.clean(bytes.toString());
      // What only unescaping reveals cannot be cut out in place.
      const text = copy === undefined || secret.isInFile(Buffer.from(copy)) ? REMOVED_TEXT : copy;
      plan.cleaned.set(materialDigest(text), text);
      plan.materials.push({ material_sha256, cleaned_sha256: materialDigest(text) });
    }
  }
  return plan;
}

/** Room for the longest secret with every character escaped. */
const OVERLAP = 6 * MAX_SECRET;

export function filesHolding({ disk, paths }: HeldJournal<RunEvent>, secret: KnownSecret): string[] {
  return filesUnder(disk, paths.directory).filter((name) => {
    using file = disk.open(join(paths.directory, name), "read");
    for (let offset = 0, size = file.size(); offset < size; offset += MAX_RECORD) {
      if (secret.isInFile(file.read(offset, Math.min(MAX_RECORD + OVERLAP, size - offset)))) return true;
    }
    return false;
  });
}

function deleteFiles({ disk, paths }: HeldJournal<RunEvent>, names: string[]): void {
  for (const name of names) disk.remove(join(paths.directory, name));
  if (disk.kind(paths.materials) === "directory") disk.syncDirectory(paths.materials);
  disk.syncDirectory(paths.directory);
}

/** The other Runs in the store that hold the secret, such as forks. One that cannot be searched may. */
export async function otherRunsHolding(
  { store }: Repository,
  id: string,
  secret: KnownSecret,
): Promise<string[]> {
  const others = store.ids().filter((each) => each !== id);
  const holds = await Promise.all(
    others.map((other) =>
      store.hold(other, "shared", (held) => filesHolding(held, secret).length > 0).catch(() => true),
    ),
  );
  return others.filter((_, index) => holds[index]);
}
