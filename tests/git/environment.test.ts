// What containers and sandboxes do to Git.
import { expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../src/git/git.ts";
import { Sandbox } from "../support/sandbox.ts";
import { testGiven } from "../support/tools.ts";

const counted = (...settings) =>
  Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(settings.length)],
    ...settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]);

test("of the configuration in the environment, safe.directory reaches Git and no other setting does", () => {
  const box = new Sandbox({ name: "it's mine" });
  box.write("new", "");
  const ignoreAll = box.input("ignore", "*\n");
  const env = { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" };
  expect(box.slipway(["run", "A goal"], { env }).error.message).toContain("dubious ownership");

  const settings = [
    ["core.excludesFile", ignoreAll],
    ["safe.directory", box.root],
  ];
  const alias = ["-c", 'alias.with=!exec "$@" #', "with"];
  for (const options of [
    { env: { ...env, ...counted(...settings) } },
    { env, via: ["git", ...settings.flatMap((setting) => ["-c", setting.join("=")]), ...alias] },
  ]) {
    const { run_id } = box.ok(["run", "--json", "A goal"], options).json;
    expect(box.status(run_id).initial_git.dirty_files).toEqual(["new"]);
  }
});

test("the file system monitor is turned off with the one value that no Git takes for a program", async () => {
  const box = new Sandbox();
  box.git("config", "core.fsmonitor", "touch ../ran #");
  box.start();
  expect(existsSync(join(box.base, "ran"))).toBe(false);
  expect(String(await git(box.root, ["config", "core.fsmonitor"]))).toBe("\n");
});

const canMount = Bun.which("unshare") !== null && Bun.spawnSync(["unshare", "-rm", "true"]).success;
const mountTest = testGiven(canMount, "unshare -rm");

/** Runs slipway while /dev/null is mounted over `name`. */
const masked = (box, name, args) =>
  box.ok(args, { via: ["unshare", "-rm", "sh", "-ec", 'mount --bind /dev/null "$0"; exec "$@"', name] });
const checksOf = (box) => box.ok(["stats", "--json"]).json.runs[0].outcome.checks;

mountTest("a sandbox's /dev/null over an untracked name is no file to a check or a step", () => {
  const box = new Sandbox();
  const { run_id } = box.start();
  const stub = box.write(".bashrc", "");
  masked(box, ".bashrc", ["check", "--name", "test", "--", "true"]);
  masked(box, ".bashrc", ["done", "-m", "Looked around"]);
  rmSync(stub);
  expect(checksOf(box)).toBe("passed");
  const { initial_git, current_git } = box.status(run_id);
  expect(current_git).toEqual(initial_git);
});

mountTest("a check does not vouch for a real file that /dev/null hid from it", () => {
  for (const name of ["README.md", "untracked"]) {
    const box = new Sandbox();
    box.write(name, "Edited\n");
    box.start("A goal", "--no-review");
    masked(box, name, ["check", "--name", "test", "--", "true"]);
    expect(box.slipway(["verify", "--checks"]).code).toBe(3);
  }
});
