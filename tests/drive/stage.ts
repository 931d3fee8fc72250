// A repository, both agents' homes, a scripted model and a tmux directory, all of one test's own.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { MockModel } from "../support/mock-model.ts";
import { agentHome, connectAgents } from "../support/real-agents.ts";
import { Sandbox } from "../support/sandbox.ts";

/** The structured reply to an Action. */
export const reply = (fields = {}) => ({
  outcome: {
    result: "done",
    summary: "Finished.",
    observations: [],
    known_issues: [],
    uncertainties: [],
    next: null,
    activities: [],
    findings: [],
    question: null,
    ...fields,
  },
});

export const THEN_IMPLEMENT = reply({ next: { kind: "implement", brief: "Write the greeting." } });

/** The Actions of a Run that was sent back once. */
export const ONE_FIX_ROUND = ["orient", "implement", "review", "implement", "review", "summarize"];

export const question = (reason, text, scope = null) =>
  reply({ question: { reason, text, scope, supersedes: null } });

export const kindOf = ({ prompt }) => /^Action: (\w+)$/m.exec(prompt)?.[1];

/** A model that gives each kind of Action its replies in turn, and then the ordinary one. */
export const byKind = (replies) => (request) => {
  const next = replies[kindOf(request)]?.shift() ?? reply();
  return typeof next === "function" ? next(request) : next;
};

export const never = () => new Promise(() => {});

/** The first truthy result of `look`, which often starts a process, and so is asked less and less often. */
export async function until(look) {
  for (let pause = 20; ; pause = Math.min(pause * 1.5, 200)) {
    const found = await look();
    if (found) return found;
    await Bun.sleep(pause);
  }
}

export class Stage extends Sandbox {
  constructor(script, options) {
    super(options);
    this.model = new MockModel(script);
    this.homes = connectAgents(this, this.model);
    // Not under the sandbox, since a socket's path is limited to about 100 bytes.
    this.env.TMUX_TMPDIR = mkdtempSync("/tmp/slipway-tmux-");
  }

  [Symbol.dispose]() {
    for (const socket of this.sockets()) this.exec(["tmux", "-L", socket, "kill-server"], { cwd: this.base });
    rmSync(this.env.TMUX_TMPDIR, { recursive: true });
    this.model[Symbol.dispose]();
  }

  /** slipway, without blocking the model. */
  call(args, options) {
    return this.spawn(args, options).done;
  }

  /** `call` with --json, which must succeed. */
  async json(args, options) {
    const done = await this.call([...args, "--json"], options);
    if (done.code !== 0)
      throw new Error(`slipway ${args.join(" ")} exited with ${done.code}: ${done.stderr}`);
    return done.json;
  }

  /** `drive --json`: the result, with its `events` and the last of them. */
  async drive(args, options) {
    const done = await this.call(["drive", "--json", ...args], options);
    const events = done.stdout
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    return Object.assign(done, { events, last: events.at(-1) });
  }

  requireCheck(script) {
    const config = { checks: { test: { command: ["sh", "-c", script] } }, required_checks: ["test"] };
    this.commit({ ".slipway/config.json": JSON.stringify(config) });
  }

  worktree(name) {
    const path = join(this.base, name);
    mkdirSync(dirname(path), { recursive: true });
    this.git("worktree", "add", "--quiet", "--detach", path);
    return path;
  }

  anotherHome(agent, name = "other-home") {
    return agentHome(agent, join(this.base, name), this.model, [this.root]);
  }

  kinds(runId, options) {
    return this.ok(["status", runId, "--json"], options).json.actions.map(({ action }) => action.kind);
  }

  /** The sealed part of each such event in a Run's journal. */
  recorded(runId, type) {
    const lines = readFileSync(this.runPath(runId, "journal.jsonl"), "utf8").trimEnd().split("\n");
    return lines.flatMap((line) => JSON.parse(line).sealed.events).filter((event) => event.type === type);
  }

  sockets() {
    const directory = join(this.env.TMUX_TMPDIR, `tmux-${process.getuid()}`);
    return existsSync(directory) ? readdirSync(directory) : [];
  }
}

/** For what is the same whatever the agent does: `claude` is a stand-in, and the real one need not be there. */
export class StandInStage extends Stage {
  constructor(script) {
    super(script);
    const standIn = join(import.meta.dirname, "stand-in-claude.ts");
    const program = this.input("bin/claude", `#!/bin/sh\nexec "${process.execPath}" "${standIn}" "$@"\n`);
    chmodSync(program, 0o755);
    this.env.PATH = `${dirname(program)}:${this.env.PATH}`;
  }
}

/** The token counts of a usage report, for what a model served. */
export const asReported = ({ input, output, cacheRead, cacheWrite5m, cacheWrite1h }) => ({
  input,
  output,
  cache_read: cacheRead,
  cache_write: cacheWrite5m + cacheWrite1h,
  cache_write_1h: cacheWrite1h,
});
