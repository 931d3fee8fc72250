// The processes, lock, reads and syncs of one submit, with none of its logic: no parsing, verifying or deciding.
import { dlopen } from "bun:ffi";
import { appendFileSync, openSync, readFileSync, renameSync, writeFileSync, writeSync } from "node:fs";
import { locateWorktree, type WorktreeLocation } from "../../../src/git/locate.ts";
import { STATUS_ARGS } from "../../../src/git/status.ts";

const LOCK_EX = 2;
const git = (...args: string[]) => Bun.spawn(["git", "--no-optional-locks", ...args]).stdout.text();

const { commonDir } = locateWorktree(".") as WorktreeLocation;
const directory = `${commonDir}/slipway/runs/${process.argv[2]}`;
const { flock } = dlopen("libc.so.6", { flock: { args: ["i32", "i32"], returns: "i32" } }).symbols;
flock(openSync(directory, "r"), LOCK_EX);
const projection = readFileSync(`${directory}/run.json`);
const journal = readFileSync(`${directory}/journal.jsonl`);
await Promise.all([git(...STATUS_ARGS), git("ls-files", "--stage", "-z")]);
appendFileSync(`${directory}/journal.jsonl`, journal, { flush: true });
writeFileSync(`${directory}/.run.json.tmp`, projection, { flush: true });
renameSync(`${directory}/.run.json.tmp`, `${directory}/run.json`);
writeSync(1, journal);
