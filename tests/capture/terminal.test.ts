// The real agents in tmux, used as a person uses them. docs/testing.md says how to run these.
import { describe, expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../drive/stage.ts";
import { TOKENS_PER_REPLY } from "../support/mock-model.ts";
import { AGENTS } from "../support/real-agents.ts";
import { testWith } from "../support/tools.ts";
import { busyTurn, RecordingStage, waitingFor, writing } from "./recording-stage.ts";

const COMPOSER = /^─{8}.*\n[❯›]/m;
const PATIENCE_MS = 30_000;

class TerminalStage extends RecordingStage {
  tmux(...args) {
    return this.spawn(["-L", "person", ...args], { program: ["tmux"] }).done;
  }

  async open(command) {
    await this.tmux("new-session", "-d", "-x", "120", "-y", "50", `${command}; echo; echo gone; sleep 600`);
    await this.shows(COMPOSER);
  }

  async screen() {
    return (await this.tmux("capture-pane", "-p")).stdout;
  }

  /** `until`, but it gives up with what is on the screen. */
  async waitFor(look) {
    const deadline = Date.now() + PATIENCE_MS;
    return until(async () => {
      if (Date.now() > deadline) throw new Error(`Still waiting for ${look}\n${await this.screen()}`);
      return look();
    });
  }

  /** Waits until `history` has the latest conversation in this state, and returns it. */
  reaches(state) {
    return this.waitFor(async () => {
      const [latest] = await this.conversations();
      return latest?.activity.state === state && latest;
    });
  }

  shows(pattern) {
    return this.waitFor(async () => (await this.screen()).match(pattern));
  }

  async type(text, replies = []) {
    this.replies[text] = replies;
    await this.tmux("send-keys", "-l", text);
    await this.shows(text);
    // Both take an Enter that follows at once for part of a paste.
    await Bun.sleep(400);
    await this.tmux("send-keys", "Enter");
  }

  /** A turn, to its end. */
  async say(text, ...replies) {
    await this.type(text, [...replies, { say: `Answered ${text}` }]);
    await this.shows(`Answered ${text}`);
    return this.reaches("idle");
  }

  async quit() {
    await this.type("/exit");
    await this.shows(/^gone$/m);
    await this.tmux("kill-session");
  }
}

describe.each(AGENTS)("%s", (agent) => {
  const inTerminal = process.env.SLIPWAY_TEST_TERMINALS ? testWith(agent, "tmux") : test.skip;

  async function recordedStage() {
    const stage = new TerminalStage();
    stage.commit({ "src/old.txt": "old\n" });
    const rules = { allow: ["Bash"], ask: ["Bash(git tag:*)"] };
    const permissions = { ...rules, defaultMode: "acceptEdits", disableAutoMode: "disable" };
    writeFileSync(join(stage.homes.claude, "settings.json"), JSON.stringify({ permissions }));
    await stage.record(agent);
    return stage;
  }

  const start = agent === "claude" ? "claude" : "codex --no-daemon -s workspace-write -a on-request";
  const asking = (cmd) =>
    agent === "claude"
      ? { run: cmd }
      : {
          tool: {
            name: "exec_command",
            input: { cmd, sandbox_permissions: "require_escalated", justification: "To tag" },
          },
        };
  const turn = (status, prompt, rest) => ({
    status,
    prompts: [prompt],
    reply: null,
    commands: [],
    changes: [],
    ...rest,
  });
  const answered = (prompt, rest) => turn("finished", prompt, { reply: `Answered ${prompt}`, ...rest });

  inTerminal("a prompt in mid-turn, permissions, Escape and undo, and an API error", async () => {
    using stage = await recordedStage();
    const cwd = join(stage.root, "src");
    const pause = (name) => waitingFor(join(stage.base, name));
    await stage.open(`cd src && ${start}`);

    await stage.type("First task", [{ run: pause("typed") }, { say: "Both done." }]);
    const { id } = await stage.reaches("working");
    await stage.type("And another thing", [{ say: "Both done." }]);
    await stage.shows(/queued|to be submitted/i);
    stage.input("typed", "");
    await stage.shows("Both done.");
    await stage.reaches("idle");

    const guarded = "git tag asked && echo yes > asked.txt";
    await stage.type("Ask first", [asking(guarded), { say: "Answered Ask first" }]);
    await stage.shows(/1\. Yes/);
    await stage.reaches("waiting_for_permission");
    expect((await stage.call(["status"])).stdout).toMatch(/waiting for permission .* First task/);
    stage.write("mine.txt", "written during the wait\n");
    // A change in the last moment before a command starts is taken for the command's.
    await Bun.sleep(1000);
    await stage.tmux("send-keys", "Enter");
    await stage.reaches("idle");

    await stage.type("Ask again", [asking("git tag refused")]);
    await stage.reaches("waiting_for_permission");
    await stage.shows(/1\. Yes/);
    await stage.tmux("send-keys", "Escape");
    await stage.reaches("idle");

    const doomed = `rm old.txt; ${pause("never")}`;
    await stage.type("Clean up", [{ run: doomed }]);
    await stage.waitFor(() => !existsSync(join(cwd, "old.txt")));
    await stage.tmux("send-keys", "Escape");
    await stage.reaches("idle");
    expect((await stage.call(["status"])).stdout).toContain("No agent is at work");
    expect((await stage.call(["diff"])).stderr).toContain("src/old.txt");
    expect((await stage.call(["diff", "--include-ambiguous"])).stdout).toEndWith("-old\n");
    expect((await stage.call(["undo", "--yes", "--json"])).error.code).toBe("undo_ambiguous");
    await stage.json(["undo", "--yes", "--include-ambiguous"]);
    expect(stage.read("src/old.txt")).toBe("old\n");
    await stage.say("Sorry", writing(agent, cwd, "after.txt"));
    expect(stage.model.requests.at(-1).text).toContain("took back earlier changes");

    await stage.type("Try this", [{ fail: "server" }]);
    await stage.waitFor(() => stage.replies["Try this"].length === 0);
    await stage.reaches("idle");
    await stage.quit();

    expect(await stage.turns(id)).toEqual([
      {
        status: "finished",
        prompts: ["First task", "And another thing"],
        reply: "Both done.",
        commands: [`${pause("typed")}: 0`],
        changes: [],
      },
      answered("Ask first", {
        commands: [`${guarded}: 0`],
        changes: ["mine.txt outside", "src/asked.txt agent command"],
      }),
      turn("interrupted", "Ask again", { commands: ["git tag refused: null"] }),
      turn("interrupted", "Clean up", { commands: [`${doomed}: null`], changes: ["src/old.txt ambiguous"] }),
      turn("finished", null, { changes: ["src/old.txt undo"] }),
      answered("Sorry", { changes: ["src/after.txt agent edit"] }),
      turn("interrupted", "Try this"),
    ]);
    await stage.expectTokensAsServed();
    await stage.expectImportToChangeNothing();
  });

  inTerminal("a busy turn, /compact, /clear, and the command that reopens it", async () => {
    using stage = await recordedStage();
    await stage.open(`cd src && ${start}`);
    const busy = busyTurn(stage, agent, join(stage.root, "src"));
    const { id } = await stage.say("Build it", ...busy.replies);

    stage.start("Teach the parser Esperanto");
    await stage.type("/compact");
    await stage.shows(/compacted/i);
    await stage.say("Where were we");
    expect(stage.model.requests.at(-1).text).toContain("Esperanto");

    await stage.type("/clear");
    await stage.waitFor(async () => !(await stage.screen()).includes("Where were we"));
    const fresh = await stage.say("Something new");
    await stage.quit();

    const { command } = (await stage.json(["show", id])).reopen;
    // codex's daemon would outlive the test.
    await stage.open(agent === "codex" ? `${command} --no-daemon` : command);
    await stage.say("Back again");
    expect(stage.model.requests.at(-1).text).toContain("Where were we");
    await stage.quit();

    expect(await stage.turns(id)).toMatchObject([
      { ...busy.recorded, prompts: ["Build it"] },
      answered("Where were we"),
      answered("Back again"),
    ]);
    expect(await stage.turns(fresh.id)).toEqual([answered("Something new")]);
    // To codex, a compaction that was asked for is a turn of its own, though it has no prompt.
    await stage.expectTokensAsServed(agent === "codex" && TOKENS_PER_REPLY.codex);
    await stage.expectImportToChangeNothing();
  });

  inTerminal("a session is recorded, linked to its Run and counted once", async () => {
    using stage = await recordedStage();
    const { run_id } = stage.start("Greet the world", "--track-usage");
    const { conversation_id: id } = await stage.json(["session", "start", run_id, "--agent", agent]);
    await stage.reaches("idle");
    stage.replies.Greet = [writing(agent, stage.root, "greeting.txt"), { say: "Greeted." }];
    await stage.json(["session", "send", run_id, "Greet"]);
    await stage.waitFor(async () => (await stage.turns(id)).at(-1).reply === "Greeted.");
    await stage.json(["session", "stop", run_id]);
    expect((await stage.turns(id)).at(-1).changes).toEqual(["greeting.txt agent edit"]);
    expect((await stage.json(["show", id])).runs).toMatchObject([{ id: run_id }]);
    await stage.expectTokensAsServed();
  });
});
