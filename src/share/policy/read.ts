// What a base commit asks of a change. Only that commit's objects are read: no worktree, and no user's file.
import { decodeSettings, invalidConfig, MAX_CONFIG, parseConfig, type Refuse } from "../../config/load.ts";
import { GitError, git } from "../../git/git.ts";
import { describeObjects, readObjects } from "../../git/objects.ts";
import { misuse } from "../attestation/errors.ts";
import { MAX_ALLOWED_SIGNERS } from "../attestation/ssh.ts";
import type { RequiredCheck } from "./judge.ts";

const FOLDER = ".slipway";
export const CONFIG_FILE = `${FOLDER}/config.json`;
export const SIGNERS_FILE = `${FOLDER}/allowed_signers`;

export interface Policy {
  required: RequiredCheck[];
  /** The text of the allowed-signers file; undefined if there is none. */
  signers: string | undefined;
}

/** `base` is a commit's full ID. The names in `alsoRequired` take their commands from it too. */
export async function readPolicy(root: string, base: string, alsoRequired: string[] = []): Promise<Policy> {
  const refuseConfig = invalidConfig(`${base}:${CONFIG_FILE}`);
  const refuseSigners: Refuse = (problem) =>
    misuse("allowed_signers_unavailable", `The allowed-signers file ${base}:${SIGNERS_FILE} ${problem}.`);
  const [text, signers] = await Promise.all([
    readCommitted(root, base, CONFIG_FILE, MAX_CONFIG, refuseConfig),
    readCommitted(root, base, SIGNERS_FILE, MAX_ALLOWED_SIGNERS, refuseSigners),
  ]);
  const { checks = [], required_checks = [] } = (await parseConfig(text, refuseConfig)) ?? {};
  const commands = new Map([...checks].map(([name, { command }]) => [name.normalize(), command]));
  const names = new Set([...required_checks, ...alsoRequired].map((name) => name.normalize()));
  return { required: [...names].map((name) => ({ name, command: commands.get(name) ?? null })), signers };
}

/** Undefined only if the commit has no such file. One that cannot be read must not pass for an empty policy. */
async function readCommitted(root: string, commit: string, path: string, limit: number, refuse: Refuse) {
  const listing = String(await git(root, ["ls-tree", "-z", "--full-tree", commit, "--", FOLDER, path]));
  const entries = [...listing.matchAll(/(\d+) (\w+) (\w+)\t([^\0]*)\0/g)];
  const [, mode = "", , id] =
    entries.find(([, , type, , name]) => name === path || (name === FOLDER && type !== "tree")) ?? [];
  if (id === undefined) return undefined;
  if (!mode.startsWith("100"))
    throw refuse("is not a regular file, or is behind a symlink or in a submodule");

  const object = (await describeObjects(root, [id])).get(id);
  if (object && object.size > limit) throw refuse(`is over the limit of ${limit} bytes`);
  const bytes = object && (await readObjects(root, [object])).get(id);
  if (!bytes) throw new GitError(`this clone lacks the content of ${commit}:${path}`);
  return decodeSettings(bytes, refuse);
}
