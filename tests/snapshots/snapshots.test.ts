import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { MAX_SNAPSHOT_BYTES, Snapshots } from "../../src/snapshots/snapshots.ts";
import { scratchDirectory } from "../support/sandbox.ts";

const digest = (text) => Bun.SHA256.hash(text, "hex");

function open(blocks = 1000) {
  const directory = scratchDirectory();
  const snapshots = new Snapshots(nativeDisk(), directory, blocks * 4096);
  const put = (text) => {
    const result = snapshots.put(Buffer.from(text));
    snapshots.trim();
    return result;
  };
  const texts = () =>
    snapshots
      .list()
      .map(({ sha256 }) => snapshots.read(sha256).toString())
      .sort();
  return { snapshots, put, texts, path: (...names) => join(directory, "slipway/snapshots", ...names) };
}

test("bytes come back as they were, compressed and for their owner only", () => {
  const { snapshots, put, path } = open();
  for (const text of ["", "line\r\n".repeat(10_000)]) {
    expect(put(text)).toBe("stored");
    expect(snapshots.read(digest(text)).toString()).toBe(text);
    expect(statSync(path("objects", digest(text))).size).toBeLessThan(2000);
    expect(statSync(path("objects", digest(text))).mode & 0o777).toBe(0o600);
  }
  expect(statSync(path()).mode & 0o777).toBe(0o700);
  expect(snapshots.put(Buffer.alloc(MAX_SNAPSHOT_BYTES))).toBe("stored");
  expect(snapshots.put(Buffer.alloc(MAX_SNAPSHOT_BYTES + 1))).toBe("too_large");
});

test("a damaged snapshot is never returned, and a durable write mends it", () => {
  const { snapshots, put, path } = open();
  put("true");
  for (const damage of ["", "junk", Bun.gzipSync("false")]) {
    writeFileSync(path("objects", digest("true")), damage);
    expect(snapshots.read(digest("true"))).toBeUndefined();
    snapshots.putDurably(Buffer.from("true"));
    expect(snapshots.read(digest("true")).toString()).toBe("true");
  }
});

test("a digest cannot name another file, and a symlinked store is refused", () => {
  const { snapshots, put, path } = open();
  put("x");
  snapshots.remove("../queue");
  snapshots.ban("../queue");
  expect(snapshots.has("../queue/incoming")).toBe(false);
  expect(readdirSync(path("queue"))).toEqual(["incoming"]);
  const other = scratchDirectory();
  mkdirSync(join(other, "slipway"));
  symlinkSync(path(), join(other, "slipway/snapshots"));
  expect(() => new Snapshots(nativeDisk(), other)).toThrow("symlink");
});

test("banned bytes are deleted, with any half-written copy, and never stored again", () => {
  const { snapshots, put, texts, path } = open();
  put("secret");
  writeFileSync(path("drafts", "left"), "secret");
  snapshots.ban(digest("secret"));
  expect([put("secret"), texts(), readdirSync(path("drafts"))]).toEqual(["banned", [], []]);
});

test("the oldest go first, and one that is used again counts as new", async () => {
  const { put, texts } = open(3);
  for (const text of ["a", "b", "c"]) put(text);
  await Bun.sleep(3);
  for (const text of ["a", "d"]) put(text);
  expect(texts()).toEqual(["a", "c", "d"]);
});

test("the cap holds over many segments, even if the totals are lost", () => {
  const { put, texts, path } = open(300);
  const all = Array.from({ length: 1000 }, (_, n) => String(1000 + n));
  for (const text of all) {
    if (text === "1290") rmSync(path("queue", "totals"));
    put(text);
  }
  expect(texts()).toEqual(all.slice(-300));
  expect(readdirSync(path("queue")).length).toBeLessThan(7);
});
