import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { historyFromGo } from "../../src/engine/scan-history.ts";
import { REDACTED } from "../../src/protocol/removals.ts";
import { matchesRedacted } from "../../src/run/decide/check.ts";
import { runEvent } from "../../src/run/events.ts";
import { KnownSecret } from "../../src/secrets/known-secret.ts";
import { bytesOf, journalBytes, scanJournal } from "../../src/store/journal.ts";
import { headOf, RecordCodec, textsOf } from "../../src/store/record.ts";
import { salvage } from "../../src/store/salvage.ts";
import { sourceFlags } from "../support/envelopes.ts";
import { asking, suggesting } from "../support/outcomes.ts";
import { forAll } from "../support/properties.ts";
import { Sandbox } from "../support/sandbox.ts";
import { GoRecorder } from "./go-journal.ts";
import { journalPath, runMentioning } from "./runs.ts";

const codec = new RecordCodec(runEvent);

/** Up to three places, each with some bytes taken out and some put in. */
const splices = (size) =>
  fc.array(
    fc.record({
      at: fc.noBias(fc.nat(size - 1)),
      removed: fc.oneof(fc.nat(2), fc.nat(2000)),
      added: fc.oneof(fc.uint8Array({ maxLength: 3 }), fc.constantFrom("\n", '"', "\\", "}", ",", "7")),
    }),
    { minLength: 1, maxLength: 3 },
  );

const spliced = (bytes, edits) =>
  edits.reduce(
    (now, { at, removed, added }) =>
      Buffer.concat([now.subarray(0, at), Buffer.from(added), now.subarray(at + removed)]),
    bytes,
  );

test("salvage invents nothing, keeps every record before the damage, and with a copy loses none", () => {
  const box = new Sandbox();
  const journal = readFileSync(journalPath(box, runMentioning(box, '"quoted\\" ]} 日本語').run_id));
  const { records } = scanJournal(bytesOf(journal), codec, undefined);
  const head = headOf(records.at(-1));

  return forAll([splices(journal.length)], (edits) => {
    const damaged = spliced(journal, edits);
    const saved = salvage(damaged, head, [], codec).records;
    const untouched = journal.subarray(0, Math.min(...edits.map(({ at }) => at)));
    expect(saved.length).toBeGreaterThanOrEqual(untouched.filter((byte) => byte === 0x0a).length);
    for (const [index, record] of saved.entries()) {
      expect([record.hash, record.hasStrayText]).toEqual([records[index].hash, false]);
      expect(textsOf(records[index])).toEqual(
        expect.arrayContaining(textsOf(record).filter((text) => !text.isRemoved)),
      );
    }
    expect(journalBytes(salvage(damaged, head, [journal], codec)).equals(journal)).toBe(true);
  });
});

test("a damaged Go journal is read, or refused by a line no earlier than the damage", () => {
  const box = new Sandbox();
  const go = new GoRecorder(box, "Export orders", ...sourceFlags(box))
    .submit(suggesting("implement"))
    .submit(asking());
  const journal = Buffer.from(go.lines.join(""));
  return forAll([splices(journal.length)], (edits) => {
    const whole = journal
      .subarray(0, Math.min(...edits.map(({ at }) => at)))
      .filter((byte) => byte === 0x0a).length;
    const { history, damage } = historyFromGo(bytesOf(spliced(journal, edits)), go.id);
    expect(damage?.line ?? Number.POSITIVE_INFINITY).toBeGreaterThan(whole);
    expect(history?.run.steps.size ?? 0).toBeGreaterThanOrEqual(Math.min(whole, 2));
  });
});

test("a cleaned text lacks the secret, and has all that was around it", () => {
  const word = (...letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 4, maxLength: 8 });
  const around = fc.array(word("x", "я", " ", "\n", "😀"), { minLength: 2, maxLength: 5 });
  return forAll([word("a", "b", '"', "\\", ".", "*", "語"), around], (secret, parts) => {
    const known = new KnownSecret(secret);
    const text = parts.join(secret);
    expect(known.isInFile(Buffer.from(JSON.stringify(text)))).toBe(true);
    expect(known.clean(text)).toBe(parts.join("[REDACTED]"));
  });
});

test("a secret that is part of the mark is not put back by it", () => {
  expect(new KnownSecret("DACT").clean("a DACT b")).toBe("a **** b");
});

test("a redacted word matches exactly the words that fill in its marks", () => {
  const piece = fc.string({ unit: fc.constantFrom("a", "b", ".", "\n"), maxLength: 3 });
  const property = fc.property(
    fc.array(piece, { minLength: 1, maxLength: 4 }),
    fc.array(piece, { maxLength: 4 }),
    (parts, pieces) => {
      const [cleaned, word] = [parts.join(REDACTED), pieces.join("")];
      const pattern = new RegExp(`^${parts.map(RegExp.escape).join(".*")}$`, "s");
      expect(matchesRedacted(cleaned, word)).toBe(pattern.test(word));
      expect(matchesRedacted(cleaned, parts.join(word))).toBe(true);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000 });
  // A backtracking matcher would never finish this one.
  expect(matchesRedacted(`${`a${REDACTED}`.repeat(40)}b`, "a".repeat(5000))).toBe(false);
});
