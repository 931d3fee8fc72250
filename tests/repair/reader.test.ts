import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import * as v from "valibot";
import { historyFromBytes } from "../../src/engine/scan-history.ts";
import { runEvent } from "../../src/run/events.ts";
import { textsOf } from "../../src/store/record.ts";
import { readerFor, ShapeError } from "../../src/store/texts.ts";
import { sourceFlags } from "../support/envelopes.ts";
import { Sandbox } from "../support/sandbox.ts";
import { journalPath, runMentioning } from "./runs.ts";

test("a stored event is read as valibot would read it, whichever field is taken out or changed", () => {
  const box = new Sandbox();
  const { run_id } = runMentioning(box, "a password", ...sourceFlags(box));
  const { records } = historyFromBytes(readFileSync(journalPath(box, run_id))).history;
  const read = readerFor(runEvent);
  const accepts = (event) => {
    try {
      // Each text stands in its own commitment.
      read(event, "event", ({ text }) => text);
      return true;
    } catch (error) {
      if (error instanceof ShapeError) return false;
      throw error;
    }
  };

  const disagreements = [];
  for (const record of records) {
    for (const [index, event] of record.events.entries()) {
      const texts = textsOf(record).filter((place) => place.event === index);
      const stored = texts.reduce(
        (now, { path, value }) => withAt(now, path, { $text: "", text: value }),
        event,
      );
      expect(accepts(structuredClone(stored))).toBe(true);
      for (const { path, value } of texts) expect(accepts(withAt(stored, path, value))).toBe(false);
      for (const path of pathsIn(stored)) {
        const isText = texts.some((text) => String(text.path) === String(path));
        for (const other of [undefined, null, 1, true, {}, [], [1], ...(isText ? [] : ["word"])]) {
          const [plain, sealed] = [event, stored].map((each) => withAt(each, path, other));
          if (accepts(sealed) !== v.is(runEvent, plain)) disagreements.push([event.type, path, other]);
        }
      }
    }
  }
  expect(disagreements).toEqual([]);
});

const pathsIn = (value) =>
  typeof value === "object" && value !== null && !("$text" in value)
    ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((path) => [key, ...path])])
    : [];

/** A copy as JSON would store it, so that `undefined` takes the field out. */
function withAt(object, path, value) {
  const copy = structuredClone(object);
  path.slice(0, -1).reduce((node, key) => node[key], copy)[path.at(-1)] = value;
  return JSON.parse(JSON.stringify(copy));
}
