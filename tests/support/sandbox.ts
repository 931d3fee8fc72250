// A scratch repository, home and environment in which to run the compiled slipway.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { outcomeFor } from "./outcomes.ts";

export const PROJECT = join(import.meta.dirname, "../..");
export const BINARY = join(PROJECT, "dist", process.platform === "win32" ? "slipway.exe" : "slipway");
export const UNDER_DENO = ["deno", "run", "-A", "--no-lock", join(PROJECT, "src/main.ts")];

/** With SLIPWAY_TEST_RUNTIME=deno, every sandbox runs the source under Deno instead. */
const DEFAULT_PROGRAM = process.env.SLIPWAY_TEST_RUNTIME === "deno" ? UNDER_DENO : [BINARY];

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "slipway-test-")));

export const scratchDirectory = () => mkdtempSync(join(scratch, "t"));
export const removeScratch = () => rmSync(scratch, { recursive: true, force: true });

// Git's own template, less its sample hooks: most of the files that a fault sweep would copy for each fault.
const template = join(scratch, "template");
for (const name of ["hooks", "info"]) mkdirSync(join(template, name), { recursive: true });
writeFileSync(join(template, "info/exclude"), "");

function result(code, signal, stdout, stderr) {
  return {
    code,
    signal,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
    get error() {
      return JSON.parse(stderr);
    },
  };
}

export class Sandbox {
  /** `commit: false` leaves HEAD unborn. */
  constructor({ name = "repo", commit = true, program = DEFAULT_PROGRAM } = {}) {
    this.base = scratchDirectory();
    this.root = join(this.base, name);
    this.home = join(this.base, "home");
    this.program = program;
    this.env = {
      PATH: process.env.PATH,
      HOME: this.home,
      LANG: "C.UTF-8",
      // One cache for all test files, so that Deno compiles each source file once.
      DENO_DIR: join(PROJECT, "node_modules/.cache/deno"),
      DENO_NO_UPDATE_CHECK: "1",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_AUTHOR_NAME: "test",
      GIT_AUTHOR_EMAIL: "test@example.invalid",
      GIT_COMMITTER_NAME: "test",
      GIT_COMMITTER_EMAIL: "test@example.invalid",
    };
    mkdirSync(this.home);
    mkdirSync(this.root);
    this.git("init", "--quiet", "--initial-branch=main", `--template=${template}`);
    if (commit) this.commit({ "README.md": "# Example\n" });
  }

  /** Runs any program in the repository. Options: `input`, `env`, `cwd`. */
  exec(argv, options = {}) {
    const done = Bun.spawnSync(argv, this.#spawnOptions(options));
    return result(done.exitCode, done.signalCode, done.stdout.toString(), done.stderr.toString());
  }

  /** Runs slipway. Besides the options of `exec`: `via`, a wrapper's argv, and `program`. */
  slipway(args, options = {}) {
    return this.exec(this.argv(args, options), options);
  }

  /** `slipway` without waiting: the process, and a promise of its result. */
  spawn(args, options = {}) {
    const child = Bun.spawn(this.argv(args, options), this.#spawnOptions(options));
    const done = Promise.all([child.stdout.text(), child.stderr.text(), child.exited]).then(
      ([stdout, stderr]) => result(child.exitCode, child.signalCode, stdout, stderr),
    );
    return { child, done };
  }

  /** `slipway`, which must succeed. */
  ok(args, options) {
    const done = this.slipway(args, options);
    if (done.code !== 0)
      throw new Error(`slipway ${args.join(" ")} exited with ${done.code}: ${done.stderr}`);
    return done;
  }

  git(...args) {
    const done = this.exec(["git", ...args]);
    if (done.code !== 0) throw new Error(`git ${args.join(" ")}: ${done.stderr}`);
    return done.stdout.trimEnd();
  }

  write(path, content) {
    const file = join(this.root, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  /** A file outside the worktree, so that writing it changes nothing that Git sees. */
  input(name, content) {
    return this.write(join("..", name), content);
  }

  read(path) {
    return readFileSync(join(this.root, path), "utf8");
  }

  commit(files, message = "Change") {
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    this.git("add", "--all");
    this.git("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message", message);
  }

  /** A path in a Run's directory, for a main worktree. */
  runPath(runId, ...names) {
    return join(this.root, ".git/slipway/runs", runId, ...names);
  }

  // These return the protocol's JSON. `state` is the reply before.

  start(goal = "Add a CSV export", ...flags) {
    return this.ok(["run", "--json", ...flags, "--", goal]).json;
  }

  submit(state, fields) {
    return this.ok(submitArgs(state), { input: JSON.stringify(outcomeFor(state, fields)) }).json;
  }

  status(runId) {
    return this.ok(["status", runId, "--json"]).json;
  }

  argv(args, { via = [], program = this.program } = {}) {
    return [...via, ...program, ...args];
  }

  #spawnOptions({ input, env, cwd = this.root }) {
    const stdin = input === undefined ? "ignore" : Buffer.from(input);
    return { cwd, env: { ...this.env, ...env }, stdin, stdout: "pipe", stderr: "pipe" };
  }
}

export const actionArgs = (operation, state) => [
  ...["protocol", operation, "--run", state.run_id, "--action", state.action.action_id],
];

export const submitArgs = (state) => [...actionArgs("submit", state), "--outcome-stdin"];
