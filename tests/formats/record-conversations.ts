// bun tests/formats/record-conversations.ts tests/fixtures/conversations-N
// Keeps conversations that dist/slipway recorded, with every type of event, and their snapshots, as fixtures.
// It refuses a directory that exists. Record a new one when events are added, and never change one that was released.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FakeAgent, listAsRecorded } from "../capture/support.ts";
import { ImportSandbox } from "../import/support.ts";
import { conversationPath } from "../support/conversations.ts";
import { removeScratch } from "../support/sandbox.ts";
import { conversationFacts } from "./conversation-facts.ts";

const directory = process.argv[2];
mkdirSync(directory);
const box = new ImportSandbox();
box.talk("imported", "long ago");
box.import();

const check = "grep -q good a.txt";
mkdirSync(join(box.root, ".slipway"));
writeFileSync(
  join(box.root, ".slipway/config.json"),
  JSON.stringify({ checks: { good: check.split(" ") }, required_checks: ["good"] }),
);
listAsRecorded(box, { gate: true });

const claude = new FakeAgent(box, { id: "with-claude" });
claude.turn("Write it, with the password tangerine", () => {
  claude.edit("a.txt", "bad\n");
  claude.edit("password.txt", "tangerine\n");
  claude.send("SubagentStart", { agent_id: "helper", agent_type: "general-purpose" });
  claude.send("PermissionRequest", { tool_name: "Bash", tool_input: { command: "git commit" } });
  claude.shell("git add a.txt && git commit -qm Add");
});
claude.shell("echo good > a.txt && mv password.txt moved.txt");
claude.shell(check);
claude.stop("直しました");

claude.send("SessionStart", { source: "resume" });
claude.turn("Start a Run", () => {
  const call = claude.begin("Bash", { command: "slipway run Tidy" });
  box.ok(["run", "Tidy"], { env: claude.env });
  writeFileSync(join(box.root, "b.txt"), "seen while the command ran\n");
  box.ok(["diff"]);
  claude.endCommand(call);
});
box.ok(["undo", "--yes"]);
claude.send("SessionEnd", { reason: "other" });
box.ok(["redact", claude.id], { input: "tangerine" });

const codex = new FakeAgent(box, { name: "codex", id: "with-codex" });
codex.turn("Look closely", () => codex.shell("echo no; exit 1"));
const journal = conversationPath(box.root, codex.id);
writeFileSync(journal, readFileSync(journal, "utf8").replace("Look closely", "Cook closely"));
box.ok(["repair", codex.id, "--yes"]);

const store = join(box.root, ".git/slipway");
const ids = readdirSync(join(store, "conversations")).filter((name) => !name.startsWith("."));
for (const kept of [
  ...ids.map((id) => `conversations/${id}`),
  "snapshots/objects",
  "snapshots/banned",
  "redacted",
])
  cpSync(join(store, kept), join(directory, "store", kept), { recursive: true });
for (const id of ids)
  writeFileSync(join(directory, `${id}.json`), `${JSON.stringify(await conversationFacts(box, id))}\n`);
removeScratch();
