// What must hold on every operating system, tried on this one.
import { expect, test } from "bun:test";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createFile, readSmallFile, replaceFile } from "../../src/platform/disk.ts";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { isOwnerOnly, probeStorage } from "../../src/platform/storage-probe.ts";
import { scratchDirectory } from "../support/sandbox.ts";

const disk = nativeDisk();
const failsWith = (...codes) => expect.objectContaining({ code: expect.stringMatching(codes.join("|")) });

test("a lock keeps another process out, and dies with its holder", async () => {
  const directory = scratchDirectory();
  await using holder = Bun.spawn([process.execPath, join(import.meta.dirname, "lock-holder.ts"), directory], {
    stdin: "pipe",
  });
  expect(Buffer.from((await holder.stdout.getReader().read()).value).toString()).toStartWith("held");
  expect(disk.tryLock(directory, "shared")).toBeUndefined();

  holder.kill("SIGKILL");
  await holder.exited;
  using lock = disk.tryLock(directory, "exclusive");
  expect(lock.isDetached()).toBe(false);
  expect(disk.tryLock(directory, "exclusive")).toBeUndefined();

  disk.rename(directory, `${directory}-moved`);
  disk.ensureDirectory(directory);
  expect(lock.isDetached()).toBe(true);
});

test("files are private, are replaced whole, and may have long paths", () => {
  let directory = scratchDirectory();
  for (const letter of "abc") {
    directory = join(directory, letter.repeat(100));
    disk.ensureDirectory(directory);
  }
  const file = join(directory, "café");
  createFile(disk, file, Buffer.from("old"));
  expect(() => disk.open(file, "create")).toThrow(failsWith("EEXIST"));
  replaceFile(disk, file, Buffer.from("new"));
  disk.syncDirectory(directory);
  expect([disk.list(directory), readSmallFile(disk, file, 9).toString()]).toEqual([["café"], "new"]);
  expect([directory, file].map(isOwnerOnly)).toEqual([true, true]);
});

test("a link in place of a directory is not followed", () => {
  const link = join(scratchDirectory(), "link");
  symlinkSync(scratchDirectory(), link, "junction");
  expect(disk.kind(link)).toBe("other");
  expect(() => disk.ensureDirectory(link)).toThrow(failsWith("ENOTDIR"));
  expect(() => disk.tryLock(link, "shared")).toThrow(failsWith("ENOTDIR", "ELOOP"));
  expect(() => disk.open(link, "read")).toThrow(failsWith("ELOOP"));
});

test("the probe tries the nearest directory that exists, and creates nothing", () => {
  const directory = scratchDirectory();
  createFile(disk, join(directory, "file"), Buffer.from("x"));
  const isWindows = process.platform === "win32";
  expect(probeStorage(join(directory, "slipway", "runs"))).toMatchObject({
    filesystem: { name: expect.stringMatching(/^[a-z]/i) },
    lock: { result: "ok" },
    fileSync: { result: "ok" },
    directorySync: { result: isWindows ? "untried" : "ok" },
    promise: isWindows ? "file_fsync_only" : "full",
  });
  expect(readdirSync(directory)).toEqual(["file"]);
});
