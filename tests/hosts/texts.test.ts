import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { CAPABILITIES } from "../../src/hosts/capabilities.ts";
import { GUIDES } from "../../src/hosts/guides.ts";
import { changeEnvelope, sourceFlags } from "../support/envelopes.ts";
import { issueReply, mockGitHub } from "../support/github.ts";
import { asking, suggesting } from "../support/outcomes.ts";
import { Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { codeSpans, fill, guide, putOnPath, shell, shownBlocks, shownCommands, shownFile } from "./shown.ts";
import { install, skillPath } from "./support.ts";

const TEXTS = [...CAPABILITIES.map(({ body }) => body), ...GUIDES.map(({ markdown }) => markdown)];
const textOf = (topic) => GUIDES.find((each) => each.topic === topic).markdown;
const example = (name) => JSON.parse(shownFile(textOf("protocol"), name));

const orienting = (box) => box.start();
const implementing = (box) => box.submit(orienting(box), suggesting("implement"));
const pinned = (box) => box.start("Goal", ...sourceFlags(box));

function reviewing(box) {
  const state = implementing(box);
  box.write("report.ts", "changed");
  return box.submit(state, { implementation: example("implementation") });
}

const stopped = (begin) => (box) => box.ok(["stop", "--json", begin(box).run_id]).json;

/** The state in which a command is meant to be run. The first match applies. */
const SCENES = [
  [/--confirm-destructive/, (box) => box.submit(implementing(box), { pause: example("pause") })],
  [/ answer /, (box) => box.submit(orienting(box), asking())],
  [/--finding/, reviewing],
  [/--then| submit /, orienting],
  [/ resume RUN --/, stopped(pinned)],
  [/ resume /, stopped(orienting)],
  [/--section/, pinned],
  [/\bRUN\b/, implementing],
  [/./, () => ({})],
];

describe("a command that a text shows works", () => {
  const commands = new Set(TEXTS.flatMap(shownCommands).filter((command) => command.startsWith("slipway ")));
  for (const command of commands) {
    testWith("gh")(command, async () => {
      const box = new Sandbox();
      putOnPath(box);
      box.git("remote", "add", "origin", "https://github.com/example/shop.git");
      using _ = mockGitHub(box, ({ body }) => issueReply(changeEnvelope(), body));
      box.commit({ "report.ts": "", "goal.txt": "Goal", "answer.txt": "Commas" });

      const { run_id, action } = SCENES.find(([pattern]) => pattern.test(command))[1](box);
      const values = {
        RUN: run_id,
        ACTION: action?.action_id,
        KEY: "outcome",
        DIGEST: example("pause").destructive_request.scope_sha256,
      };
      box.write("outcome.json", fill(shownFile(textOf("protocol"), "outcome.json"), values));
      box.write("envelope.json", JSON.stringify(changeEnvelope()));
      const { stdout, stderr } = await shell(box, fill(command, values));
      expect(stdout + stderr).not.toBe("");
    });
  }
});

test("any other command is in a guide that has a test of its own", () => {
  const others = (text) => shownCommands(text).some((command) => !command.startsWith("slipway "));
  expect(TEXTS.filter(others)).toEqual([textOf("sandbox"), textOf("publish")]);
});

testWith("gh")("each flag that a text mentions exists", () => {
  const box = new Sandbox();
  const help = [
    ...["run", "done", "ask", "resume", "check"].map((command) => box.ok([command, "--help"]).stdout),
    box.exec(["gh", "issue", "edit", "--help"], { env: { GH_TELEMETRY: "false" } }).stdout,
  ].join();
  const flags = TEXTS.flatMap(codeSpans).flatMap((span) => /^--[\w-]+/.exec(span) ?? []);
  expect(flags).toContain("--supersedes");
  expect(help.match(/--[\w-]+/g)).toEqual(expect.arrayContaining(flags));
});

testWith("pwsh")("the PowerShell guide's commands work, and its texts arrive whole", async () => {
  const box = new Sandbox();
  putOnPath(box);
  const env = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
  const pwsh = async (script) => {
    const program = ["pwsh", "-NoProfile", "-NonInteractive", "-Command"];
    expect(await box.spawn([script], { program, env }).done).toMatchObject({ code: 0 });
  };
  const [start, ...steps] = shownBlocks(textOf("powershell"), "powershell");
  const hereString = (script) => /@'\n(.*)\n'@/s.exec(script)[1];

  await pwsh(start);
  const [RUN] = readdirSync(box.runPath(""));
  const ACTION = box.status(RUN).current_action.action_id;
  await pwsh(fill(steps.join(""), { RUN, ACTION }));
  const { goal, actions } = box.status(RUN);
  expect([goal.trim(), actions[0].outcome.summary]).toEqual([start, steps[0]].map(hereString));
});

test("the protocol guide's review is accepted", () => {
  const box = new Sandbox();
  expect(box.submit(reviewing(box), { review: example("review") }).action.kind).toBe("summarize");
});

test("slipway-run is at most 8,000 bytes", () => {
  const box = new Sandbox();
  install(box, "--tool", "claude");
  expect(Buffer.byteLength(box.read(skillPath("claude", "run")))).toBeLessThanOrEqual(8000);
});

test("no capability holds what a host would expand: an argument, a shell command or a file", () => {
  for (const { body } of CAPABILITIES) expect(body).not.toMatch(/\$(ARGUMENTS|\d|\{)|!`|(^|\s)@\w/);
});

test("guide lists its topics, prints each outside any repository, and names a mistyped one", () => {
  const box = new Sandbox();
  box.root = box.home;
  const { topics } = box.ok(["guide", "--json"]).json;
  expect(topics.map(({ topic }) => guide(box, topic))).toEqual(GUIDES.map(({ markdown }) => markdown));
  expect(box.slipway(["guide", "pubish"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Did you mean .?publish/),
  });
});
