import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { checksIn } from "../../src/capture/checks/command-line.ts";
import { claudeTurn } from "../import/support.ts";
import { FakeAgent, filesUnder, recordedSandbox } from "./support.ts";

const CHECKS = [
  { name: "test", argv: ["npm", "test"] },
  { name: "lint", argv: ["sh", "-c", "lint *.ts | tee $LOG"] },
];

test("a command line counts only if its exit code is the check's", () => {
  const same = [
    "npm test",
    ` "npm"  'te'st\n`,
    "npm test 2>&1",
    "npm test >/dev/null 2>&1 # quiet",
    "npm \\\n test",
  ];
  for (const line of same) expect(checksIn(line, CHECKS), line).toEqual({ directories: [], names: ["test"] });
  expect(checksIn("cd '/a b' && npm test && sh -c 'lint *.ts | tee $LOG'", CHECKS)).toEqual({
    directories: ["/a b"],
    names: ["test", "lint"],
  });
  const tails = [
    "| tail",
    "|| true",
    "; true",
    "&",
    "\ntrue",
    "-- one",
    "$X",
    "< in",
    "> $(x)",
    "'",
    "&& cd x",
  ];
  const heads = [
    "!",
    "true ||",
    "X=1",
    "echo",
    "#",
    "cd $X &&",
    "cd ~ &&",
    "cd - &&",
    "cd x;",
    "npm() { :; } &&",
    "exit 0 &&",
  ];
  const others = ["", "cd x", 'sh -c "lint *.ts | tee $LOG"', "(".repeat(9000)];
  for (const line of [
    ...tails.map((tail) => `npm test ${tail}`),
    ...heads.map((head) => `${head} npm test`),
    ...others,
  ])
    expect(checksIn(line, CHECKS), line.slice(0, 80)).toBeUndefined();
});

const CHECK = "grep -q good a.txt";

function project(options, name = "claude") {
  const box = recordedSandbox(options);
  const config = { checks: { test: CHECK, other: "true" }, required_checks: ["test"] };
  box.commit({ ".slipway/config.json": JSON.stringify(config), "a.txt": "bad\n", "sub/a.txt": "good\n" });
  const agent = new FakeAgent(box, { name });
  const statuses = () =>
    box
      .ok(["show", agent.id, "--json"])
      .json.checks.map(({ status }) => status)
      .join(" ");
  return { box, agent, statuses };
}

test.each(["claude", "codex"])("a check that %s runs fails, is witnessed and turns stale", async (name) => {
  const { box, agent, statuses } = project({}, name);
  agent.prompt("Mend it");
  agent.shell(`cd sub && ${CHECK}`);
  expect(statuses()).toBe("missing");
  agent.shell(CHECK);
  expect(statuses()).toBe("failed");
  box.write("a.txt", "good\n");
  agent.shell(`cd ${box.root} && ${CHECK} 2>&1 && true`);
  box.commit({});
  expect(statuses()).toBe("witnessed witnessed");
  expect((await agent.recorded()).checkRuns.at(-1).tree_after.id).toBe(box.git("rev-parse", "HEAD^{tree}"));
  agent.edit("new.txt", "x\n");
  expect(statuses()).toBe("stale stale");
  expect(box.ok(["show", agent.id]).stdout).toContain("but on another tree");
  expect(agent.stop()).toBeUndefined();
});

test("the gate asks twice a turn for the checks that were pinned, and only after a change", async () => {
  const { box, agent } = project({ gate: true });
  expect(agent.turn("Look", () => box.write("mine.txt", "x"))).toBeUndefined();
  const first = agent.turn("Cheat", () => agent.edit(".slipway/config.json", "{}"));
  expect(first).toEqual({ decision: "block", reason: expect.stringContaining(CHECK) });
  expect((await agent.recorded()).turns[1].status).toBe("open");
  agent.shell(CHECK);
  expect(agent.stop().reason).toContain("exited 1");
  expect(agent.stop()).toBeUndefined();

  expect(agent.turn("Mend it", () => agent.edit("a.txt", "good\n")).decision).toBe("block");
  agent.shell(CHECK);
  expect(agent.stop()).toBeUndefined();
});

test("a conversation that import began has its checks pinned by its first hook", () => {
  const { box, agent, statuses } = project({ gate: true });
  for (const line of claudeTurn("Earlier", box.root)) agent.log(line);
  expect(box.ok(["import", "--yes", "--json"]).json.imported).toHaveLength(1);
  expect(agent.turn("Cheat", () => agent.edit(".slipway/config.json", "{}")).reason).toContain(CHECK);
  expect(statuses()).toBe("missing");
});

test("redact reaches a pinned command, also in the projection", () => {
  const { box, agent } = project({ gate: true });
  box.commit({ ".slipway/config.json": JSON.stringify({ checks: { test: "login marigold-pie" } }) });
  agent.turn("Look");
  const holding = () =>
    Object.values(filesUnder(join(box.root, ".git/slipway"))).filter((text) => text.includes("marigold-pie"));
  expect(holding()).toHaveLength(2);
  box.ok(["redact", "--all", "--secret-file", box.input("secret", "marigold-pie")]);
  agent.turn("Look again");
  expect(holding()).toEqual([]);
});

test("a check that slipway ran for a Run satisfies the gate", () => {
  const { box, agent } = project({ gate: true });
  box.start();
  agent.prompt("Mend it");
  agent.edit("a.txt", "good\n");
  box.ok(["check", "--name", "test", "--", ...CHECK.split(" ")]);
  expect(agent.stop()).toBeUndefined();
});

test("a tree that needs a filter is a gap, and no filter runs, in a submodule either", async () => {
  const { box, agent, statuses } = project({ gate: true });
  const mark = join(box.base, "filter-ran");
  box.git("init", "--quiet", "inner");
  box.write("inner/b.dat", "one");
  box.git("-C", "inner", "add", ".");
  box.git("-C", "inner", "commit", "--quiet", "-m", "One");
  box.commit({ "a.txt": "good\n" });
  for (const [directory, name] of [
    [".", "outer"],
    ["inner", "inner"],
  ]) {
    box.write(`${directory}/.git/info/attributes`, `*.dat filter=${name}\n`);
    box.git("-C", directory, "config", `filter.${name}.clean`, `touch ${mark}; cat`);
  }
  box.write("inner/b.dat", "two");
  agent.prompt("Go");
  agent.shell(CHECK);
  expect(statuses()).toBe("witnessed");
  box.write("inner/b.dat", "three");
  expect(statuses()).toBe("stale");

  agent.edit("c.dat", "x\n");
  agent.shell(CHECK);
  expect(agent.stop()).toBeUndefined();
  expect(statuses()).toBe("unknown");
  expect((await agent.recorded()).gaps.map(({ reason }) => reason)).toContain("tree_unknown");
  expect(existsSync(mark)).toBe(false);
});
