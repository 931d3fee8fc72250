// Git for a process that runs outside the agent's sandbox. It starts no program that the repository's
// configuration or attributes name, reaches no network, and writes nothing.
import { join, resolve } from "node:path";
import { type ByteString, toByteString, toBytes } from "../git/file-names.ts";
import { GitError, type GitOptions, plainGit } from "../git/git.ts";
import type { WorktreeLocation } from "../git/locate.ts";

const OPTIONS = [
  "--no-pager",
  "--no-replace-objects",
  "-c",
  "core.hooksPath=/dev/null",
  "-c",
  "submodule.recurse=false",
];

const ENVIRONMENT = {
  GIT_NO_LAZY_FETCH: "1",
  // For a Git that does not know the variable above: a list that admits no transport.
  GIT_ALLOW_PROTOCOL: "none",
  GIT_LITERAL_PATHSPECS: "0",
  GIT_ICASE_PATHSPECS: "0",
  SLIPWAY_EMPTY: "",
};

export class HardenedGit {
  readonly location: WorktreeLocation;
  readonly #deadline: number;
  readonly #settings = new Map<ByteString, ByteString>();
  /** The names of the configured filters, none of which is ever run. */
  readonly filters: string[] = [];

  private constructor(location: WorktreeLocation, deadline: number) {
    this.location = location;
    this.#deadline = deadline;
  }

  /** Git has no switch for all filters, so their names are read first: each time, since a cache could be forged. */
  static async open(location: WorktreeLocation, deadline: number): Promise<HardenedGit> {
    const opened = new HardenedGit(location, deadline);
    const filters = new Set<string>();
    for (const entry of await opened.records(["config", "--list", "-z"])) {
      const [key = "", ...value] = entry.split("\n");
      opened.#settings.set(key, value.length > 0 ? value.join("\n") : "true");
      const filter = /^filter\.(.*)\.[a-z]+$/s.exec(key)?.[1];
      if (filter === undefined) continue;
      const name = toBytes(filter).toString();
      if (toByteString(name) !== filter)
        throw new GitError("a filter's name is not UTF-8, so it cannot be turned off");
      filters.add(name);
    }
    opened.filters.push(...filters);
    return opened;
  }

  /** `key` is in lower case. Any value but Git's words for false counts as on. */
  isOn(key: string, byDefault = false): boolean {
    const value = this.#settings.get(key);
    return value === undefined ? byDefault : !/^(false|no|off|0|)$/i.test(value);
  }

  /** Git's `user.email`. */
  get person(): string | null {
    return toBytes(this.#settings.get("user.email") ?? "").toString() || null;
  }

  /** The user's own list of ignored files. */
  get excludesFile(): string {
    const { HOME = "", XDG_CONFIG_HOME } = process.env;
    const configured = this.#settings.get("core.excludesfile");
    if (configured === undefined) return join(XDG_CONFIG_HOME || join(HOME, ".config"), "git", "ignore");
    return resolve(
      this.location.root,
      toBytes(configured)
        .toString()
        .replace(/^~(?=\/)/, () => HOME),
    );
  }

  /** Returns stdout, or hands it to `onStdout` as it comes. Throws a `GitError` at the deadline. */
  async stream(args: string[], { env, ...options }: Omit<GitOptions, "timeoutMs">): Promise<Buffer> {
    const { root, gitDir, commonDir } = this.location;
    const timeoutMs = this.#deadline - Date.now();
    if (timeoutMs <= 0) throw new GitError(`no time was left for git ${args[0]}`, true);
    // Not `-c`, which would cut a name at its first `=`.
    const noFilters = this.filters.flatMap((name) =>
      ["clean", "smudge", "process", "required"].map(
        (key) => `--config-env=filter.${name}.${key}=SLIPWAY_EMPTY`,
      ),
    );
    return await plainGit(
      root,
      [`--git-dir=${gitDir}`, `--work-tree=${root}`, ...OPTIONS, ...noFilters, ...args],
      {
        ...options,
        env: { ...ENVIRONMENT, GIT_COMMON_DIR: commonDir, ...env },
        timeoutMs,
      },
    );
  }

  async output(args: string[], options: Pick<GitOptions, "env" | "input"> = {}): Promise<ByteString> {
    const chunks: Uint8Array[] = [];
    await this.stream(args, { ...options, onStdout: (chunk) => chunks.push(chunk) });
    return Buffer.concat(chunks).toString("latin1");
  }

  /** The output of a command that ends each record with a NUL. */
  async records(args: string[], options?: Pick<GitOptions, "env" | "input">): Promise<ByteString[]> {
    return (await this.output(args, options)).split("\0").slice(0, -1);
  }
}
