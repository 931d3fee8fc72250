// Runs a command once for each way in which one of its system calls can kill it or fail it.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { BINARY, scratchDirectory } from "./sandbox.ts";
import { testGiven, testWith } from "./tools.ts";

const CALLS = {
  write: ["write", "pwrite64", "writev"],
  sync: ["fsync", "fdatasync"],
  rename: ["rename", "renameat", "renameat2", "link", "linkat"],
  truncate: ["ftruncate"],
  mkdir: ["mkdir", "mkdirat"],
  remove: ["unlink", "unlinkat", "rmdir"],
};

/** What strace does to a call, and the kinds of call to which that can happen. */
const FAULTS = {
  KILL: { effect: "signal=KILL", kinds: Object.keys(CALLS) },
  EIO: { effect: "error=EIO", kinds: ["sync", "rename", "truncate"] },
  ENOSPC: { effect: "error=ENOSPC", kinds: ["write", "mkdir"] },
};

const succeeds = (argv) => Boolean(Bun.which(argv[0])) && Bun.spawnSync(argv).success;

export const faultTest = Bun.which("strace")
  ? testGiven(succeeds(["strace", "-o", "/dev/null", "true"]), "leave to trace a process")
  : testWith("strace");

/**
 * Runs slipway with `args` once for each fault at each of its calls, every time from the state that
 * `box` is in now, and calls `check(result, fault)` on what is left. `fault` has `name` (KILL, EIO or
 * ENOSPC), `kind` (a key of CALLS) and `path` ("stdout" for the reply). A kill lands before its call.
 *
 * Options are those of `Sandbox.exec`, `faults` (a list of names) and `only` (a test on `fault`).
 * Resolves to the faults that it injected, and rejects if there was none or if one missed its call.
 */
export async function sweep(box, args, check, options = {}) {
  const { faults = Object.keys(FAULTS), only = () => true, ...runOptions } = options;
  const restore = savepoint(box.base);
  const rehearsal = await traced(box, args, runOptions);
  if (rehearsal.result.code !== 0) throw new Error(`It fails with no fault: ${rehearsal.result.stderr}`);

  const plan = faults
    .flatMap((name) => rehearsal.calls.map((call) => ({ name, ...call })))
    .filter((fault) => fault.path && FAULTS[fault.name].kinds.includes(fault.kind) && only(fault));
  if (plan.length === 0) throw new Error(`slipway ${args.join(" ")} makes no call to inject a fault into`);

  for (const fault of plan) {
    const label = `${fault.name} at ${fault.call} number ${fault.nth} (${fault.path})`;
    restore();
    const inject = `${fault.call}:${FAULTS[fault.name].effect}:when=${fault.nth}`;
    const { result, calls } = await traced(box, args, { ...runOptions, inject });
    const hit = calls.find(({ call, nth }) => call === fault.call && nth === fault.nth);
    const didFire = fault.name === "KILL" ? result.signal === "SIGKILL" : hit?.injected;
    if (!hit?.path || !didFire) throw new Error(`${label} missed: ${JSON.stringify(hit)} ${result.stderr}`);
    try {
      await check(result, { ...fault, path: hit.path });
    } catch (error) {
      console.error(`After ${label}, with exit code ${result.code}: ${result.stderr}`);
      throw error;
    }
  }
  return plan;
}

/**
 * The result of a command and the calls by which it changed files, in order. `inject` is strace's.
 * Only slipway's main thread is traced, so no fault lands in Git. It is always the executable:
 * Deno's own caches would shift the count of calls from one run to the next.
 */
export async function traced(box, args, { inject, ...options } = {}) {
  const log = join(scratchDirectory(), "trace");
  // `?` lets strace pass over a call that this architecture lacks.
  const names = Object.values(CALLS).flatMap((calls) => calls.map((call) => `?${call}`));
  const via = ["strace", "-qq", "-y", "-s0", "-o", log, "-e", `trace=${names}`];
  if (inject) via.push("-e", `inject=${inject}`);
  const result = await box.spawn(args, { ...options, via, program: [BINARY] }).done;
  return { result, calls: parseTrace(readFileSync(log, "utf8"), box.base) };
}

function parseTrace(trace, base) {
  const counts = {};
  return [...trace.matchAll(/^(\w+)\((.*)$/gm)].map(([, call, rest]) => {
    counts[call] = (counts[call] ?? 0) + 1;
    // The last path is the one that changes. Calls outside the sandbox are the runtime's own.
    const paths = [...rest.matchAll(/[<"](\/[^>"]*)/g)].map(([, path]) => path);
    return {
      call,
      nth: counts[call],
      kind: Object.keys(CALLS).find((kind) => CALLS[kind].includes(call)),
      path: rest.startsWith("1<") ? "stdout" : paths.findLast((path) => path.startsWith(base)),
      injected: rest.endsWith("(INJECTED)"),
    };
  });
}

/** Copies a directory, and returns a function that puts it back as it was. */
export function savepoint(directory) {
  const saved = join(scratchDirectory(), "saved");
  copy(directory, saved);
  return () => {
    rmSync(directory, { recursive: true, force: true });
    copy(saved, directory);
  };
}

function copy(from, to) {
  if (!succeeds(["cp", "-a", from, to])) throw new Error(`Cannot copy ${from} to ${to}`);
}

const PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"];

export const fullDiskTest = testGiven(
  succeeds([...PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", scratchDirectory()]),
  "a private mount namespace",
);

const ON_SMALL_DISK = `set -e
directory=$1 spare=$2 free=$3; shift 3
cp -a "$directory/." "$spare"
mount -t tmpfs -o size=$(($(du -sk "$spare" | cut -f1) + 1024))k tmpfs "$directory"
cp -a "$spare/." "$directory"
head -c "$free" /dev/zero >"$directory/.reserve"
cat /dev/zero >"$directory/.filler" 2>/dev/null || true
rm "$directory/.reserve"
code=0; "$@" || code=$?
rm "$directory/.filler"
find "$spare" -mindepth 1 -delete; cp -a "$directory/." "$spare"
umount "$directory"
find "$directory" -mindepth 1 -delete; cp -a "$spare/." "$directory"
exit $code`;

/**
 * Runs slipway with `directory` (the store, which must exist) on a real file system that has `free`
 * bytes left, in whole pages. What it wrote there is kept, on a disk that has room again.
 */
export function onFullDisk(
  box,
  args,
  { free = 0, directory = join(box.root, ".git/slipway"), ...options } = {},
) {
  const spare = scratchDirectory();
  const via = [...PRIVATE_MOUNTS, "sh", "-c", ON_SMALL_DISK, "sh", directory, spare, String(free)];
  return box.slipway(args, { ...options, via });
}
