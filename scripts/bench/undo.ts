import { cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execute, type Lab, type Suite } from "./lab.ts";

/** Records one turn of claude's in `cwd`, whose one command does `work`. */
function recordTurn(lab: Lab, cwd: string, work: () => void): void {
  const list = join(dirname(cwd), ".config/slipway/recorded.json");
  mkdirSync(dirname(list), { recursive: true });
  const options = { text: true, files: true, gate: false };
  writeFileSync(list, JSON.stringify({ repositories: { [join(cwd, ".git")]: options } }));
  const hook = (hook_event_name: string, fields: object) => {
    const input = JSON.stringify({ session_id: "bench", prompt_id: "turn", cwd, hook_event_name, ...fields });
    execute(lab.slipway(cwd, ["hook", "claude"], { input }));
  };
  const call = { tool_name: "Bash", tool_input: { command: "make" }, tool_use_id: "call" };
  hook("UserPromptSubmit", { prompt: "Tidy up" });
  hook("PreToolUse", call);
  work();
  hook("PostToolUse", { ...call, tool_response: {} });
  hook("Stop", { last_assistant_message: "Done." });
}

const tenFileTurn = (lab: Lab): string =>
  lab.once("a 10-file turn", () => {
    const cwd = lab.repository();
    const write = (word: string) => {
      for (let file = 0; file < 10; file++) {
        const lines = Array.from({ length: 200 }, (_, line) => `${file} ${line % 50 ? line : word}\n`);
        writeFileSync(join(cwd, `folder-0/file-${file}.txt`), lines.join(""));
      }
    };
    write("before");
    recordTurn(lab, cwd, () => write("after"));
    return cwd;
  });

function deleteFiles(cwd: string): void {
  for (const name of readdirSync(cwd)) if (name !== ".git") rmSync(join(cwd, name), { recursive: true });
}

export default {
  "diff of a 10-file turn": (lab) => ({
    work: lab.slipway(tenFileTurn(lab), ["diff"]),
    limit: { times: 6, of: "floor" },
  }),

  "undo --dry-run of a 10-file turn": (lab) => ({
    work: lab.slipway(tenFileTurn(lab), ["undo", "--dry-run"]),
    limit: { times: 6, of: "floor" },
  }),

  "undo of 10,000 deleted files": (lab) => {
    const [cwd, other] = [lab.repository(10_000), lab.repository(10_000)];
    recordTurn(lab, cwd, () => deleteFiles(cwd));
    const { files } = JSON.parse(execute(lab.slipway(cwd, ["undo", "--dry-run", "--json"])));
    if (files.length !== 10_000) throw new Error(`The hook recorded only ${files.length} deletions`);

    const [store, saved] = [join(cwd, ".git/slipway"), join(dirname(cwd), "saved")];
    const changing = ["conversations", "worktrees"];
    for (const name of changing) cpSync(join(store, name), join(saved, name), { recursive: true });
    const before = () => {
      deleteFiles(cwd);
      for (const name of [...changing, "index"]) rmSync(join(store, name), { recursive: true, force: true });
      cpSync(saved, store, { recursive: true });
    };
    const checkout = { argv: ["git", "checkout", "--", "."], cwd: other, before: () => deleteFiles(other) };
    return {
      work: lab.slipway(cwd, ["undo", "--yes"], { before }),
      limit: { times: 3, of: { name: "git checkout", work: checkout } },
      memory: 200,
    };
  },
} satisfies Suite;
