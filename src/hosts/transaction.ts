// Changes a set of files together or not at all. Everything that needs disk space is written first,
// beside its target, so that both the change and its undoing are only renames and removals.
import {
  appendFileSync,
  chmodSync,
  constants,
  existsSync,
  fchmodSync,
  fsyncSync,
  mkdirSync,
  rmdirSync,
  unlinkSync,
} from "node:fs";
import { join } from "node:path";
import { basename, dirname } from "node:path/posix";
import type { Disk } from "../platform/disk.ts";
import { ancestorsOf, openDescriptor } from "../platform/files.ts";
import { hasCode, messageOf } from "../platform/system-error.ts";
import { type PathState, readPath } from "./worktree-files.ts";

const { O_WRONLY, O_CREAT, O_EXCL } = constants;

interface Content {
  bytes: Buffer;
  mode: number;
}

export interface FileEdit {
  path: string;
  /** What the plan saw: nothing, or a file. */
  before: PathState;
  /** Undefined removes the file. */
  after: Content | undefined;
}

export interface TransactionResult {
  outcome: "committed" | "rolled_back" | "ambiguous";
  /** The first is what stopped the change, or its cleanup. */
  errors: string[];
  leftovers: string[];
}

// Fixed names, so that the next transaction finds what a killed one left.
const beside = (path: string, suffix: string) => `${dirname(path)}/.${basename(path)}.slipway-${suffix}`;
const draftOf = (path: string) => beside(path, "new");
const backupOf = (path: string) => beside(path, "old");
const scratchOf = (path: string) => [draftOf(path), backupOf(path)];

/** Whether a killed transaction left a draft or a backup beside any of these paths. */
export const hasLeftovers = (root: string, managed: string[]): boolean =>
  managed.flatMap(scratchOf).some((path) => readPath(root, path).kind === "file");

/** For one use, by a caller that keeps other transactions out. */
export class Transaction {
  readonly #disk: Pick<Disk, "rename">;
  readonly #root: string;
  readonly #createdDirectories: string[] = [];
  readonly #errors: string[] = [];

  constructor(disk: Pick<Disk, "rename">, root: string) {
    this.#disk = disk;
    this.#root = root;
  }

  /** `managed` is every path that a killed transaction may have been changing, those of `steps` included. */
  run(steps: FileEdit[], managed: string[]): TransactionResult {
    const scratch = managed.flatMap(scratchOf);
    const applied: FileEdit[] = [];
    const isCommitted = this.#attempt(() => {
      for (const path of scratch) this.#discard(path);
      for (const step of steps) this.#stage(step);
      for (const step of steps) {
        this.#apply(step);
        applied.push(step);
      }
    });

    const stuck = isCommitted
      ? []
      : applied.toReversed().filter((step) => !this.#attempt(() => this.#undo(step)));
    const needed = stuck.map(({ path }) => backupOf(path));
    for (const path of scratch) if (!needed.includes(path)) this.#attempt(() => this.#discard(path));
    if (!isCommitted) this.#removeCreatedDirectories();

    const strays = stuck.filter(({ before }) => before.kind === "missing").map(({ path }) => path);
    return {
      outcome: isCommitted ? "committed" : stuck.length === 0 ? "rolled_back" : "ambiguous",
      errors: this.#errors,
      leftovers: [...scratch, ...strays].filter((path) => this.#readPath(path).kind === "file"),
    };
  }

  #stage({ path, before, after }: FileEdit): void {
    this.#expect(path, before.kind === "file" ? before : undefined);
    for (const directory of ancestorsOf(path)) {
      // `#expect` has vetted every link on the way.
      if (existsSync(this.#full(directory))) continue;
      mkdirSync(this.#full(directory));
      this.#createdDirectories.push(directory);
      chmodSync(this.#full(directory), 0o755);
    }
    if (before.kind === "file") this.#create(backupOf(path), before);
    if (after) this.#create(draftOf(path), after);
  }

  #apply({ path, before, after }: FileEdit): void {
    this.#expect(path, before.kind === "file" ? before : undefined);
    if (after) this.#disk.rename(this.#full(draftOf(path)), this.#full(path));
    else unlinkSync(this.#full(path));
  }

  #undo({ path, before, after }: FileEdit): void {
    this.#expect(path, after);
    if (before.kind === "file") this.#disk.rename(this.#full(backupOf(path)), this.#full(path));
    else unlinkSync(this.#full(path));
  }

  /** An editor takes no lock of ours, so this comes right before each change. */
  #expect(path: string, content: Content | undefined): void {
    const found = this.#readPath(path);
    if (found.kind === "blocked") throw new Error(found.reason);
    const isSame = content
      ? found.kind === "file" && found.bytes.equals(content.bytes)
      : found.kind === "missing";
    if (!isSame) throw new Error(`${path} was changed by something else meanwhile`);
  }

  #create(path: string, { bytes, mode }: Content): void {
    using file = openDescriptor(this.#full(path), O_WRONLY | O_CREAT | O_EXCL, mode);
    appendFileSync(file.fd, bytes);
    fchmodSync(file.fd, mode);
    // Otherwise a power cut could leave an empty file, which would pass for the user's edit.
    fsyncSync(file.fd);
  }

  #discard(path: string): void {
    if (this.#readPath(path).kind === "file") unlinkSync(this.#full(path));
  }

  /** An empty `.claude` left behind would make its host count as detected. */
  #removeCreatedDirectories(): void {
    for (const directory of this.#createdDirectories.toReversed()) {
      this.#attempt(() => {
        try {
          rmdirSync(this.#full(directory));
        } catch (error) {
          if (!hasCode(error, "ENOTEMPTY")) throw error;
        }
      });
    }
  }

  #attempt(work: () => void): boolean {
    try {
      work();
      return true;
    } catch (error) {
      this.#errors.push(messageOf(error));
      return false;
    }
  }

  #readPath(path: string): PathState {
    return readPath(this.#root, path);
  }

  #full(path: string): string {
    return join(this.#root, path);
  }
}
