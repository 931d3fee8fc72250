// A journal so large that its long texts stay encoded until they are used.
import { expect, test } from "bun:test";
import { MAX_RECORD } from "../../src/protocol/limits.ts";
import { bytesOf, journalBytes, scanJournal } from "../../src/store/journal.ts";
import { RecordCodec } from "../../src/store/record.ts";
import { AT, noteEvent } from "./notes.ts";

const codec = new RecordCodec(noteEvent);
const scan = (bytes) => scanJournal(bytesOf(bytes), codec, undefined);
const encode = (text, previous) =>
  codec.encode({ at: AT, events: [{ type: "noted", number: 0, text }] }, previous);

test("a huge journal reads as it was written, and a changed text in it is found", () => {
  const records = [encode('é"\n'.repeat(1000))];
  while (records.length < 13) records.push(encode("x".repeat(3_000_000), records.at(-1)));
  const bytes = journalBytes({ records });
  const read = scan(bytes);
  expect(read.damage).toBeUndefined();
  expect(Object.getOwnPropertyDescriptor(read.records[0].events[0], "text").get).toBeDefined();
  expect(JSON.stringify(read.records.map(({ events }) => events))).toBe(
    JSON.stringify(records.map(({ events }) => events)),
  );
  bytes.write("y", bytes.length - 100);
  expect(scan(bytes).damage.message).toBe("line 13 has a changed text");
});

test("a line may take the limit, and not a byte more", () => {
  const first = encode("a");
  const room = MAX_RECORD - encode("", first).line.length;
  const damageWith = (size) =>
    scan(journalBytes({ records: [first, encode("x".repeat(size), first)] })).damage?.message;
  expect([damageWith(room), damageWith(room + 1)]).toEqual([undefined, "line 2 is too long"]);
});
