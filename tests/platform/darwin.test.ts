// macOS's decisions, over real files and a scripted libSystem. The numbers are xnu's.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { darwinCalls, darwinFilesystem } from "../../src/platform/darwin.ts";
import { createFile } from "../../src/platform/disk.ts";
import { posixDisk } from "../../src/platform/posix-disk.ts";
import { scratchDirectory } from "../support/sandbox.ts";

const [EINTR, EIO, EINVAL, ENOTTY, ENOSPC, EWOULDBLOCK, ENOTSUP, EOPNOTSUPP] = [
  4, 5, 22, 25, 28, 35, 45, 102,
];

/** Each call fails with the next errno listed for it, and succeeds once they run out. */
function mac(errors = {}) {
  const log = [];
  let errno = 0;
  const call =
    (name) =>
    (_fd, ...args) => {
      log.push([name, ...args].join(" "));
      errno = errors[name]?.shift() ?? 0;
      return errno ? -1 : 0;
    };
  const libSystem = { flock: call("flock"), fcntl: call("fcntl"), fsync: call("fsync"), errno: () => errno };
  const disk = posixDisk(darwinCalls(libSystem, () => log.push("weak")));
  const directory = scratchDirectory();
  return { log, disk, directory, write: () => createFile(disk, join(directory, "file"), Buffer.from("x")) };
}

test("files and directories get F_FULLFSYNC, again if a signal interrupts it", () => {
  const { log, disk, directory, write } = mac({ fcntl: [EINTR] });
  write();
  disk.syncDirectory(directory);
  expect(log).toEqual(["fcntl 51", "fcntl 51", "fcntl 51"]);
});

test.each([EINVAL, ENOTTY, ENOTSUP, EOPNOTSUPP])("errno %d falls back to fsync, and says so", (errno) => {
  const { log, write } = mac({ fcntl: [errno] });
  write();
  expect(log).toEqual(["fcntl 51", "fsync", "weak"]);
});

test.each([
  ["EIO", { fcntl: [EIO] }, ["fcntl 51"]],
  ["ENOSPC", { fcntl: [ENOSPC] }, ["fcntl 51"]],
  ["EIO", { fcntl: [ENOTSUP], fsync: [EIO] }, ["fcntl 51", "fsync"]],
])("%s from %j is a failure, which no weaker sync hides", (code, errors, calls) => {
  const { log, write } = mac(errors);
  expect(write).toThrow(expect.objectContaining({ code }));
  expect(log).toEqual(calls);
});

test("a lock is taken without waiting, is busy on EWOULDBLOCK, and fails on anything else", () => {
  const { log, disk, directory } = mac({ flock: [EWOULDBLOCK, ENOTSUP] });
  expect(disk.tryLock(directory, "exclusive")).toBeUndefined();
  expect(() => disk.tryLock(directory, "exclusive")).toThrow("flock failed");
  using lock = disk.tryLock(directory, "shared");
  expect(lock.isDetached()).toBe(false);
  expect(log).toEqual(["flock 6", "flock 6", "flock 5"]);
});

test.each([
  ["apfs", true, "local"],
  ["smbfs", false, "network"],
  ["macfuse", false, "fuse"],
  ["AppleVirtIOFS", false, "shared_folder"],
  ["novelfs", false, "network"],
  ["novelfs", true, "unknown"],
])("%s (MNT_LOCAL: %p) is %s", (name, isLocal, kind) => {
  function statfs(_path, out) {
    out.writeUInt32LE(isLocal ? 0x1000 : 0, 64);
    out.write(name, 72);
    return 0;
  }
  expect(darwinFilesystem({ statfs }, "/")).toEqual({ name, kind, unsafeOption: null });
});
