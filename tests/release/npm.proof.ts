// The ways in that need only Node, under the last npm that runs install scripts and the first that does not.
import { describe, expect } from "bun:test";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { PROJECT, Sandbox, scratchDirectory } from "../support/sandbox.ts";
import { testGiven } from "../support/tools.ts";
import { cloneAt, run, source } from "./source.ts";
import { wholeRun } from "./whole-run.ts";

/** What follows `npm install -g` in docs/install.md. */
const ROUTES = {
  "a packed tarball"(env) {
    const out = scratchDirectory();
    const name = run(["npm", "pack", "--silent", "--pack-destination", out], { cwd: source.root, env });
    return [join(out, name.trim())];
  },
  "a Git URL": () => ["--allow-git=root", `git+file://${source.root}`],
};

describe.each(["11", "12"])("under npm %s", (major) => {
  const tools = join(PROJECT, ".tools", `npm-${major}`);
  const test = testGiven(existsSync(join(tools, "npm")), `npm ${major}`);
  const withoutBun = process.env.PATH.split(delimiter).filter((path) => !existsSync(join(path, "bun")));
  const env = { PATH: [tools, ...withoutBun].join(delimiter) };

  test("the README's first command works in a new clone", () => {
    expect(run(["npm", "--version"], { env })).toStartWith(`${major}.`);
    expect(run(["scripts/slipway", "--help"], { cwd: cloneAt("slipway"), env })).toContain("USAGE slipway");
  });

  for (const [route, locate] of Object.entries(ROUTES)) {
    test(`npm install -g of ${route} gives a slipway that completes a Run`, async () => {
      const prefix = scratchDirectory();
      const install = ["npm", "install", "--global", "--prefer-offline", "--no-audit", "--prefix", prefix];
      run([...install, ...locate(env)], { cwd: prefix, env });

      const box = new Sandbox({ program: [join(prefix, "bin/slipway")] });
      box.commit({ "bunfig.toml": 'preload = ["./intruder.js"]', "intruder.js": "process.exit(42)" });
      wholeRun(box);
      expect(box.ok(["install", "--tool", "claude", "--json"]).json.written).not.toBeEmpty();
      expect(box.ok(["--version"]).stdout).toStartWith("slipway ");
      expect(box.slipway(["status", "no-such-run"]).code).toBe(3);

      // A signal to the launcher must reach slipway, which then ends its check.
      box.start("Another");
      const { child, done } = box.spawn(["check", "--", "sh", "-c", "touch started; exec sleep 100"]);
      while (!existsSync(join(box.root, "started")) && child.exitCode === null) await Bun.sleep(10);
      child.kill("SIGTERM");
      expect(await done).toMatchObject({ code: 143, signal: null });
    });
  }
});
