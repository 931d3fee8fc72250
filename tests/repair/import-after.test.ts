// The agents' transcripts outlast a redaction or a prune, and `import` must not bring either back from them.
import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ImportSandbox } from "../import/support.ts";
import { conversationPath } from "../support/conversations.ts";
import { filesWith, storeOf } from "./store-search.ts";

const SECRET = "purple-otter-marmalade-7731";
const leaking = { prompt: `Use ${SECRET}`, command: `login ${SECRET}`, branch: SECRET };

test("a secret stays out of turns and conversations that were not yet imported, and later turns come whole", async () => {
  const box = new ImportSandbox();
  box.talk("first", "one", leaking);
  box.import();
  box.talk("first", "two", leaking);
  box.talk("fork", "one", leaking);
  box.talk("clean", "other");
  const { json } = box.ok(["redact", "--all", "--json"], { input: SECRET });
  expect(json.withheld_from_import.sort()).toEqual(["first", "fork"]);

  box.talk("first", "three", { at: Date.now() + 1000 });
  box.import();
  expect(filesWith(box, SECRET)).toEqual([]);
  expect((await box.turns("first")).map(({ prompts }) => prompts)).toEqual([
    ["Use [REDACTED]"],
    [],
    ["three"],
  ]);
  expect((await box.turns("clean"))[0].prompts).toEqual(["other"]);
  expect(readFileSync(join(storeOf(box), "redacted/fork"), "utf8")).toMatch(/^[\d-]+T[\d:.]+Z\n$/);
});

test("a secret stays out when a repair has lost the record of its redaction", async () => {
  const box = new ImportSandbox();
  box.talk("talk", "one", leaking);
  box.import();
  box.ok(["redact", "talk"], { input: SECRET });
  writeFileSync(conversationPath(box.root, "talk"), "garbage\n");
  box.ok(["repair", "talk", "--yes"]);
  expect(box.import().imported).toMatchObject([{ id: "talk", turns_added: 1 }]);
  expect(filesWith(box, SECRET)).toEqual([]);
});

test("a pruned conversation stays out, even once its transcript has grown", () => {
  const box = new ImportSandbox();
  box.talk("talk", "zebrafish");
  box.import();
  box.ok(["prune", "--conversations", "--ended", "--yes"]);
  box.talk("talk", "more");
  expect(box.import()).toMatchObject({ imported: [], pruned: 1 });
  expect(filesWith(box, "zebrafish")).toEqual([]);
});
