// Which remote is meant, and the refs that hold Runs there and that mirror them in this clone.
import { GitError } from "../../git/git.ts";
import { clearStaleLocks, listRunRefs, MIRRORS, mirrorOf, OUR_REFS, type RunRef } from "../../git/refs.ts";
import { mirrorRefs, remoteNames } from "../../git/transport.ts";
import { escapeControls } from "../../protocol/text.ts";
import type { WorkspaceIdentity } from "../../protocol/workspace.ts";
import { refuse } from "../errors.ts";

export const runRef = (runId: string): string => `${OUR_REFS}runs/${runId}`;

/** Named by its commit, so that no clone's checkpoints ever replace another's. */
export const workRef = (commit: string, runId: string): string => `${OUR_REFS}work/${commit}/${runId}`;

export const ALL_REFS = [runRef("*"), `${OUR_REFS}work/*`];

/** Brings this clone's mirrors of `patterns` up to date. `source` is the remote's name or one of its URLs. */
export async function updateMirrors(
  { worktree_root: root, git_common_dir: commonDir }: WorkspaceIdentity,
  remote: string,
  patterns: string[],
  source = remote,
): Promise<void> {
  await clearStaleLocks(commonDir, mirrorOf(remote, OUR_REFS));
  await mirrorRefs(
    root,
    source,
    patterns.map((pattern) => `+${pattern}:${mirrorOf(remote, pattern)}`),
  );
}

/** What `remote` had when it was last asked. `runId` is all of the name after `runs/`, valid or not. */
export async function mirroredRuns(root: string, remote: string): Promise<RunRef[]> {
  const prefix = mirrorOf(remote, runRef(""));
  return (await listRunRefs(root, prefix)).map((ref) => ({ ...ref, runId: ref.name.slice(prefix.length) }));
}

/** Of one Run, from every remote. */
export async function mirrorsOfRun(root: string, runId: string): Promise<RunRef[]> {
  const isMirror = (name: string) => name.startsWith(MIRRORS) && name.endsWith(`/runs/${runId}`);
  return (await listRunRefs(root)).filter(({ name }) => isMirror(name));
}

/** Without a name, `origin` or else the only remote. */
export async function chooseRemote(root: string, name: string | undefined): Promise<string> {
  const names = await remoteNames(root);
  const chosen = name ?? (names.length === 1 ? names[0] : "origin");
  if (chosen !== undefined && names.includes(chosen)) return chosen;
  const advice =
    names.length > 0
      ? `Name one with --remote: ${names.join(", ")}.`
      : "Add one with: git remote add origin URL";
  throw refuse("remote_not_found", escapeControls(`This repository has no remote "${chosen}". ${advice}`));
}

/** For `catch`. `what` finishes "Git could not …". */
export const transferFailed =
  (what: string) =>
  (error: unknown): never => {
    if (!(error instanceof GitError)) throw error;
    const cause = error.message.replace(/\.$/, "");
    throw refuse(
      "transfer_failed",
      `Git could not ${what}: ${cause}. Nothing is lost, and the command can be repeated.`,
    );
  };
