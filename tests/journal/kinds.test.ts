// The store with a kind of journal that is not a Run: appending at the tail, and reading from a cursor.
import { expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import * as v from "valibot";
import { readSmallFile, replaceFile } from "../../src/platform/disk.ts";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { freeText, freeTextList } from "../../src/protocol/fields.ts";
import { runEvent } from "../../src/run/events.ts";
import { readFrom } from "../../src/store/cursor.ts";
import { countSkipped, RecordCodec, textsOf, withoutTexts } from "../../src/store/record.ts";
import { replaceJournal } from "../../src/store/replace.ts";
import { Store } from "../../src/store/store.ts";
import { appendRecord } from "../../src/store/tail.ts";
import { readerFor } from "../../src/store/texts.ts";
import { MemoryDisk } from "../simulation/memory-disk.ts";
import { scratchDirectory } from "../support/sandbox.ts";
import { AT, addNote, counter, NOTES, notebook, noted, noteEvent } from "./notes.ts";

function open(disk = new MemoryDisk(() => 0.5, "/git"), root = "/git") {
  const journal = notebook(disk, root);
  const store = new Store(disk, root, noteEvent, NOTES);
  return {
    disk,
    journal,
    store,
    add: async (...texts) => {
      for (const text of texts) await addNote(journal, text);
    },
    get: (file) => readSmallFile(disk, journal.paths[file], Number.POSITIVE_INFINITY),
    put: (file, bytes) => replaceFile(disk, journal.paths[file], Buffer.from(bytes)),
    notes: async () => {
      const events = (await store.read("one")).records.flatMap((record) => record.events);
      expect(events.map(({ number }) => number)).toEqual([...events.keys()]);
      return events.map(({ text }) => text);
    },
    stream: (cursor) =>
      store.hold("one", "shared", (held) =>
        readFrom(held, cursor, ({ isReplaced, records }) => ({ isReplaced, read: [...records] })),
      ),
  };
}

const codeOf = (promise) => promise.catch((error) => error.code);
const textsIn = ({ read }) => read.map(({ record }) => record.events[0].text);

test("a kind has its own files, IDs and errors", async () => {
  const { disk, store, journal, add, get } = open();
  await add("a", "b");
  expect(disk.list("/git/slipway/notebooks/one").sort()).toEqual(["notebook.json", "notes.jsonl"]);
  expect(JSON.parse(get("projection"))).toMatchObject({ notebook_id: "one", sequence: 2, summary: 2 });
  expect(store.ids()).toEqual(["one"]);
  await expect(store.read("two")).rejects.toThrow("There is no notebook two");
  expect(await codeOf(store.read("../notebooks/one"))).toBe("notebook_not_found");
  using _ = disk.tryLock(journal.paths.directory, "shared");
  expect(await codeOf(add("c"))).toBe("notebook_busy");
});

test("an append that is cut or zeroed at any byte is dropped, unless it was acknowledged", async () => {
  const { add, get, put, notes, stream } = open();
  await add("a", "b");
  const [kept, before] = [get("journal").length, get("projection")];
  await add("torn é");
  const [whole, after] = [get("journal"), get("projection")];
  for (let cut = kept; cut < whole.length; cut++) {
    for (const bytes of [whole.subarray(0, cut), Buffer.from(whole).fill(0, cut, cut + 1)]) {
      put("journal", bytes);
      put("projection", after);
      expect([await codeOf(add("c")), await codeOf(stream())]).toEqual([
        "notebook_invalid",
        "notebook_invalid",
      ]);
      expect(get("journal").equals(bytes)).toBe(true);
      put("projection", before);
      expect(textsIn(await stream())).toEqual(["a", "b"]);
      await add("c");
      expect(await notes()).toEqual(["a", "b", "c"]);
    }
  }
});

test("a change to any byte of the last line is refused", async () => {
  const { add, get, put } = open();
  await add("a");
  const start = get("journal").length;
  await add("b");
  const whole = get("journal");
  for (let at = start; at < whole.length; at++) {
    put("journal", Buffer.from(whole).fill(whole[at] ^ 1, at, at + 1));
    expect(await codeOf(add("c"))).toBe("notebook_invalid");
  }
});

test("a stale or garbage projection changes no summary", async () => {
  const { add, get, put, notes } = open();
  await add("a", "b");
  const stale = get("projection").toString();
  for (const projection of [stale, stale, "", "null", stale.replace('"summary":2', '"summary":"x"')]) {
    await add("x".repeat(20_000));
    put("projection", projection);
  }
  await add("last");
  expect(await notes()).toHaveLength(8);
});

test("no fault or power cut loses an acknowledged note, and the summary always follows", async () => {
  const fault = fc.record({ at: fc.nat(16), code: fc.constantFrom("KILL", "EIO", "ENOSPC") });
  const step = fc.record({
    fault: fc.option(fault, { nil: undefined }),
    cut: fc.boolean(),
    size: fc.nat(1500),
  });
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 10 }),
    fc.integer({ min: 1, max: 1e9 }),
    async (steps, seed) => {
      let state = seed;
      const random = () => {
        state = (state * 48271) % 2147483647;
        return state / 2147483647;
      };
      const { disk, add, notes } = open(new MemoryDisk(random, "/git"));
      const acknowledged = [];
      for (const [index, { fault, cut, size }] of steps.entries()) {
        const text = `${index} ${"x".repeat(size)}`;
        disk.boot(fault);
        await add(text).then(
          () => acknowledged.push(text),
          () => expect(disk.hasFaulted).toBe(true),
        );
        if (cut) disk.losePower();
      }
      disk.boot();
      await add("last");
      disk.losePower();
      expect((await notes()).filter((text) => acknowledged.includes(text))).toEqual(acknowledged);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("an append reads as little at 20,000 records as at 100", async () => {
  const bytesRead = async (count) => {
    const disk = { ...nativeDisk() };
    const { journal, add, put } = open(disk, scratchDirectory());
    await add("a");
    const records = [];
    for (let number = 0; number < count; number++)
      records.push(
        journal.codec.encode({ at: AT, events: [{ type: "noted", number, text: "a" }] }, records.at(-1)),
      );
    put("journal", Buffer.concat(records.map(({ line }) => line)));
    await add("b");
    let total = 0;
    const openFile = disk.open.bind(disk);
    disk.open = (path, purpose) => {
      const file = openFile(path, purpose);
      const read = (offset, length) => {
        if (path === journal.paths.journal) total += length;
        return file.read(offset, length);
      };
      return { ...file, read };
    };
    await add("c");
    return total;
  };
  expect([await bytesRead(100), await bytesRead(20_000)]).toEqual([16 * 1024, 16 * 1024]);
});

test("sixteen processes that race to create a journal each append once", async () => {
  const root = mkdtempSync(join(tmpdir(), "slipway-notes-"));
  try {
    const names = [..."abcdefghijklmnop"];
    const program = join(import.meta.dirname, "notes.ts");
    const codes = await Promise.all(
      names.map((name) => Bun.spawn([process.execPath, program, root, name]).exited),
    );
    expect(codes).toEqual(names.map(() => 0));
    expect((await open(nativeDisk(), root).notes()).sort()).toEqual(names);
  } finally {
    rmSync(root, { recursive: true });
  }
});

test("reading on from any cursor gives exactly the rest", async () => {
  const property = fc.asyncProperty(
    fc.array(fc.string({ unit: "binary" }), { minLength: 1 }),
    async (texts) => {
      const { add, stream } = open();
      await add(...texts);
      for (const [index, { cursor }] of (await stream()).read.entries()) {
        const rest = await stream(cursor);
        expect([rest.isReplaced, textsIn(rest)]).toEqual([false, texts.slice(index + 1)]);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a cursor notices a redaction, and the stream then has the cleaned copy", async () => {
  const { store, add, stream, get } = open();
  await add("a", "my secret", "c");
  const { cursor } = (await stream()).read.at(-1);
  const { records, head } = await store.read("one");
  const [{ commitment }] = textsOf(records[1]);
  await store.hold("one", "exclusive", (held) => {
    const events = [{ type: "redacted", removed_texts: [{ commitment, cleaned: "my" }] }];
    const kept = records.map((record) => withoutTexts(record, new Set([commitment])));
    replaceJournal(held, [...kept, held.codec.encode({ at: AT, events }, head)], () => ({}));
  });
  await add("d");
  const again = await stream(cursor);
  expect([again.isReplaced, textsIn(again)]).toEqual([true, ["a", "my", "c", undefined, "d"]]);
  expect(again.read.at(-1).cursor.offset).toBe(get("journal").length);
  expect(JSON.parse(get("projection")).summary).toBe(5);
});

test("an unknown type of event is verified, skipped and counted, or else refused", async () => {
  const { disk, store, add, get, put, notes } = open();
  const drawn = v.strictObject({ type: v.literal("drawn"), labels: freeTextList });
  const events = [
    { type: "drawn", labels: ["secret"] },
    { type: "noted", number: 0, text: "a" },
  ];
  const newer = notebook(disk, "/git", v.variant("type", [noted, drawn]));
  await appendRecord(newer, { summariser: counter, waitMs: 0 }, () => ({ at: AT, events }));
  await add("b");
  expect(await notes()).toEqual(["a", "b"]);
  const { records } = await store.read("one");
  expect(countSkipped(records)).toBe(1);
  expect(textsOf(records[0])).toMatchObject([
    { event: -1, value: ["secret"] },
    { event: 0, value: "a" },
  ]);
  const strict = new Store(disk, "/git", noteEvent, { ...NOTES, unknownEvents: "refuse" });
  await expect(strict.read("one")).rejects.toThrow("newer slipway");
  put("journal", get("journal").toString().replace("secret", "forged"));
  await expect(store.read("one")).rejects.toThrow("line 1 has a changed text");
});

test("a schema in which a text could hide is refused, and a piped text is still found", () => {
  const encode = (field, value) =>
    new RecordCodec(v.variant("type", [v.object({ type: v.literal("x"), field })])).encode(
      { at: AT, events: [{ type: "x", field: value }] },
      undefined,
    );
  for (const [field, value] of [
    [v.record(v.string(), freeText), { key: "secret" }],
    [v.tuple([freeText]), ["secret"]],
    [v.union([freeText, v.number()]), "secret"],
    [v.lazy(() => freeText), "secret"],
    [v.pipe(v.string(), freeText), "secret"],
    [v.unknown(), "secret"],
  ])
    expect(() => encode(field, value)).toThrow("Texts cannot be found");
  expect(textsOf(encode(v.pipe(freeText, v.nonEmpty()), "secret"))).toMatchObject([{ value: "secret" }]);
  for (const option of runEvent.options) expect(() => readerFor(option)).not.toThrow();
});
