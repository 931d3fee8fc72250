// One conversation of two turns, and what slipway must make of it, whether an agent is really run or is replayed.
import { expect } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";

export const PROMPTS = ["Add a greeting", "Check it"];
export const FILES = ["README.md", "hello.txt"];
const COMMANDS = ["echo more >> README.md", "echo broken; exit 3", "cat hello.txt"];

export const scriptFor = ({ write, shell }, root) => [
  { tool: write(join(root, "hello.txt"), "hello\n") },
  { tool: shell(COMMANDS[0]) },
  { tool: shell(COMMANDS[1]) },
  { say: "Greeted." },
  { tool: shell(COMMANDS[2]) },
  { say: "Checked." },
];

const ran = (index, exit_code) => ({ command: COMMANDS[index], exit_code });
const TURNS = [
  { status: "finished", prompt: PROMPTS[0], reply: "Greeted.", commands: [ran(0, 0), ran(1, 3)] },
  { status: "finished", prompt: PROMPTS[1], reply: "Checked.", commands: [ran(2, 0)] },
];

function expectConversation(box, agent, origin, served) {
  const { conversations } = box.ok(["history", "--json"]).json;
  const tokens = { input: served.input, cache_read: served.cacheRead, output: served.output };
  expect(conversations).toMatchObject([{ agent, origin, turn_count: 2, totals: tokens }]);
  const shown = box.ok(["show", conversations[0].id, "--json"]).json;
  expect(shown).toMatchObject({ gaps: [], turns: TURNS });
  // Four of the six replies are the first turn's.
  expect(shown.turns.map(({ totals }) => (totals.output * 6) / served.output)).toEqual([4, 2]);
  return shown.turns;
}

export function expectStory(box, agent, served) {
  const [first] = expectConversation(box, agent, "hooks", served);
  expect(first.changes).toMatchObject([
    { path: "hello.txt", origin: "agent", basis: "edit" },
    { path: "README.md", origin: "agent", basis: "command" },
  ]);
  expect(box.ok(["blame", "README.md", "--json"]).json.lines).toMatchObject([
    { origin: "unknown" },
    { origin: "agent", basis: "command", turn_id: first.id },
  ]);

  box.ok(["import", "--yes"]);
  expectConversation(box, agent, "hooks", served);

  box.ok(["undo", first.id, "--yes"]);
  expect([box.read("README.md"), existsSync(join(box.root, "hello.txt"))]).toEqual(["# Example\n", false]);

  rmSync(join(box.root, ".git/slipway"), { recursive: true });
  box.ok(["import", "--yes"]);
  expectConversation(box, agent, "import", served);
  expect(box.ok(["import", "--yes", "--json"]).json).toMatchObject({ imported: [], unchanged: 1 });
}
