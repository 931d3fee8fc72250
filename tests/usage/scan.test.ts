import { expect, test } from "bun:test";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { claudeTranscripts } from "../../src/agents/claude/transcripts.ts";
import { codexTranscripts } from "../../src/agents/codex/transcripts.ts";
import { scanTranscript } from "../../src/agents/scan.ts";
import { linesOf } from "../../src/platform/lines.ts";
import { forAll } from "../support/properties.ts";
import { scratchDirectory } from "../support/sandbox.ts";
import { claudeReply, claudeUser, jsonLines } from "./support.ts";

const path = join(scratchDirectory(), "transcript.jsonl");

/** Writes `pieces` one after another, with a scan after each. */
function scanGrowing(format, pieces) {
  const claimed = new Set();
  let output = 0;
  let bookmark = null;
  writeFileSync(path, "");
  for (const piece of pieces) {
    appendFileSync(path, piece);
    bookmark = scanTranscript(format, path, bookmark, {
      since: 0,
      wantsPrompts: false,
      stopsAt: () => false,
      claim: (key) => !claimed.has(key) && Boolean(claimed.add(key)),
      count(_, gain) {
        output += gain.output;
      },
    });
  }
  return { output, unreadable: bookmark.unreadable_lines };
}

test("lines of any length come back whole, with their offsets", async () => {
  const length = fc.oneof(fc.nat(50), fc.integer({ min: 65_530, max: 65_540 }), fc.nat(300_000));
  await forAll(
    [fc.array(length, { minLength: 1, maxLength: 6 })],
    (lengths) => {
      const texts = lengths.map((size, index) => String(index).repeat(size));
      const whole = texts.join("\n");
      writeFileSync(path, whole);
      const read = Array.from(linesOf(path), ({ bytes, offset, end, isEnded }) => {
        expect(whole.slice(offset, end)).toBe(bytes + (isEnded ? "\n" : ""));
        return bytes.toString();
      });
      expect(read).toEqual(texts.at(-1) === "" ? texts.slice(0, -1) : texts);
    },
    150,
  );
});

test("the total does not depend on the bytes at which the writer was caught", async () => {
  const part = fc.oneof(
    fc.array(fc.nat(1000), { minLength: 1, maxLength: 3 }),
    fc.constantFrom("user", "damage"),
  );
  await forAll(
    [fc.array(part), fc.array(fc.nat())],
    (parts, cuts) => {
      const lines = parts.flatMap((each, index) => {
        if (each === "user") return claudeUser('naïve 日本語 {"usage"}');
        if (each === "damage") return '{"type":"assistant","usage\n';
        return each.map((output) => claudeReply(`m${index}`, output));
      });
      const bytes = Buffer.from(jsonLines(lines));
      const ends = [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
      const pieces = ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
      expect(scanGrowing(claudeTranscripts, pieces)).toEqual({
        output: parts.filter(Array.isArray).reduce((sum, outputs) => sum + Math.max(...outputs), 0),
        unreadable: parts.filter((each) => each === "damage").length,
      });
    },
    150,
  );
});

test("a reply of any other shape is reported, and never counted or thrown", async () => {
  await forAll(
    [fc.jsonValue()],
    (usage) => {
      const inner = { id: "m", response_id: "m", model: "any", usage };
      for (const [format, line] of [
        [claudeTranscripts, { type: "assistant", message: inner }],
        [codexTranscripts, { type: "token_usage_record", payload: inner }],
      ]) {
        const text = jsonLines([{ timestamp: "2026-01-01T00:00:00Z", ...line }]);
        expect(scanGrowing(format, [text])).toEqual({ output: 0, unreadable: 1 });
      }
    },
    150,
  );
});
