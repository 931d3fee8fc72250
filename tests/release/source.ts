import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, Sandbox, scratchDirectory } from "../support/sandbox.ts";

/** Runs a program that must succeed, in this process's environment, and returns its stdout. */
export function run(argv, options = {}) {
  const done = Bun.spawnSync(argv, { ...options, env: { ...process.env, ...options.env } });
  if (!done.success) throw new Error(`${argv.join(" ")} failed:\n${done.stdout}${done.stderr}`);
  return done.stdout.toString();
}

/** A repository whose one commit is the project as it stands. */
export const source = new Sandbox({ commit: false });
for (const path of run(["git", "ls-files", "-z", "-co", "--exclude-standard"], { cwd: PROJECT }).split(
  "\0",
)) {
  if (path && existsSync(join(PROJECT, path))) cpSync(join(PROJECT, path), join(source.root, path));
}
source.commit({});

export function cloneAt(name) {
  const clone = join(scratchDirectory(), name);
  source.git("clone", "--quiet", source.root, clone);
  return clone;
}
