// A repository in which agents and a person work. It takes the looks that hooks would, without a process for each.
import { observeMoment } from "../../src/changes/observe.ts";
import { turnIdOf } from "../../src/conversation/conversation.ts";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { appendRecords, usageEvent } from "../support/conversations.ts";
import { Sandbox } from "../support/sandbox.ts";

export class Studio extends Sandbox {
  #begun = new Set();
  #count = 0;
  /** Set it to move the clock, for the record and for commits alike. */
  skewMs = 0;

  constructor(options) {
    super(options);
    this.git("config", "maintenance.auto", "false");
  }

  now() {
    return Date.now() + this.skewMs;
  }

  exec(argv, options = {}) {
    const env = this.skewMs ? { GIT_COMMITTER_DATE: `${Math.floor(this.now() / 1000)} +0000` } : {};
    return super.exec(argv, { ...options, env: { ...env, ...options.env } });
  }

  /**
   * One turn in the conversation that is named after `agent`. `work` gets `edit(path, content)`, and
   * `shell(command, effect, exitCode)`, which runs the command unless it is given its effect. Returns the turn's ID.
   */
  async turn(
    agent,
    prompt,
    work = async () => {},
    { reply = "Done.", root = this.root, events = [], tokens } = {},
  ) {
    const actor = { conversationId: agent, turn: `turn-${++this.#count}` };
    const note = (...facts) =>
      this.#append(
        agent,
        facts.map((fact) => ({ turn: actor.turn, ...fact })),
      );
    const look = (moment) => this.#look({ actor, ...moment }, root);
    const call = async (details, moment, effect, exit_code) => {
      const call_id = `call-${++this.#count}`;
      await look({ type: "call_began", callId: call_id, ...moment });
      note({ type: "call_began", call_id, ...details });
      await effect();
      await look({ type: "call_ended", callId: call_id, files: moment.files });
      note({ type: "call_ended", call_id, exit_code, duration_ms: 5 });
    };
    note({ type: "prompt_submitted", text: prompt, is_notification: false }, ...events);
    await look({ type: "prompt" });
    await work({
      edit: (path, content) =>
        call(
          { tool: "Edit", kind: "edit", paths: [path] },
          { files: [path] },
          () => Bun.write(`${root}/${path}`, content),
          null,
        ),
      shell: (command, effect = () => this.exec(["sh", "-c", command], { cwd: root }), exitCode = 0) =>
        call({ tool: "Bash", kind: "shell", command }, { command }, effect, exitCode),
    });
    if (tokens) this.#append(agent, [usageEvent(new Date(this.now()).toISOString(), tokens)]);
    await look({ type: "turn_ended" });
    note({ type: "turn_ended", status: "finished", reply });
    return turnIdOf(agent, actor.turn);
  }

  blame(path, ...flags) {
    return this.ok(["blame", path, "--json", ...flags]).json;
  }

  async #look(moment, root) {
    const commonDir = `${this.root}/.git`;
    const gitDir = root === this.root ? commonDir : `${commonDir}/worktrees/${root.split("/").at(-1)}`;
    const { events, acknowledge } = await observeMoment(moment, {
      disk: nativeDisk(),
      location: { root, gitDir, commonDir },
      keepsFiles: true,
      timeoutMs: 60_000,
      slowStatusMs: 60_000,
      clock: () => this.now(),
    });
    for (const { conversationId, event } of events) this.#append(conversationId, [event]);
    acknowledge();
  }

  #append(id, events) {
    const began = { type: "conversation_began", conversation_id: id, agent: id, origin: "hooks" };
    const first = this.#begun.has(id) ? [] : [began];
    this.#begun.add(id);
    appendRecords(this.root, id, [{ at: new Date(this.now()).toISOString(), events: [...first, ...events] }]);
  }
}
