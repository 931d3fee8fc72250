// Three clones append, redact and take from each other in any order.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { redactionEvents } from "../../src/protocol/repair-events.ts";
import { runEvent } from "../../src/run/events.ts";
import { holdsRedactedText, merge, relate } from "../../src/share/merge.ts";
import { bytesOf, journalBytes, requireIntact, scanJournal } from "../../src/store/journal.ts";
import { RecordCodec, textsOf, withoutTexts } from "../../src/store/record.ts";
import { forAll } from "../support/properties.ts";

const codec = new RecordCodec(runEvent);
const seal = (records) => (events) => [
  codec.encode({ at: "2026-01-02T03:04:05.678Z", events }, records.at(-1)),
];
const load = (records) =>
  requireIntact(scanJournal(bytesOf(journalBytes({ records })), codec, undefined)).records;
const append = (records, reason) => [...records, ...seal(records)([{ type: "git_unobserved", reason }])];
const take = (ours, theirs) => load(merge(ours, theirs, seal(ours)) ?? ours);

const hashes = (records) => records.map(({ hash }) => hash);
const startsWith = (whole, start) => hashes(start).every((hash, index) => whole[index]?.hash === hash);
const originals = (records) => records.flatMap(textsOf).filter(({ path }) => path[0] === "reason");
const commitments = (records, removed) =>
  originals(records)
    .filter(({ isRemoved }) => isRemoved === removed)
    .map(({ commitment }) => commitment);

function redact(records, choice) {
  const held = commitments(records, false);
  if (held.length === 0) return records;
  const commitment = held[choice % held.length];
  const stripped = records.map((record) => withoutTexts(record, new Set([commitment])));
  return load([...stripped, ...seal(records)(redactionEvents([{ commitment, cleaned: "cleaned" }], [], []))]);
}

const clone = fc.nat(2);
const moves = fc.array(
  fc.tuple(fc.constantFrom("append", "redact", "take", "take"), clone, clone, fc.nat()),
  { maxLength: 25, size: "max" },
);

test("taking from another journal loses no record, brings back no text, and misses no redaction", async () => {
  const seen = new Set();
  await forAll(
    [moves],
    (all) => {
      const journals = Array(3).fill(append([], "first"));
      for (const [move, index, other, choice] of all) {
        const [ours, theirs] = [journals[index], journals[other]];
        if (move !== "take") {
          journals[index] = move === "append" ? append(ours, `text ${choice}`) : redact(ours, choice);
          continue;
        }
        const [isBehind, isAhead] = [startsWith(theirs, ours), startsWith(ours, theirs)];
        const relation = isBehind ? (isAhead ? "same" : "behind") : isAhead ? "ahead" : "diverged";
        expect(relate(ours, theirs)).toBe(relation);

        const merged = take(ours, theirs);
        const gone = [...commitments(ours, true), ...commitments(theirs, true)];
        const kept = commitments(isBehind ? theirs : ours, false).filter((each) => !gone.includes(each));
        expect(startsWith(merged, ours)).toBe(true);
        expect(commitments(merged, false)).toEqual(kept);
        expect(originals(merged).every(({ isRemoved, value }) => isRemoved === (value === "cleaned"))).toBe(
          true,
        );
        expect(holdsRedactedText(merged)).toBe(false);
        if (isBehind) expect(journalBytes({ records: merged })).toEqual(journalBytes({ records: theirs }));
        expect(merge(merged, theirs, seal(merged))).toBeUndefined();
        seen.add(`${relation} ${merged.length > ours.length}`);
        journals[index] = merged;
      }
    },
    100,
  );
  expect([...seen].sort()).toEqual([
    "ahead false",
    "behind true",
    "diverged false",
    "diverged true",
    "same false",
  ]);
});
