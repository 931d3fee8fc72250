// A journal so large that its long texts stay encoded until they are used.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { MAX_RECORD } from "../../src/protocol/limits.ts";
import { bytesOf, bytesOfPieces, journalBytes, scanJournal } from "../../src/store/journal.ts";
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

test("beside another copy, a scan shares its records and finds all that it would find alone", () => {
  const chain = (texts, start = []) =>
    texts.reduce((records, text) => records.concat(encode(text, records.at(-1))), start);
  const known = chain(["a", "b", "c"]);
  const lines = [...known, ...chain(["x", "y", "z"]), ...chain(["d"], known), ...chain(["e"], [known[0]])];
  const beside = (bytes) => scanJournal(bytesOf(bytes), codec, undefined, { known });
  const longer = beside(journalBytes({ records: chain(["d"], known) })).records;
  expect(longer.map((record, index) => record === known[index])).toEqual([true, true, true, false]);
  // The second line is known, but follows another first line.
  expect(beside(journalBytes({ records: [lines[3], known[1]] })).damage.line).toBe(2);

  const picks = fc.array(fc.constantFrom(...lines), { maxLength: 3 });
  fc.assert(
    fc.property(fc.nat(3), picks, fc.option(fc.nat()), (shared, rest, flipped) => {
      const bytes = journalBytes({ records: [...known.slice(0, shared), ...rest] });
      if (flipped !== null && bytes.length > 0) bytes[flipped % bytes.length] ^= 1;
      expect(beside(bytes)).toEqual(scan(bytes));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("pieces read as the file that they would make", () => {
  const pieces = fc.array(fc.uint8Array().map((bytes) => Buffer.from(bytes)));
  fc.assert(
    fc.property(pieces, fc.nat(60), fc.nat(60), (parts, offset, length) => {
      const [file, whole] = [bytesOfPieces(parts), Buffer.concat(parts)];
      expect(file.size()).toBe(whole.length);
      expect(file.read(offset, length)).toEqual(whole.subarray(offset, offset + length));
    }),
    { seed: 1 },
  );
});
