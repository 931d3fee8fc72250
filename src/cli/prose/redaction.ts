// What a redaction did, and what it could not.

import { plural } from "../../protocol/text.ts";
import type { TextAddress } from "../../recovery/journal-redaction.ts";
import type { RunLocation } from "../../recovery/location.ts";
import type { Redaction } from "../../recovery/redact.ts";
import { redactionsOf } from "../../run/run.ts";
import type { Context } from "../command.ts";
import { type Screen, textLine } from "../screen.ts";
import { fieldLines } from "./fields.ts";
import { onwardLines } from "./next.ts";

export const WARNINGS = [
  "This is no secure erase: the disk and its backups may still hold the old bytes.",
  "If the secret is a credential, rotate it.",
];

export interface Unreached {
  place: "sealed_fields" | "other_runs" | "checkpoints" | "damaged_originals" | "digests" | "copies";
  detail: string;
}

export const isFound = ({ texts, materials, files, sealedLines }: Redaction): boolean =>
  texts.length + materials.length + files.length + sealedLines.length > 0;

export function outOfReach({ run, sealedLines, files }: Redaction, otherRuns: string[]): Unreached[] {
  const deleted = [...files, ...redactionsOf(run).flatMap((event) => event.deleted_files)];
  const originals = run.amendments
    .flatMap(({ event }) => (event.type === "journal_repaired" ? (event.original ?? []) : []))
    .filter((name) => !deleted.includes(name));
  const places: [Unreached["place"], applies: boolean, detail: string][] = [
    [
      "sealed_fields",
      sealedLines.length > 0,
      `It is in a path or name that is sealed for ever (line ${some(sealedLines, ", ")}). Only deleting the Run removes that: slipway prune ${run.id}`,
    ],
    [
      "other_runs",
      otherRuns.length > 0,
      `Other Runs hold it, or could not be searched: ${otherRuns.join(", ")}`,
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
  ];
  return places.flatMap(([place, applies, detail]) => (applies ? [{ place, detail }] : []));
}

const MAX_SHOWN = 12;

function some(items: (string | number)[], separator: string): string {
  const more = items.length - MAX_SHOWN;
  return [...items.slice(0, MAX_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])].join(separator);
}

export const listAddresses = (addresses: TextAddress[]): string =>
  some(
    addresses.map(({ line, event, field }) => `line ${line}: ${event} ${field}`),
    "\n",
  );

export function describeRedaction(
  redaction: Redaction,
  unreached: Unreached[],
  dryRun: boolean,
  screen: Screen,
  context: Context,
  place: RunLocation,
): string {
  const { run, texts, materials, files, wasStopped } = redaction;
  const name = `Run ${screen.id(run.id)} (${textLine(run.slug)})`;
  const addresses = (derived: boolean) =>
    listAddresses(texts.filter(({ isDerived }) => isDerived === derived).map(({ address }) => address));
  let headline = dryRun
    ? `Would remove the secret from ${name}. Nothing was changed.`
    : `Removed the secret from ${name}.`;
  if (texts.length + materials.length + files.length === 0)
    headline = `No text or file of ${name} holds the secret, exactly as it was given.`;
  return [
    headline,
    ...fieldLines(screen, [
      ["Texts", addresses(false)],
      ["Derived", addresses(true)],
      [
        "Chapters",
        materials.length > 0 ? `${plural(materials.length, "chapter")}, replaced by a cleaned copy` : null,
      ],
      ["Files", some(files, "\n")],
      [
        "Stopped",
        wasStopped ? "Its destructive scope held the secret, so it has to be asked for again." : null,
      ],
    ]),
    "",
    screen.strong("Out of reach"),
    ...unreached.map(({ detail }) => `- ${textLine(detail)}`),
    "",
    ...WARNINGS.map(screen.notable),
    ...(wasStopped && !dryRun ? onwardLines(run, place, context) : []),
  ].join("\n");
}
