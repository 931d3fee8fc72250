import { expect, test } from "bun:test";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Transaction } from "../../src/hosts/transaction.ts";
import { readPath } from "../../src/hosts/worktree-files.ts";
import { faultTest, sweep, traced } from "../support/faults.ts";
import { Sandbox } from "../support/sandbox.ts";
import { filesOf, install, skillPath, worktreeOf } from "./support.ts";

/** One host with an edit and a missing file, so that a refresh of two hosts creates, replaces and removes. */
function halfInstalled() {
  const box = new Sandbox();
  install(box, "--tool", "claude");
  box.write(".claude/skills/slipway-clarify/references/decision-interview.md", "mine\n");
  rmSync(join(box.root, skillPath("claude", "run")));
  return box;
}

const REFRESH = ["install", "--json", "--refresh", "--tool", "claude,pi"];

/** The other capabilities' files are handled just as run's are. */
const onSomeFiles = ({ path }) =>
  path !== "stdout" && !/slipway-(propose|decompose|implement|review|workflow)/.test(path);

for (const args of [REFRESH, ["uninstall", "--json"]]) {
  faultTest(`${args[0]} changes nothing if a write, sync, rename or mkdir fails`, async () => {
    const box = halfInstalled();
    const before = worktreeOf(box);
    const check = ({ error }, fault) => {
      expect(error).toMatchObject({
        code: `${args[0]}_failed`,
        message: expect.stringContaining(fault.name),
      });
      expect(error.details.report).toMatchObject({
        transaction_outcome: "rolled_back",
        written: [],
        removed: [],
        recovery_artifacts: [],
      });
      expect(worktreeOf(box)).toEqual(before);
    };
    const faults = await sweep(box, args, check, { faults: ["EIO", "ENOSPC"], only: onSomeFiles });
    expect(faults.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["write", "sync"]));
  });
}

for (const args of [REFRESH, ["uninstall", "--json"], ["uninstall", "--json", "--tool", "claude"]]) {
  faultTest(`${args.join(" ")}, killed at any change, is finished by running it again`, async () => {
    const [box, control] = [halfInstalled(), halfInstalled()];
    control.ok(args);
    const check = () => {
      box.ok(args);
      expect(filesOf(box)).toEqual(filesOf(control));
    };
    const only = (fault) => onSomeFiles(fault) && ["rename", "remove"].includes(fault.kind);
    await sweep(box, args, check, { faults: ["KILL"], only });
  });
}

faultTest("a change of layout, killed at any change, is finished by running it again", async () => {
  const [box, control] = [new Sandbox(), new Sandbox()];
  const args = ["install", "--refresh", "--tool", "kiro", "--surface", "ide", "--layout", "revised"];
  install(box, "--tool", "kiro", "--surface", "ide");
  control.ok(args);
  const check = () => {
    box.ok(args);
    expect(filesOf(box)).toEqual(filesOf(control));
  };
  const only = ({ kind, path }) => /slipway-run|manifest/.test(path) && ["rename", "remove"].includes(kind);
  await sweep(box, args, check, { faults: ["KILL"], only });
});

faultTest("an uninstall whose third removal fails puts the first two back", async () => {
  const box = halfInstalled();
  const before = worktreeOf(box);
  const { result } = await traced(box, ["uninstall"], { inject: "?unlink,?unlinkat:error=EIO:when=3" });
  expect(result.error.details.transaction_outcome).toBe("rolled_back");
  expect(worktreeOf(box)).toEqual(before);
});

faultTest("a rollback that fails too keeps the old files, and names them", async () => {
  const box = halfInstalled();
  const before = filesOf(box);
  const { result } = await traced(box, REFRESH, { inject: "?rename,?renameat,?renameat2:error=EIO:when=2+" });

  const { transaction_outcome, recovery_artifacts } = result.error.details.report;
  expect(transaction_outcome).toBe("ambiguous");
  expect(recovery_artifacts).toHaveLength(2);
  for (const path of recovery_artifacts) {
    expect(result.error.message).toContain(path);
    expect(filesOf(box)[path]).toEqual(before[path.replace(/\.([^/]+)\.slipway-old$/, "$1")]);
  }
});

faultTest("a change whose cleanup fails is reported as made", async () => {
  const box = new Sandbox();
  const { written } = install(box, "--tool", "pi");
  const { result } = await traced(box, ["install", "--refresh"], {
    inject: "?unlink,?unlinkat:error=EIO:when=1",
  });
  expect(result.error.details.report).toMatchObject({
    transaction_outcome: "committed",
    written,
    recovery_artifacts: [expect.stringMatching(/\.slipway-old$/)],
  });
});

test("an edit made in the middle of the change is kept, and the change undone", () => {
  const box = new Sandbox();
  const paths = ["d/first", "d/second"];
  for (const path of paths) box.write(path, "old");
  const after = { bytes: Buffer.from("new"), mode: 0o644 };
  const steps = paths.map((path) => ({ path, before: readPath(box.root, path), after }));
  const interfering = {
    rename(from, to) {
      box.write("d/second", "edited");
      renameSync(from, to);
    },
  };

  expect(new Transaction(interfering, box.root).run(steps, paths)).toEqual({
    outcome: "rolled_back",
    errors: ["d/second was changed by something else meanwhile"],
    leftovers: [],
  });
  expect(paths.map((path) => box.read(path))).toEqual(["old", "edited"]);
});
