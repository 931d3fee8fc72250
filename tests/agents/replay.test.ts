// What the real programs sent and wrote under scripts/try-agents.
import { test } from "bun:test";
import { recordedSandbox } from "../capture/support.ts";
import { replayCapture } from "./capture.ts";
import { PROGRAMS } from "./programs.ts";
import { expectStory } from "./story.ts";

test.each(Object.keys(PROGRAMS))("%s is recorded, blamed, undone and imported", (agent) => {
  const box = recordedSandbox();
  expectStory(box, agent, replayCapture(box, agent));
});
