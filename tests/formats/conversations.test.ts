// The conversations that any release recorded must open, whole, in this one. record-conversations.ts makes the fixtures.
import { expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { conversationEvent } from "../../src/conversation/events.ts";
import { FakeAgent, recordedSandbox } from "../capture/support.ts";
import { verifyJournal } from "../repair/verifier.ts";
import { conversationPath } from "../support/conversations.ts";
import { conversationFacts } from "./conversation-facts.ts";

const FIXTURES = join(import.meta.dirname, "../fixtures");

const kept = readdirSync(FIXTURES)
  .filter((set) => set.startsWith("conversations-"))
  .flatMap((set) =>
    readdirSync(join(FIXTURES, set))
      .filter((name) => name.endsWith(".json"))
      .map((name) => ({
        set,
        id: basename(name, ".json"),
        facts: JSON.parse(readFileSync(join(FIXTURES, set, name), "utf8")),
      })),
  );

test.each(kept)(
  "$set: $id says what it said, verifies with its snapshots, and goes on",
  async ({ set, id, facts }) => {
    const box = recordedSandbox();
    cpSync(join(FIXTURES, set, "store"), join(box.root, ".git/slipway"), { recursive: true });
    expect(await conversationFacts(box, id)).toMatchObject(facts);
    expect(box.ok(["show", id, "--json"]).json.turns).toHaveLength(facts.turns.length);

    const agent = new FakeAgent(box, { name: facts.agent, id });
    agent.send("UserPromptSubmit", { prompt: "Go on", prompt_id: "later", turn_id: "later" });
    expect((await agent.recorded()).turns.flatMap(({ prompts }) => prompts)).toContain("Go on");
    const projection = JSON.parse(readFileSync(conversationPath(box.root, id, "conversation.json"), "utf8"));
    expect(verifyJournal(readFileSync(conversationPath(box.root, id)), projection)).toEqual(
      box.ok(["verify", id, "--json"]).json.integrity.head,
    );
  },
);

test("every type of a conversation's event is in a fixture", () => {
  const types = new Set(kept.flatMap(({ facts }) => facts.events));
  const all = conversationEvent.options.map(({ entries }) => entries.type.literal);
  expect(all.filter((type) => !types.has(type))).toEqual([]);
});
