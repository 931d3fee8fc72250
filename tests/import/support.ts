// Past conversations in a sandbox's home, in the form that claude writes, and what `import` made of them.
import { join } from "node:path";
import { projectKey } from "../../src/agents/claude/transcripts.ts";
import { openConversations, readConversation } from "../../src/engine/conversations.ts";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { append, claudeReply, claudeUser, UsageSandbox } from "../usage/support.ts";

let clock = Date.parse("2026-01-02T03:04:05Z");

/** The lines of one turn: a prompt, a command, and a reply. Its two model replies put out 3 and 4 tokens. */
export function claudeTurn(key, cwd, { prompt = key, command = `echo ${key}`, at, branch = "main" } = {}) {
  const call = claudeReply(`${key}-1`, 3);
  call.message.content = [{ type: "tool_use", id: `${key}-call`, name: "Bash", input: { command } }];
  const result = {
    type: "tool_result",
    tool_use_id: `${key}-call`,
    is_error: true,
    content: "Exit code 2\nboom",
  };
  const lines = [
    claudeUser(prompt, { promptId: key }),
    call,
    claudeUser([result], { promptId: key }),
    claudeReply(`${key}-2`, 4, { text: `Did ${key}` }),
  ];
  return lines.map((line, index) => {
    clock += 1000;
    return { ...line, cwd, gitBranch: branch, timestamp: new Date(at ? at + index : clock).toISOString() };
  });
}

export class ImportSandbox extends UsageSandbox {
  transcript = (id, cwd = this.root) => join(this.home, ".claude/projects", projectKey(cwd), `${id}.jsonl`);

  /** Adds a turn to a conversation that began in `cwd`. */
  talk(id, key, { cwd = this.root, ...options } = {}) {
    append(this.transcript(id, cwd), ...claudeTurn(key, cwd, options));
  }

  import(...args) {
    return this.ok(["import", "--yes", "--json", ...args]).json;
  }

  conversation(id) {
    return readConversation(openConversations(nativeDisk(), join(this.root, ".git")), id);
  }

  /** Each turn as its prompts, its commands with their exit codes, and its reply. */
  async turns(id) {
    return (await this.conversation(id)).turns.map(({ status, prompts, calls, reply }) => ({
      status,
      prompts,
      commands: [...calls.values()]
        .filter(({ began }) => began.kind === "shell")
        .map(({ began, ended }) => [began.command, ended?.exit_code]),
      reply,
    }));
  }

  /** The files in the store that hold `text`. */
  filesWith(text) {
    return this.exec(["grep", "-rlF", "--", text, join(this.root, ".git/slipway")]).stdout;
  }
}
