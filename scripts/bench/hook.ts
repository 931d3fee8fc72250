import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execute, type Lab, type Row, type Suite, type Work } from "./lab.ts";

const ID = "bench";
const CONVERSATIONS = 5000;
const TURNS = 2000;

/** claude at work in `cwd`. Each payload has new IDs, since one that is repeated would be dropped sooner. */
class Talk {
  readonly #lab: Lab;
  readonly #cwd: string;
  readonly #id: string;
  readonly #transcript: string;
  #count = 0;
  #turn = "";

  constructor(lab: Lab, cwd: string, id: string) {
    this.#lab = lab;
    this.#cwd = cwd;
    this.#id = id;
    this.#transcript = join(dirname(cwd), ".claude/projects/bench", `${id}.jsonl`);
    mkdirSync(dirname(this.#transcript), { recursive: true });
    execute(this.prompt());
  }

  #hook(hook_event_name: string, fields: object): Work {
    const source = {
      session_id: this.#id,
      transcript_path: this.#transcript,
      cwd: this.#cwd,
      prompt_id: this.#turn,
    };
    const input = JSON.stringify({ ...source, hook_event_name, ...fields });
    return this.#lab.slipway(this.#cwd, ["hook", "claude"], { input });
  }

  prompt(): Work {
    this.#turn = `turn-${++this.#count}`;
    return this.#hook("UserPromptSubmit", { prompt: "Add a CSV export, and run the tests when it is done." });
  }

  /** The hooks before and after a call. */
  call(tool_name: "Read" | "Edit" | "Bash"): [Work, Work] {
    const tool_input = tool_name === "Bash" ? { command: "make test" } : { file_path: this.#file };
    const call = { tool_name, tool_input, tool_use_id: `call-${++this.#count}` };
    return [this.#hook("PreToolUse", call), this.#hook("PostToolUse", { ...call, tool_response: {} })];
  }

  get #file(): string {
    return join(this.#cwd, "folder-0/file-0.txt");
  }

  change(): void {
    writeFileSync(this.#file, `${this.#id} ${++this.#count}\n`);
  }

  /** With a reply in the transcript, whose tokens the hook takes in. */
  stop(): Work {
    const message = {
      id: `msg_${++this.#count}`,
      model: "claude-opus-5-6",
      usage: { input_tokens: 3, output_tokens: 200 },
    };
    appendFileSync(
      this.#transcript,
      `${JSON.stringify({ type: "assistant", timestamp: new Date(), message })}\n`,
    );
    return this.#hook("Stop", { last_assistant_message: "The export is in place, and the tests pass." });
  }
}

/** Does what comes before the hook that is timed, and returns that. */
type Scene = (talk: Talk) => Work;

function before(tool: "Edit" | "Bash"): Scene {
  const ends = new WeakMap<Talk, Work>();
  return (talk) => {
    const unended = ends.get(talk);
    if (unended) execute(unended);
    const [begin, end] = talk.call(tool);
    ends.set(talk, end);
    return begin;
  };
}

const after =
  (tool: "Edit" | "Bash"): Scene =>
  (talk) => {
    const [begin, end] = talk.call(tool);
    execute(begin);
    talk.change();
    return end;
  };

const SCENES = {
  "a read-only tool": (talk) => talk.call("Read")[1],
  "before an edit": before("Edit"),
  "after an edit": after("Edit"),
  "a prompt": (talk) => talk.prompt(),
  "before a command": before("Bash"),
  "after a command": after("Bash"),
  "the end of a turn": (talk) => {
    execute(talk.prompt());
    return talk.stop();
  },
  "the end of a turn that edited": (talk) => {
    execute(talk.prompt());
    execute(after("Edit")(talk));
    return talk.stop();
  },
} satisfies Record<string, Scene>;

type SceneName = keyof typeof SCENES;

/** Lists `recorded` for the hooks that run in `cwd`. */
function listFor(cwd: string, recorded = cwd, gate = false): string {
  const folder = join(dirname(cwd), ".config/slipway");
  mkdirSync(folder, { recursive: true });
  const repositories = { [join(recorded, ".git")]: { text: true, files: true, gate } };
  writeFileSync(join(folder, "recorded.json"), JSON.stringify({ repositories }));
  return cwd;
}

function workOf(talk: Talk, name: SceneName): Work {
  const work: Work = { argv: [], cwd: "", before: () => void Object.assign(work, SCENES[name](talk)) };
  return work;
}

const inSmall = (lab: Lab, name: SceneName): Work =>
  lab.once(`hook for ${name}`, () => workOf(new Talk(lab, listFor(lab.repository()), ID), name));

/** The other rows must find `lab.largeTree()` as it was. */
const largeTree = (lab: Lab): string =>
  lab.once("recorded large tree", () => listFor(lab.repository(50_000)));

const inLarge = (lab: Lab, name: SceneName): Work => {
  const talk = lab.once("talk in a large tree", () => new Talk(lab, largeTree(lab), ID));
  return workOf(talk, name);
};

/** The long conversation is written directly, as are the others. */
async function lateTalk(lab: Lab): Promise<Talk> {
  // Not a static import: the tests are not typed.
  const { writeConversation } = await import(`${"../../tests"}/support/conversations.ts`);
  const cwd = listFor(lab.repository());
  const turn = {
    prompt: "Add a CSV export",
    reply: "Done.",
    commands: ["make test"],
    changes: ["export.ts"],
  };
  writeConversation(cwd, { id: ID, turns: Array.from({ length: TURNS }, () => turn) });
  for (let index = 0; index < CONVERSATIONS; index++)
    writeConversation(cwd, { id: `other-${index}`, turns: [turn] });
  return new Talk(lab, cwd, ID);
}

const small = (name: SceneName, times: number) => (lab: Lab) => ({
  work: inSmall(lab, name),
  limit: { times, of: "floor" as const },
});

const large = (name: SceneName, times: number) => (lab: Lab) => ({
  work: inLarge(lab, name),
  limit: { times, of: name.includes("edit") ? ("floor" as const) : lab.gitStatus(largeTree(lab)) },
});

const late =
  (name: SceneName) =>
  async (lab: Lab): Promise<Omit<Row, "name">> => ({
    work: workOf(await lab.once("late talk", () => lateTalk(lab)), name),
    limit: { times: 1.2, of: { name: "the first", work: inSmall(lab, name) } },
    memory: 64,
  });

/** With the gate on, and `make test` as a required check. */
function gatedTalk(lab: Lab): Talk {
  const cwd = lab.repository();
  mkdirSync(join(cwd, ".slipway"), { recursive: true });
  const config = { checks: { test: "make test" }, required_checks: ["test"] };
  writeFileSync(join(cwd, ".slipway/config.json"), JSON.stringify(config));
  return new Talk(lab, listFor(cwd, cwd, true), ID);
}

export default {
  "hook where nothing is recorded": (lab) => ({
    work: new Talk(lab, listFor(lab.repository(), "/elsewhere"), ID).prompt(),
    limit: { times: 1.2, of: "floor" },
    calls: { git: 0, syncs: 0 },
  }),
  "hook for a read-only tool": small("a read-only tool", 1.2),
  "hook before an edit": small("before an edit", 2),
  "hook after an edit": small("after an edit", 2),
  "hook for a prompt": small("a prompt", 3),
  "hook before a command": small("before a command", 3),
  "hook after a command": small("after a command", 3),
  "hook at the end of a turn": small("the end of a turn", 5),
  "hook among 50,000 files, after an edit": large("after an edit", 2),
  "hook among 50,000 files, for a prompt": large("a prompt", 1.4),
  "hook among 50,000 files, after a command": large("after a command", 1.4),
  "hook among 50,000 files, at the end of a turn": large("the end of a turn", 1.5),
  "hook in turn 2,000, after an edit": late("after an edit"),
  "hook in turn 2,000, after a command": late("after a command"),
  "hook in turn 2,000, at its end": late("the end of a turn"),
  "hook after a witnessed check": (lab) => ({
    work: workOf(gatedTalk(lab), "after a command"),
    limit: { of: "floor" },
  }),
  "hook that sends the agent back": (lab) => ({
    work: workOf(gatedTalk(lab), "the end of a turn that edited"),
    limit: { of: "floor" },
  }),
} satisfies Suite;
