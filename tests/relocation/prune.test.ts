import { expect, test } from "bun:test";
import { existsSync, readdirSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listAllRuns } from "../../src/engine/listing.ts";
import { findWorkspace, openRepository } from "../../src/engine/repository.ts";
import { Sandbox } from "../support/sandbox.ts";
import { filesOf, refsOf, refused } from "./support.ts";

const prune = (box, ...args) => box.ok(["prune", ...args, "--json"]).json;
const idsOf = ({ runs }) => runs.map(({ id }) => id);
const stored = (box) => readdirSync(box.runPath("")).sort();

function oneOfEach() {
  const box = new Sandbox();
  const ended = box.submit(box.submit(box.start("Ended"))).run_id;
  const stopped = box.start("Stopped").run_id;
  box.ok(["stop", stopped]);
  const active = box.start("Active").run_id;
  box.write("work.txt", "uncommitted\n");
  for (const id of [ended, active]) box.ok(["checkpoint", id]);
  return { box, ended, stopped, active };
}

test("without --yes, or with --dry-run, it lists what would go and its size, and deletes nothing", () => {
  const { box, ended } = oneOfEach();
  const before = filesOf(box.base);
  const bytes = readdirSync(box.runPath(ended)).reduce(
    (sum, name) => sum + Bun.file(box.runPath(ended, name)).size,
    0,
  );
  for (const flags of [[], ["--yes", "--dry-run"]]) {
    const plan = prune(box, "--ended", ...flags);
    expect(plan).toMatchObject({
      deleted: false,
      bytes,
      runs: [{ id: ended, bytes, refs: [`refs/slipway/checkpoints/${ended}`] }],
    });
    expect(plan.object_bytes).toBeGreaterThan(0);
  }
  expect(box.ok(["prune", "--ended"]).stdout).toMatch(
    /Would delete 1 Run \([\d.]+ KiB\) and 1 ref\. Add --yes/,
  );
  expect(filesOf(box.base)).toEqual(before);
});

test("filters must all match, and never take a live Run", () => {
  const { box, ended, stopped, active } = oneOfEach();
  expect(idsOf(prune(box, "--yes"))).toEqual([]);
  expect(idsOf(prune(box, "--older-than", "1h", "--yes"))).toEqual([]);
  expect(idsOf(prune(box, "--ended", "--older-than", "0s"))).toEqual([ended]);
  const done = prune(box, "--older-than", "0s", "--yes");
  expect([idsOf(done), done.kept_live]).toEqual([[ended, stopped], [active]]);
  expect(stored(box)).toEqual([active]);
  expect(refsOf(box)).toEqual([`refs/slipway/checkpoints/${active}`]);
});

test("an ID takes a live Run and all of its own refs, packed or symbolic, and no other", () => {
  const { box, ended, stopped, active } = oneOfEach();
  for (const name of [`runs/${active}`, `remotes/origin/${active}`, "runs/someone-else"])
    box.git("update-ref", `refs/slipway/${name}`, "HEAD");
  box.git("pack-refs", "--all");
  box.git("symbolic-ref", `refs/slipway/remotes/alias/${active}`, "refs/heads/main");
  prune(box, active.slice(0, 8), active, "--yes");
  expect(stored(box)).toEqual([ended, stopped].sort());
  expect(refsOf(box)).toEqual([
    `refs/slipway/checkpoints/${ended}`,
    `refs/slipway/runs/${active}`,
    "refs/slipway/runs/someone-else",
  ]);
  expect(box.git("branch", "--list")).toContain("main");
});

test("the refs of a Run that was deleted by hand are listed and removed", () => {
  const { box, ended, active } = oneOfEach();
  rmSync(box.runPath(active), { recursive: true });
  expect(prune(box).orphaned_refs).toEqual([`refs/slipway/checkpoints/${active}`]);
  prune(box, "--yes");
  expect(refsOf(box)).toEqual([`refs/slipway/checkpoints/${ended}`]);
});

test("a filter leaves the refs of a deleted Run, which it cannot judge", () => {
  const { box, active } = oneOfEach();
  rmSync(box.runPath(active), { recursive: true });
  const ref = `refs/slipway/checkpoints/${active}`;
  const done = prune(box, "--older-than", "0s", "--yes");
  expect([refsOf(box), done.orphaned_refs, done.kept_refs]).toEqual([[ref], [], [ref]]);
  expect(prune(box, active, "--yes").orphaned_refs).toEqual([ref]);
  expect(refsOf(box)).toEqual([]);
});

test("what another clone pushed here is never deleted, and doctor does not suggest it", () => {
  const box = new Sandbox();
  const cwd = join(box.base, "other");
  box.git("clone", "--quiet", box.root, cwd);
  const { run_id } = box.ok(["run", "--json", "Theirs"], { cwd }).json;
  writeFileSync(join(cwd, "work.txt"), "uncommitted\n");
  for (const command of [["checkpoint"], ["stop"], ["push", run_id, "--checkpoints", "--yes"]])
    box.ok(command, { cwd });
  const pushed = refsOf(box);
  expect(pushed).toHaveLength(2);

  for (const selection of [["--ended", "--older-than", "90d"], ["--older-than", "0s"], [], [run_id]]) {
    expect(prune(box, ...selection, "--yes").orphaned_refs).toEqual([]);
    expect(refsOf(box)).toEqual(pushed);
  }
  expect(box.ok(["prune", run_id]).stdout).toContain(`Kept: ${pushed[0]} came from another clone`);
  expect(box.slipway(["doctor", "--json"]).stdout).not.toContain("refs_orphaned");
});

test("a damaged Run goes only by ID, no link is followed, and what is not a Run stays", () => {
  const { box, ended, stopped } = oneOfEach();
  writeFileSync(box.runPath(ended, "journal.jsonl"), "damaged\ndamaged\n");
  symlinkSync(box.root, box.runPath(ended, "link"));
  const residue = [
    box.write(".git/slipway/locks/old", "1"),
    box.write(".git/slipway/runs/not a run/file", "1"),
  ];

  const filtered = prune(box, "--older-than", "0s", "--yes");
  expect([idsOf(filtered), filtered.unavailable.map(({ id }) => id)]).toEqual([[stopped], [ended]]);
  expect(prune(box, ended, "--yes").runs).toMatchObject([{ id: ended, state: null }]);
  expect(existsSync(box.runPath(ended))).toBe(false);
  expect([...residue, join(box.root, "work.txt")].filter((path) => !existsSync(path))).toEqual([]);
});

test("one bad argument refuses the whole command", () => {
  const { box, ended, stopped, active } = oneOfEach();
  renameSync(box.runPath(stopped), box.runPath("twin-1"));
  renameSync(box.runPath(active), box.runPath("twin-2"));
  refused(box, ["prune", ended, "missing", "--yes"], "run_not_found");
  refused(box, ["prune", "ended", "--yes"], "run_not_found");
  refused(box, ["prune", ended, "twin", "--yes"], "run_id_ambiguous");
  refused(box, ["prune", ended, "../runs", "--yes"], "invalid_run_id");
  refused(box, ["prune", "", "--yes"], "run_id_required");
  refused(box, ["prune", ended, "--ended", "--yes"], "invalid_usage");
  for (const age of ["30", "1.5d", "-1d", "3y", ""])
    refused(box, ["prune", `--older-than=${age}`, "--yes"], "invalid_usage");
});

test("a Run that is resumed while a filter is choosing it is kept", () => {
  const { box, stopped } = oneOfEach();
  // Git is asked for the size of the refs once the Runs have been chosen.
  const resume = box.argv(["resume", stopped]).map(Bun.$.escape).join(" ");
  const script = `#!/bin/sh\nPATH=\${PATH#*:}\ncase "$*" in *--disk-usage*) ${resume} >&2 ;; esac\nexec git "$@"\n`;
  box.exec(["chmod", "+x", box.input("bin/git", script)]);
  const env = { PATH: `${box.base}/bin:${box.env.PATH}` };
  const { error } = box.slipway(["prune", "--older-than", "0s", "--yes", "--json"], { env });
  expect([error.code, box.status(stopped).state]).toEqual(["run_busy", "active"]);
  prune(box, "--yes");
  expect(prune(box).orphaned_refs).toEqual([]);
});

test("a file or symlink under a Run's name goes by that name, and what the link leads to stays", () => {
  const box = new Sandbox();
  const { run_id } = box.start();
  writeFileSync(box.runPath("notes"), "");
  symlinkSync(box.runPath(run_id), box.runPath("link"));
  expect(idsOf(prune(box, "notes", "link", "--yes"))).toEqual(["notes", "link"]);
  expect(stored(box)).toEqual([run_id]);
  expect(box.ok(["stop", "--json"]).json.run_id).toBe(run_id);
});

test("a Run that goes while a listing waits for its lock is not listed as damaged", async () => {
  const box = new Sandbox();
  const [gone, kept] = [box.start("Gone").run_id, box.start("Kept").run_id];
  const repository = openRepository(await findWorkspace(box.root));
  const listing = Promise.withResolvers();
  await repository.store.remove(gone, () => listing.resolve(listAllRuns(repository)));
  const { runs, unavailable } = await listing.promise;
  expect([runs.map(({ run }) => run.id), unavailable]).toEqual([[kept], []]);
});

test("a lock that a killed Git left on a Run's ref does not keep that ref, and other locks stay", () => {
  const { box, ended, active } = oneOfEach();
  const lockOf = (id) => join(box.root, `.git/refs/slipway/checkpoints/${id}.lock`);
  for (const id of [ended, active]) {
    writeFileSync(lockOf(id), "");
    utimesSync(lockOf(id), 1, 1);
  }
  expect(idsOf(prune(box, ended, "--yes"))).toEqual([ended]);
  expect(prune(box).orphaned_refs).toEqual([]);
  expect([ended, active].map((id) => existsSync(lockOf(id)))).toEqual([false, true]);
});
