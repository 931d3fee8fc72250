// A stand-in for claude or codex: it sends the real binary the payloads that they send, and does the work in between.
import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { openConversations, readConversation } from "../../src/engine/conversations.ts";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { Sandbox } from "../support/sandbox.ts";

const commonDirOf = (root) => realpathSync(join(root, ".git"));

/** Lists the main worktree at `root` as `record` would, without touching any agent's configuration. */
export function listAsRecorded(box, options = {}, root = box.root) {
  const list = join(box.home, ".config/slipway/recorded.json");
  mkdirSync(dirname(list), { recursive: true });
  const { repositories } = JSON.parse(readFileSync(list, { flag: "a+", encoding: "utf8" }) || "{}");
  const entry = { [commonDirOf(root)]: { text: true, files: true, gate: false, ...options } };
  writeFileSync(list, JSON.stringify({ repositories: { ...repositories, ...entry } }));
}

/** A sandbox whose repository is recorded. Options: `text`, `files`, `gate`, and those of `Sandbox`. */
export function recordedSandbox({ text = true, files = true, gate = false, ...options } = {}) {
  const box = new Sandbox(options);
  listAsRecorded(box, { text, files, gate });
  return box;
}

/** A conversation as every report reads it, verified and folded. */
export const conversationIn = (root, id) =>
  readConversation(openConversations(nativeDisk(), commonDirOf(root)), id);

export class FakeAgent {
  #count = 0;

  /** `cwd` is where it starts; assign to it to move the agent. `program` runs the hook instead of the sandbox's. */
  constructor(box, { name = "claude", id = crypto.randomUUID(), cwd = box.root, program } = {}) {
    Object.assign(this, { box, name, id, cwd, startDirectory: cwd, program });
    this.transcript =
      name === "claude"
        ? join(box.home, ".claude/projects/repo", `${id}.jsonl`)
        : join(box.home, ".codex/sessions/2026/07/01", `rollout-2026-07-01T09-00-00-${id}.jsonl`);
  }

  /** The variables that it gives its commands. */
  get env() {
    return this.name === "claude" ? { CLAUDE_CODE_SESSION_ID: this.id } : { CODEX_THREAD_ID: this.id };
  }

  /** For `box.slipway` or `box.spawn`, to send one event. */
  invocation(event, fields = {}) {
    const isClaude = this.name === "claude";
    const payload = {
      session_id: this.id,
      transcript_path: this.transcript,
      cwd: this.cwd,
      ...(!event.startsWith("Session") && { [isClaude ? "prompt_id" : "turn_id"]: this.turnKey }),
      hook_event_name: event,
      ...fields,
    };
    const where = isClaude
      ? { cwd: this.cwd, env: { CLAUDE_PROJECT_DIR: this.startDirectory } }
      : { cwd: this.startDirectory };
    return [["hook", this.name], { input: JSON.stringify(payload), program: this.program, ...where }];
  }

  /** Sends one event, and returns the hook's answer, if any. The hook must exit 0 with nothing on stderr. */
  send(event, fields) {
    const { code, stdout, stderr } = this.box.slipway(...this.invocation(event, fields));
    if (code !== 0 || stderr) throw new Error(`The hook for ${event} exited with ${code}: ${stderr}`);
    return stdout ? JSON.parse(stdout) : undefined;
  }

  /** Begins a turn. */
  prompt(prompt) {
    this.turnKey = `turn-${++this.#count}`;
    return this.send("UserPromptSubmit", { prompt });
  }

  stop(reply = "Done.", fields = {}) {
    return this.send("Stop", { stop_hook_active: false, last_assistant_message: reply, ...fields });
  }

  /** A whole turn around `work`. */
  turn(prompt, work = () => {}, reply = "Done.") {
    this.prompt(prompt);
    work(this);
    return this.stop(reply);
  }

  /** Sends PreToolUse, and returns the fields that the call's later events repeat. */
  begin(tool_name, tool_input, fields = {}) {
    const call = { tool_name, tool_input, tool_use_id: `call-${++this.#count}`, ...fields };
    this.send("PreToolUse", call);
    return call;
  }

  /** Ends a shell command that `begin` began, as this agent tells an exit code. */
  endCommand(call, exitCode = 0, output = "", duration_ms = 20) {
    if (this.name === "codex") {
      this.logCommand(call, exitCode, output, duration_ms);
      return this.send("PostToolUse", { ...call, tool_response: output });
    }
    const error = `Exit code ${exitCode}\n${output}`;
    if (exitCode !== 0) return this.send("PostToolUseFailure", { ...call, error, duration_ms });
    return this.send("PostToolUse", { ...call, tool_response: { stdout: output }, duration_ms });
  }

  /** Really runs `command`, between its two hooks. */
  shell(command, fields) {
    const call = this.begin("Bash", { command }, fields);
    const start = Date.now();
    const done = this.box.exec(["sh", "-c", command], { cwd: this.cwd, env: this.env });
    this.endCommand(call, done.code, done.stdout + done.stderr, Date.now() - start);
    return done;
  }

  /** Writes a file with the agent's edit tool. Null deletes it, which only codex's can. */
  edit(path, content, fields) {
    const file = resolve(this.cwd, path);
    const added = content?.replace(/^(?=.|\n)/gm, "+");
    const section = content === null ? `Delete File: ${path}\n` : `Add File: ${path}\n${added}`;
    const call =
      this.name === "claude"
        ? this.begin("Write", { file_path: file, content }, fields)
        : this.begin("apply_patch", { command: `*** Begin Patch\n*** ${section}\n*** End Patch\n` }, fields);
    mkdirSync(dirname(file), { recursive: true });
    if (content === null) rmSync(file);
    else writeFileSync(file, content);
    this.send("PostToolUse", { ...call, tool_response: this.name === "claude" ? {} : "Exit code: 0\n" });
  }

  /** Adds a line to its transcript. */
  log(line) {
    mkdirSync(dirname(this.transcript), { recursive: true });
    appendFileSync(this.transcript, `${JSON.stringify({ timestamp: new Date(), ...line })}\n`);
  }

  /** The line in which codex notes the end of a command. */
  logCommand({ tool_use_id: id }, exit_code, aggregated_output = "", durationMs = 20) {
    const item = { type: "CommandExecution", id, exit_code, aggregated_output };
    const times = { started_at_ms: Date.now() - durationMs, completed_at_ms: Date.now() };
    this.log({ type: "event_msg", payload: { type: "item_completed", item, ...times } });
  }

  /** What the sandbox's repository has recorded of it. */
  recorded(root = this.box.root) {
    return conversationIn(root, this.id);
  }
}

/** A turn's changes, each as "path origin basis". */
export const changesOf = ({ changes }) =>
  changes.flatMap(({ files, origin, basis }) =>
    files.map(({ path }) => `${path} ${origin} ${basis ?? ""}`.trim()),
  );

/** A turn's shell commands, each as "command: exit code". */
export const commandsOf = ({ calls }) =>
  [...calls.values()]
    .filter(({ began }) => began.kind === "shell")
    .map(({ began, ended }) => `${began.command}: ${ended?.exit_code ?? null}`);

/** The content of every file under `directory`, by its path. A directory's is empty. */
export const filesUnder = (directory) =>
  Object.fromEntries(
    readdirSync(directory, { recursive: true, withFileTypes: true }).map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return [path, entry.isFile() ? readFileSync(path, "latin1") : ""];
    }),
  );
