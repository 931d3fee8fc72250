import { expect } from "bun:test";
import { findCommand } from "../../src/cli/parse.ts";
import { everyCommand } from "../../src/cli/registry.ts";
import { Stage } from "../drive/stage.ts";
import { UNDER_DENO } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { EXECUTABLE, NEEDED, STORIES, script } from "./stories.ts";

const test = testWith("deno", ...NEEDED);
const tried = new Set();

class DenoStage extends Stage {
  constructor() {
    super(script(), { program: UNDER_DENO });
  }

  argv(args, options) {
    // A story may prepare its scene with the executable, which is quicker.
    if (options?.program !== EXECUTABLE) tried.add(findCommand(args).path.join(" "));
    return super.argv(args, options);
  }
}

for (const [name, story] of Object.entries(STORIES)) {
  test(`under Deno: ${name}`, async () => {
    using stage = new DenoStage();
    await story(stage);
  });
}

test("the stories above tried every command", async () => {
  const all = (await everyCommand()).map(({ path }) => path.join(" "));
  expect(all.filter((name) => !tried.has(name))).toEqual([]);
});
