import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Suite } from "./lab.ts";

const CONVERSATIONS = 500;
const TURNS = 25;
const CALLS = 8;

const SOURCE_LINE = '  const total = rows.reduce((sum, row) => sum + row["amount"], 0);\n';

/** A conversation of claude's, of 2 MB. As in its own, a tool's output is there twice. */
function transcript(id: string, cwd: string): string {
  const lines: string[] = [];
  const add = (type: string, message: object, fields: object) => {
    const [uuid, parentUuid] = [crypto.randomUUID(), crypto.randomUUID()];
    const timestamp = new Date(Date.UTC(2026, 0, 1) + lines.length * 1000).toISOString();
    const session = { userType: "external", cwd, sessionId: id, version: "2.1.358", gitBranch: "main" };
    lines.push(
      JSON.stringify({
        parentUuid,
        isSidechain: false,
        type,
        message,
        uuid,
        timestamp,
        ...fields,
        ...session,
      }),
    );
  };
  const reply = (block: object, stop_reason: string) => {
    const usage = {
      input_tokens: 3,
      output_tokens: 200,
      cache_read_input_tokens: 40_000,
      cache_creation_input_tokens: 900,
    };
    add(
      "assistant",
      { id: `msg_${id}_${lines.length}`, model: "claude-opus-5-6", content: [block], stop_reason, usage },
      {},
    );
  };
  for (let turn = 0; turn < TURNS; turn++) {
    const promptId = crypto.randomUUID();
    add("user", { content: `Add a total to report ${turn}, and test it.` }, { promptId });
    for (let call = 0; call < CALLS; call++) {
      const [tool_use_id, stdout] = [`toolu_${id}_${lines.length}`, SOURCE_LINE.repeat(63)];
      const name = ["Bash", "Read", "Edit"][call % 3];
      const input =
        name === "Bash" ? { command: `bun test report-${turn}` } : { file_path: `${cwd}/report-${turn}.ts` };
      reply({ type: "tool_use", id: tool_use_id, name, input }, "tool_use");
      add(
        "user",
        { content: [{ type: "tool_result", tool_use_id, content: stdout }] },
        { promptId, toolUseResult: { stdout } },
      );
    }
    reply({ type: "text", text: "The report now ends with a total. ".repeat(15) }, "end_turn");
  }
  return `${lines.join("\n")}\n`;
}

export default {
  "import of 1 GB of transcripts": (lab) => {
    const cwd = lab.repository();
    const folder = join(dirname(cwd), ".claude/projects/bench");
    mkdirSync(folder, { recursive: true });
    for (let index = 0; index < CONVERSATIONS; index++)
      writeFileSync(join(folder, `talk-${index}.jsonl`), transcript(`talk-${index}`, cwd));
    const parse = {
      argv: [process.execPath, join(import.meta.dirname, "programs/parse-lines.ts"), folder],
      cwd,
    };
    return {
      work: {
        ...lab.slipway(cwd, ["import", "--yes", "--json"]),
        before: () => rmSync(join(cwd, ".git/slipway"), { recursive: true, force: true }),
      },
      limit: { times: 3, of: { name: "JSON.parse of their lines", work: parse } },
      memory: 200,
    };
  },
} satisfies Suite;
