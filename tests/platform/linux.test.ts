import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { findMount } from "../../src/platform/linux.ts";
import { BINARY, PROJECT, Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";

const MOUNTINFO = `2 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw,errors=remount-ro
21 2 0:40 / /mnt/a\\040-\\040b rw - fuse.sshfs host:/ rw,user_id=0
22 2 0:41 / /mnt/c rw shared:4 master:2 - 9p C:\\134 rw,aname=drvfs
23 2 0:42 / /build rw - overlay overlay rw,lowerdir=/l,upperdir=/volatile,fsync=volatile
24 2 0:43 / /home rw - nfs4 server:/home rw,vers=4.2
25 2 0:44 / /run rw - tmpfs  rw,size=1m
26 2 0:45 / /new rw - novelfs none rw
`;

test.each([
  ["2", "ext4", "local", null],
  ["21", "fuse.sshfs", "fuse", null],
  ["22", "9p", "shared_folder", null],
  ["23", "overlay", "local", "fsync=volatile"],
  ["24", "nfs4", "network", null],
  ["25", "tmpfs", "memory", null],
  ["26", "novelfs", "unknown", null],
])("mount %s is %s, which is %s", (id, name, kind, unsafeOption) => {
  expect(findMount(MOUNTINFO, id)).toEqual({ name, kind, unsafeOption });
});

testWith("strace")("where the filesystem has no locks, a mutation is refused and names the cause", () => {
  const box = new Sandbox({ program: [BINARY] });
  const id = box.start().run_id;
  const via = ["strace", "-o", "/dev/null", "-e", "inject=flock:error=ENOLCK"];
  expect(box.slipway(["stop", id], { via }).error).toMatchObject({
    code: "mutation_not_committed",
    message: expect.stringContaining("ENOLCK"),
  });
  expect(box.status(id).state).toBe("active");
});

testWith("deno")("without FFI nothing is written, and both the refusal and doctor give the cause", () => {
  const box = new Sandbox();
  const program = ["deno", "run", "-A", "--deny-ffi", "--no-lock", join(PROJECT, "src/main.ts")];
  const refusal = (...args) => box.slipway(args, { program }).error;
  const noFfi = { exit_code: 3, message: expect.stringContaining("FFI did not load") };
  expect(refusal("run", "--", "A goal")).toMatchObject(noFfi);
  expect(existsSync(join(box.root, ".git/slipway"))).toBe(false);

  const id = box.start().run_id;
  const journal = readFileSync(box.runPath(id, "journal.jsonl"));
  expect(refusal("stop", id)).toMatchObject(noFfi);
  expect(readFileSync(box.runPath(id, "journal.jsonl"))).toEqual(journal);
  expect(box.slipway(["doctor", "--json"], { program }).json.checks).toContainEqual(
    expect.objectContaining({ code: "runstore_lock_failed", detail: noFfi.message }),
  );
});
