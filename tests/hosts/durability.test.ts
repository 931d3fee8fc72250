// The verdict on every kind of storage, most of which cannot be mounted where the tests run.
import { expect, test } from "bun:test";
import { checkDurability } from "../../src/doctor/store.ts";

const OK = { result: "ok" };
const ATTEMPTS = [OK, { result: "failed", reason: "EIO" }, { result: "untried", reason: "no way" }];
const LOCAL = { name: "examplefs", kind: "local", unsafeOption: null };
const SOUND = { filesystem: LOCAL, lock: OK, fileSync: OK, directorySync: OK, promise: "full" };

const CHOICES = {
  filesystem: [
    null,
    LOCAL,
    { ...LOCAL, unsafeOption: "nobarrier" },
    ...["memory", "network", "fuse", "shared_folder", "unknown"].map((kind) => ({ ...LOCAL, kind })),
  ],
  lock: ATTEMPTS,
  fileSync: ATTEMPTS,
  directorySync: ATTEMPTS,
  promise: ["full", "file_fsync_only", "drive_cache"],
};

const everyStorage = Object.entries(CHOICES).reduce(
  (storages, [key, values]) =>
    storages.flatMap((storage) => values.map((value) => ({ ...storage, [key]: value }))),
  [{}],
);
const storagesWhere = (isWanted) => everyStorage.filter((storage) => isWanted(checkDurability(storage)));

test("only a local disk on which everything was tried and worked is fully durable", () => {
  expect(storagesWhere(({ code }) => code === "runstore_durability_full")).toEqual([SOUND]);
  expect(storagesWhere(({ status }) => status === "ok")).toEqual([SOUND]);
  expect(storagesWhere(({ durability }) => durability?.directory_sync)).toEqual([SOUND]);
});

test("the weaker level is only for a local disk whose system syncs files alone", () => {
  const windows = { ...SOUND, promise: "file_fsync_only", directorySync: ATTEMPTS[2] };
  expect(checkDurability(windows)).toMatchObject({
    code: "runstore_durability_limited",
    durability: { level: "file_fsync_only", file_sync: true, limitation: "directory_fsync_unsupported" },
  });
  expect(storagesWhere(({ durability }) => durability?.level === "file_fsync_only")).toEqual([
    { ...windows, directorySync: OK },
    windows,
  ]);
});

test("every verdict names the filesystem and, where a Run is possible, what a power cut could lose", () => {
  for (const storage of everyStorage) {
    const { detail } = checkDurability(storage);
    expect(detail).toContain(storage.filesystem?.name ?? "could not be identified");
    if (storage.lock === OK) expect(detail).toContain("power cut");
  }
});
