// Git's diff and three-way merge, for content that is in no repository. They run in a temporary directory, where no
// configuration, attribute or filter reaches them.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runProcess } from "../platform/process.ts";
import { scratchDirectory } from "./checkpoint/work.ts";
import type { ByteString } from "./file-names.ts";
import { GitError } from "./git.ts";

const TIMEOUT_MS = 120_000;
const STDERR_LIMIT = 64 * 1024;
/** `merge-file` exits with the number of conflicts, up to this. */
const MOST_CONFLICTS = 127;

async function gitOutsideRepository(directory: string, args: string[], highestExitCode: number) {
  const { PATH = "", SYSTEMROOT = "" } = process.env;
  const env = {
    PATH,
    SYSTEMROOT,
    HOME: directory,
    GIT_CEILING_DIRECTORIES: dirname(directory),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
  };
  const chunks: Uint8Array[] = [];
  const { exitCode, stderr } = await runProcess(["git", ...args], {
    env,
    cwd: directory,
    timeoutMs: TIMEOUT_MS,
    outputLimit: STDERR_LIMIT,
    onStdout: (chunk) => chunks.push(chunk),
  });
  // `git diff` also exits with 1 when it cannot read a file.
  if (exitCode > highestExitCode || (exitCode > 0 && /^(error|fatal):/m.test(stderr.toString())))
    throw new GitError(stderr.toString() || `git ${args[0]} exited with ${exitCode}`);
  return { exitCode, output: Buffer.concat(chunks) };
}

/** For each pair, the lines of Git's patch after its header: hunks, or a binary patch. None if the two are equal. */
export async function diffPairs(
  pairs: Iterable<[before: Uint8Array, after: Uint8Array]>,
  { binary }: { binary: boolean },
): Promise<ByteString[][]> {
  using scratch = scratchDirectory();
  const bodies: ByteString[][] = [];
  for (const side of ["a", "b"]) mkdirSync(join(scratch.path, side));
  for (const [before, after] of pairs) {
    writeFileSync(join(scratch.path, "a", String(bodies.length)), before);
    writeFileSync(join(scratch.path, "b", String(bodies.length)), after);
    bodies.push([]);
  }
  if (bodies.length === 0) return bodies;

  const args = [
    "diff",
    "--no-index",
    "--no-renames",
    "--no-prefix",
    ...(binary ? ["--binary"] : []),
    "a",
    "b",
  ];
  const { output } = await gitOutsideRepository(scratch.path, args, 1);
  let body: ByteString[] = [];
  for (const line of output.toString("latin1").split("\n").slice(0, -1)) {
    if (line.startsWith("diff --git a/")) body = bodies[Number(line.slice(line.lastIndexOf("/") + 1))] ?? [];
    else if (body.length > 0 || /^(@@ |GIT binary patch|Binary files )/.test(line)) body.push(line);
  }
  return bodies;
}

/** `current` with the change from `base` to `other`. Undefined if they conflict, as binary files always do. */
export async function mergeText(current: Buffer, base: Buffer, other: Buffer): Promise<Buffer | undefined> {
  const sides = [current, base, other];
  if (sides.some((bytes) => bytes.includes(0))) return undefined;
  const endings = sides.map(lineEndOf);
  if (endings.includes(undefined) || new Set(endings).size === 1) return mergeFile(sides);

  // An editor or a checkout converted a whole file, which would make every line conflict.
  const merged = await mergeFile(sides.map((bytes) => withLineEnd(bytes, "\n")));
  const [currentEnd = "\n", baseEnd, otherEnd = "\n"] = endings;
  return merged && withLineEnd(merged, currentEnd === baseEnd ? otherEnd : currentEnd);
}

async function mergeFile(sides: Buffer[]): Promise<Buffer | undefined> {
  using scratch = scratchDirectory();
  for (const [name, bytes] of sides.entries()) writeFileSync(join(scratch.path, String(name)), bytes);
  const args = ["merge-file", "--stdout", "0", "1", "2"];
  const { exitCode, output } = await gitOutsideRepository(scratch.path, args, MOST_CONFLICTS);
  return exitCode === 0 ? output : undefined;
}

/** Undefined unless there are lines and all end alike. */
function lineEndOf(bytes: Buffer): string | undefined {
  const text = bytes.toString("latin1");
  if (!text.includes("\n") || text.includes("\r\r\n")) return undefined;
  if (!text.includes("\r\n")) return "\n";
  return /(?<!\r)\n/.test(text) ? undefined : "\r\n";
}

const withLineEnd = (bytes: Buffer, end: string): Buffer =>
  Buffer.from(bytes.toString("latin1").replace(/\r?\n/g, end), "latin1");
