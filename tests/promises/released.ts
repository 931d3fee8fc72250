// The executables of earlier releases, each built from this repository's history and kept in .tools.
import { cpSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT, scratchDirectory } from "../support/sandbox.ts";

export const isInHistory = (commit) =>
  Bun.spawnSync(["git", "cat-file", "-e", `${commit}^{commit}`], { cwd: PROJECT }).success;

/** False too in a copy of the source that is no repository. */
export const hasWholeHistory = () =>
  Bun.spawnSync(["git", "rev-parse", "--is-shallow-repository"], { cwd: PROJECT }).stdout.includes("false");

export async function releasedExecutable(commit) {
  const kept = join(PROJECT, ".tools/released", commit, "slipway");
  if (existsSync(kept)) return kept;

  const source = scratchDirectory();
  await Bun.$`git archive ${commit} | tar -x -C ${source}`.cwd(PROJECT);
  // Its own script installs the Bun and the libraries that it pinned, and builds it.
  const PATH = `${join(PROJECT, "node_modules/.bin")}:${process.env.PATH}`;
  await Bun.$`scripts/slipway --version`
    .cwd(source)
    .env({ ...process.env, PATH })
    .quiet();

  const draft = `${kept}.${process.pid}`;
  mkdirSync(dirname(kept), { recursive: true });
  cpSync(join(source, "dist/slipway"), draft);
  renameSync(draft, kept);
  return kept;
}
