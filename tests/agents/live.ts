// The story with the real programs, which takes minutes. scripts/try-agents runs it; the suite replays its captures.
import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { MockModel } from "../support/mock-model.ts";
import { Sandbox } from "../support/sandbox.ts";
import { saveCapture, spyOnHooks } from "./capture.ts";
import { PROGRAMS } from "./programs.ts";
import { expectStory, PROMPTS, scriptFor } from "./story.ts";

for (const [agent, program] of Object.entries(PROGRAMS)) {
  test.concurrent(`${agent} is recorded, blamed, undone and imported`, async () => {
    const box = new Sandbox();
    using model = new MockModel(scriptFor(program, box.root));
    const TMPDIR = join(box.base, "tmp");
    mkdirSync(TMPDIR);
    Object.assign(box.env, { TMPDIR, PWD: box.root }, program.connect(box.home, `${model.url}/v1`));
    spyOnHooks(box);
    box.ok(["record", "--tool", agent, "--yes"]);

    for (const [index, prompt] of PROMPTS.entries()) {
      const { code, stderr } = await box.spawn(program.args(prompt, index > 0), { program: [agent] }).done;
      expect(code, stderr).toBe(0);
    }
    if (process.env.SLIPWAY_CAPTURE) saveCapture(box, agent, model.served);
    expectStory(box, agent, model.served);
  });
}
