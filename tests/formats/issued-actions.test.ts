// An Action's context is derived each time it is read, and must come out as the release that issued it derived it.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { historyFromBytes } from "../../src/engine/scan-history.ts";
import { actionView } from "../../src/run/views/action.ts";

/** By Run: the start of a digest of its briefs and contexts, computed with the first release's source. */
const RELEASED = {
  "226a53de-0fee-4f82-b969-d380708f9683": "5e09b1eb8ef12a05",
  "4903809c-25c7-4192-9fee-27f1f5225ed9": "5dd84bae9ac7635d",
  "4c29dc11-a79c-4b15-97aa-5c326ce42769": "d6413b67aaec2eec",
  "508aef15-e898-4f55-a569-64c64caa7af8": "8dac43aeb44b021a",
  "50a7e823-a6a1-478b-a2e2-d592760a8ea3": "fce9bd82b40ca0e7",
  "645e0694-0a88-4562-92ae-75f821fef890": "2cf553b2c5d16d1c",
  "6ad99260-46e1-4b64-a1a2-254b9dac8ddb": "b0bc6429e93b372b",
  "8ab2fda7-0a02-49b3-8c1a-ce0750826a16": "8a87906214a99e5a",
  "b8d31bc7-3173-437a-b49a-9b34f4e0ab1f": "ef111adf3bf1241a",
  "c3270a92-84f5-4988-8c97-a910e52a63eb": "a85e5492c16ae293",
  "cf505256-886b-4efb-9b41-b1fdf0610fbf": "e0dab9d9854c82ca",
  "da6c7e2d-4259-48d7-b7cc-ef5fe07ae762": "5dd84bae9ac7635d",
  "e107653e-7c2a-4f86-b3e0-5dba15f9167a": "5dd84bae9ac7635d",
  "f23461a6-035c-4074-ac5d-62ab04650e80": "96552f52173896a5",
  "f958549b-2959-4034-b053-c7221a864874": "8a87906214a99e5a",
  "ff9ed5c7-f9c8-474b-8e6a-16d4eba491dc": "5dd84bae9ac7635d",
};

test.each(Object.entries(RELEASED))("the Actions of Run %s are the same, byte for byte", (id, digest) => {
  const journal = readFileSync(join(import.meta.dirname, "../fixtures/format-1", id, "journal.jsonl"));
  const { run } = historyFromBytes(journal).history;
  const actions = [...run.steps.values()].map((step) => actionView(run, step));
  const texts = JSON.stringify(actions.map(({ brief, context }) => [brief, context]));
  expect(Bun.SHA256.hash(texts, "hex")).toStartWith(digest);
});
