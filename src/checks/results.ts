// How the latest checks without a Run ended: a small file for each, so that two at once need no lock. No command or
// output is kept, and so nothing here could need redacting.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { checkedTree } from "../conversation/checks.ts";
import type { ObservedCheck } from "../engine/checks.ts";
import type { Repository } from "../engine/repository.ts";
import { type Disk, readSmallFile, replaceFile } from "../platform/disk.ts";
import { userConfigDirectory } from "../platform/user-config.ts";
import { framed, hexOf } from "../protocol/digest.ts";
import { count, time } from "../protocol/fields.ts";
import type { Check } from "../run/decide/check.ts";

const KEPT = 200;
const MAX_BYTES = 4096;

const storedResult = v.object({
  name: v.nullable(v.string()),
  /** See `invocationOf`. */
  invocation: v.string(),
  started_at: time,
  duration_ms: count,
  exit_code: v.nullable(count),
  signal: v.nullable(v.string()),
  cut_short: v.nullable(v.picklist(["timeout", "interrupt"])),
  tree_before: checkedTree,
  tree_after: checkedTree,
});

export type StoredResult = v.InferOutput<typeof storedResult>;

/** A digest of the command and of the PATH that says what its first word means. */
export const invocationOf = ({ directory, argv }: Pick<Check, "directory" | "argv">): string =>
  framed(process.env.PATH ?? "", directory, ...argv);

export class CheckResults {
  readonly #disk: Disk;
  readonly #directory: string;

  /** Those of `check` in this worktree. An agent can run that, and can write here. */
  static recorded({ disk, workspace }: Repository): CheckResults {
    return new CheckResults(disk, join(workspace.git_common_dir, "slipway"), "checks", workspace.git_dir);
  }

  /** Those of `share` in this worktree, kept where a sandboxed agent cannot write. */
  static ofShare({ disk, workspace }: Repository): CheckResults {
    return new CheckResults(disk, join(userConfigDirectory(), "slipway"), "share-checks", workspace.git_dir);
  }

  private constructor(disk: Disk, home: string, folder: string, gitDir: string) {
    this.#disk = disk;
    this.#directory = join(home, folder, hexOf(framed(gitDir)).slice(0, 16));
  }

  /** Oldest first. A file that cannot be understood is passed over, so at worst its check runs again. */
  list(): StoredResult[] {
    return this.#paths().flatMap((path) => {
      const text = readSmallFile(this.#disk, path, MAX_BYTES)?.toString();
      const { success, output } = v.safeParse(v.pipe(v.string(), v.parseJson(), storedResult), text);
      return success ? [output] : [];
    });
  }

  add(observed: ObservedCheck): void {
    const result = v.parse(storedResult, { ...observed, invocation: invocationOf(observed) });
    mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
    const path = join(this.#directory, `${Date.now()}-${crypto.randomUUID()}.json`);
    replaceFile(this.#disk, path, Buffer.from(JSON.stringify(result)));
    this.#disk.syncDirectory(this.#directory);
    for (const old of this.#paths().slice(0, -KEPT)) this.#disk.remove(old);
  }

  #paths(): string[] {
    if (this.#disk.kind(this.#directory) !== "directory") return [];
    const names = this.#disk.list(this.#directory).filter((name) => name.endsWith(".json"));
    return names.sort().map((name) => join(this.#directory, name));
  }
}
