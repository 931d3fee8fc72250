// A second kind of journal, to test the store apart from Runs. Run as a program, it appends one note.
import * as v from "valibot";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { freeText } from "../../src/protocol/fields.ts";
import { nothingNext } from "../../src/protocol/next.ts";
import { locate, openFolder } from "../../src/store/held.ts";
import { appendRecord } from "../../src/store/tail.ts";

export const NOTES = {
  folder: "notebooks",
  files: { journal: "notes.jsonl", projection: "notebook.json" },
  idKey: "notebook_id",
  idPattern: /^[a-z]+$/,
  unknownEvents: "skip",
  noun: "notebook",
  codes: { notFound: "notebook_not_found", invalid: "notebook_invalid", busy: "notebook_busy" },
  list: nothingNext,
  inspect: () => nothingNext,
};

export const noted = v.strictObject({ type: v.literal("noted"), number: v.number(), text: freeText });
const redacted = v.strictObject({
  type: v.literal("redacted"),
  removed_texts: v.array(v.strictObject({ commitment: v.string(), cleaned: freeText })),
});
export const noteEvent = v.variant("type", [noted, redacted]);
export const AT = "2026-01-02T03:04:05.678Z";

export const counter = {
  initial: 0,
  add: (count, { events }) => count + events.length,
  parse: (stored) => (Number.isInteger(stored) ? stored : undefined),
};

export const notebook = (disk, root, event = noteEvent) =>
  locate(openFolder(disk, root, event, NOTES), "one");

/** The note's number is the count of those before it, as the summary has it. */
export const addNote = (journal, text, waitMs = 0) =>
  appendRecord(journal, { summariser: counter, waitMs }, (number) => ({
    at: AT,
    events: [{ type: "noted", number, text }],
  }));

if (import.meta.main) await addNote(notebook(nativeDisk(), process.argv[2]), process.argv[3], 60_000);
