// `import` beside what hooks recorded, and what was taken out since.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Forgotten } from "../../src/engine/forgotten.ts";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { FakeAgent, listAsRecorded } from "../capture/support.ts";
import { faultTest, sweep } from "../support/faults.ts";
import { ImportSandbox } from "./support.ts";

test("older turns go before those that hooks recorded, which stay as they are", async () => {
  const sandbox = new ImportSandbox();
  listAsRecorded(sandbox);
  const agent = new FakeAgent(sandbox, { id: "talk" });
  agent.transcript = sandbox.transcript("talk");
  sandbox.talk("talk", "old", { branch: "before" });
  agent.prompt("As the hook has it");
  sandbox.talk("talk", agent.turnKey, { at: Date.now() - 10 });
  agent.stop("So it was");
  expect(sandbox.usage("talk")).toMatchObject({ totals: { output: 14 }, replies_in_no_turn: 2 });

  expect(sandbox.import().imported).toMatchObject([{ is_new: false, turns_added: 1 }]);
  expect(await sandbox.turns("talk")).toMatchObject([
    { status: "finished", prompts: ["old"], reply: "Did old" },
    {
      status: "finished",
      prompts: ["As the hook has it"],
      reply: "So it was",
      commands: [["echo turn-1", 2]],
    },
  ]);
  expect(await sandbox.conversation("talk")).toMatchObject({ origin: "hooks", place: { branch: "main" } });
  expect(sandbox.usage("talk")).toMatchObject({ totals: { output: 14 }, replies_in_no_turn: 0 });
});

test("hooks go on with a conversation that was imported", async () => {
  const sandbox = new ImportSandbox();
  sandbox.talk("talk", "old");
  sandbox.import();
  listAsRecorded(sandbox);
  const agent = new FakeAgent(sandbox, { id: "talk" });
  agent.transcript = sandbox.transcript("talk");
  agent.turn("More", () => sandbox.talk("talk", agent.turnKey, { at: Date.now() }));
  rmSync(agent.transcript);
  expect(sandbox.usage("talk").turns.map(({ totals }) => totals.output)).toEqual([7, 7]);
});

test("what was pruned stays out, and so do texts from before a redaction", async () => {
  const sandbox = new ImportSandbox();
  const forgotten = new Forgotten(nativeDisk(), join(sandbox.root, ".git"));
  sandbox.talk("pruned", "one");
  sandbox.talk("redacted", "two", { prompt: "the plan is tangerine", command: "echo tangerine" });
  for (const kind of ["pruned", "redacted"]) await forgotten.mark(kind, kind, new Date().toISOString());
  sandbox.talk("redacted", "three", { at: Date.now() + 1000 });
  expect(sandbox.import()).toMatchObject({ imported: [{ id: "redacted" }], pruned: 1 });
  expect((await sandbox.turns("redacted")).map(({ prompts }) => prompts)).toEqual([[], ["three"]]);
  expect(sandbox.filesWith("tangerine")).toBe("");
});

faultTest("killed at any write, it is finished by the next", async () => {
  const sandbox = new ImportSandbox();
  sandbox.talk("grown", "one");
  sandbox.import();
  sandbox.talk("grown", "two");
  sandbox.talk("new", "three");
  const check = async () => {
    sandbox.import();
    const turns = [...(await sandbox.turns("grown")), ...(await sandbox.turns("new"))];
    expect(turns.map(({ prompts, reply }) => `${prompts}: ${reply}`)).toEqual([
      "one: Did one",
      "two: Did two",
      "three: Did three",
    ]);
  };
  await sweep(sandbox, ["import", "--yes", "--json"], check, { faults: ["KILL"] });
});
