// The released x64 executable under Wine, which checks our use of the Windows API, but not NTFS.
import { afterAll, expect } from "bun:test";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { outcomeFor } from "../../support/outcomes.ts";
import { submitArgs } from "../../support/sandbox.ts";
import { TOUR } from "../tour.ts";
import { durabilityCheck, wholeRun } from "../whole-run.ts";
import { ARGUMENTS, HOLD, hold, stopWine, windowsPath, windowsSandbox, wineTest } from "./wine/wine.ts";

afterAll(stopWine);

function goMutexName(box, id) {
  const commonDir = windowsPath(join(box.root, ".git")).toLowerCase();
  return `Global\\slipway-run-${Bun.SHA256.hash(`${commonDir}\0${id}`, "hex")}`;
}

const submit = (box, state, fields, options) =>
  box.spawn(submitArgs(state), { ...options, input: JSON.stringify(outcomeFor(state, fields)) });

const summaries = (box, id) => box.status(id).actions.flatMap(({ outcome }) => outcome?.summary ?? []);

const scan = (box, state) => hold(box, "file", windowsPath(box.runPath(state.run_id, "run.json")));

/** Starts a submit, and resolves once a virus scanner has made it try its last step again, with the lock taken. */
async function stalledSubmit(box, state) {
  const scanner = await scan(box, state);
  const trace = box.input("trace", "");
  const traced = { via: ["sh", "-c", 'exec "$@" 2>"$0"', trace], env: { WINEDEBUG: "-all,trace+file" } };
  const writer = submit(box, state, {}, traced);
  const renames = () => readFileSync(trace, "latin1").split("MoveFileWithProgressW").length - 1;
  while (renames() < 2 && writer.child.exitCode === null) await Bun.sleep(20);
  return { scanner, writer };
}

wineTest("Windows: a whole Run, and doctor says what is not promised", () => {
  const box = windowsSandbox({ name: "Dépôt with spaces" });
  expect(box.ok(["--version"]).stdout).toContain("target: windows-x64\n");
  const id = wholeRun(box);
  expect(box.status(id).workspace).toBe(windowsPath(box.root));
  expect(readdirSync(box.runPath(""))).toEqual([id]);
  expect(durabilityCheck(box)).toMatchObject({
    code: "runstore_durability_limited",
    detail: expect.stringContaining("NTFS"),
    durability: { level: "file_fsync_only", limitation: "directory_fsync_unsupported" },
  });
});

wineTest("Windows: of competing writers, one wins", async () => {
  const box = windowsSandbox();
  const state = box.start();
  const rivals = ["first", "second", "third", "fourth"];
  const results = await Promise.all(rivals.map((summary) => submit(box, state, { summary }).done));
  expect(results.map(({ code }) => code).sort()).toEqual([0, 3, 3, 3]);
  expect(summaries(box, state.run_id)).toEqual([rivals[results.findIndex(({ code }) => code === 0)]]);
});

wineTest("Windows: the Go tool's mutex keeps readers and writers out, until its holder dies", async () => {
  const box = windowsSandbox({ name: "MixedCase" });
  const id = box.start().run_id;
  // Without a second handle the mutex would vanish with its holder, and never be seen abandoned.
  await using _ = await hold(box, "handle", goMutexName(box, id));
  await using holder = await hold(box, "mutex", goMutexName(box, id));
  const refusals = await Promise.all(
    ["stop", "status"].map((command) => box.spawn([command, id, "--json"]).done),
  );
  expect(refusals.map(({ error }) => error.code)).toEqual(["run_busy", "run_busy"]);

  await holder.die();
  box.ok(["stop", id]);
  expect(box.status(id).state).toBe("stopped");
});

wineTest(
  "Windows: a writer killed with the lock held loses nothing, and its retry applies once",
  async () => {
    const box = windowsSandbox();
    const state = box.start();
    await using _ = await hold(box, "handle", goMutexName(box, state.run_id));
    const { scanner, writer } = await stalledSubmit(box, state);
    writer.child.kill("SIGKILL");
    expect((await writer.done).signal).toBe("SIGKILL");
    await scanner.die();
    expect(summaries(box, state.run_id)).toEqual(["Finished orient"]);
    box.submit(state);
    expect(summaries(box, state.run_id)).toEqual(["Finished orient"]);
  },
);

wineTest("Windows: a rename waits for a virus scanner, but not for ever", async () => {
  const box = windowsSandbox();
  const brief = await stalledSubmit(box, box.start("One"));
  await brief.scanner.die();
  expect((await brief.writer.done).code).toBe(0);

  const state = box.start("Two");
  await using _ = await scan(box, state);
  expect((await submit(box, state).done).error).toMatchObject({
    code: "mutation_committed_projection_stale",
    message: expect.stringContaining("another program has it open"),
  });
});

// Wine keeps an ACL as a mode, in which only the bits for others tell who else may enter.
wineTest("Windows: the store is its owner's alone, and a mutation makes it so again", () => {
  const box = windowsSandbox();
  const id = box.start().run_id;
  const paths = [box.runPath(".."), box.runPath(""), box.runPath(id), box.runPath(id, "journal.jsonl")];
  const openToOthers = () => paths.filter((path) => statSync(path).mode & 0o007);
  expect(openToOthers()).toEqual([]);
  // Not the store itself: Wine cannot cut an existing directory off from its parent's ACL.
  for (const path of paths.slice(1)) chmodSync(path, 0o755);
  box.ok(["stop", id]);
  expect(openToOthers()).toEqual([]);
});

// Wine shows a symlink to a directory as a junction.
wineTest("Windows: a reparse point in the store is refused", () => {
  const box = windowsSandbox();
  const id = box.start().run_id;
  for (const [path, code] of [
    [box.runPath(id), "run_journal_invalid"],
    [box.runPath(""), "runstore_unavailable"],
  ]) {
    const elsewhere = join(box.base, code);
    renameSync(path, elsewhere);
    symlinkSync(elsewhere, path);
    expect(box.slipway(["stop", id, "--json"]).error.code).toBe(code);
  }
});

wineTest("Windows: another spelling of the path is the same workspace", () => {
  const box = windowsSandbox({ name: "MixedCase" });
  const id = box.start().run_id;
  const respelled = `z:${box.root.toUpperCase()}/`;
  box.ok(["stop", id, "--root", respelled], { cwd: box.home });
  expect(box.status(id).state).toBe("stopped");
});

wineTest("Windows: paths may be longer than 260 characters", () => {
  const box = windowsSandbox({ name: "r".repeat(190) });
  const id = wholeRun(box);
  expect(windowsPath(box.runPath(id)).length).toBeGreaterThan(260);
});

wineTest("Windows: a git.exe in the repository is never run", () => {
  const box = windowsSandbox();
  copyFileSync(HOLD, join(box.root, "git.exe"));
  expect(existsSync(box.runPath(box.start().run_id))).toBe(true);
});

wineTest("Windows: a check may be a batch file, as npm is, and its arguments stay text", () => {
  const box = windowsSandbox();
  box.start();
  box.input("some tools/npm.cmd", `@"${windowsPath(ARGUMENTS)}" %*\r\n`);
  const env = { WINEPATH: `${box.env.WINEPATH};${windowsPath(join(box.base, "some tools"))}` };
  const check = (...args) => box.slipway(["check", "--", "npm", ...args], { env });

  const args = ["test", "a b", "", '"&echo run&"', '{"a":""}', "c:\\a b\\", '\\"', "!PATH!^|<>()", "a=b"];
  expect(check(...args)).toMatchObject({ code: args.length, stdout: `${args.join("\n")}\n` });
  for (const unsafe of ["%PATH%", "a\nb"])
    expect(check(unsafe)).toMatchObject({ code: 126, stdout: "", stderr: expect.stringContaining("batch") });
});

for (const [story, tell] of Object.entries(TOUR)) wineTest(`Windows: ${story}`, () => tell(windowsSandbox()));
