// Which Run a command means, beside others that are busy, damaged or ended.
import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";

function end(box, started, options) {
  for (const summary of ["Read it", "Nothing to do"])
    box.ok(["done", "--run", started.run_id, "-m", summary], options);
  return started;
}

const done = (box, ...flags) => box.slipway(["done", "--json", "-m", "Looked", ...flags]);
const shown = (box, ...words) => box.ok(["status", ...words, "--json"]).json.id;

const editJournal = (box, { run_id }, change) => {
  const path = box.runPath(run_id, "journal.jsonl");
  writeFileSync(path, change(readFileSync(path, "utf8")));
};

const DAMAGE = {
  "a changed first line": (text) => text.replace('"review_enabled":true', '"review_enabled":false'),
  "a changed last line": (text) => text.replace(/"at":"2([^\n]*\n)$/, '"at":"3$1'),
  "a lost last line": (text) => text.replace(/[^\n]*\n$/, ""),
};

describe.each(Object.entries(DAMAGE))("beside a Run with %s", (_, damage) => {
  test("a bare done goes on if that has ended, or is another worktree's", () => {
    const box = new Sandbox();
    editJournal(box, end(box, box.start("Over")), damage);
    const cwd = join(box.base, "other");
    box.git("worktree", "add", "--quiet", "--detach", cwd);
    const foreign = box.ok(["run", "--json", "Elsewhere"], { cwd }).json;
    box.ok(["done", "-m", "Read it"], { cwd });
    editJournal(box, foreign, damage);

    const { run_id } = box.start();
    expect(box.ok(["status", "--json"]).json.unavailable_runs).toHaveLength(2);
    expect(done(box).json.run_id).toBe(run_id);
  });

  test("that may be the one meant, neither a bare done nor its slug reaches another", () => {
    const box = new Sandbox();
    const [older, newer] = [box.start(), box.start()];
    box.submit(newer);
    editJournal(box, newer, damage);

    const [bare, named] = [done(box).error, done(box, "--run", "add-a-csv-export").error];
    expect([bare.code, named.code]).toEqual(["run_id_required", "run_journal_invalid"]);
    for (const { message } of [bare, named]) expect(message).toContain(`slipway repair ${newer.run_id}`);
    expect(box.status(older.run_id).actions).toHaveLength(1);
  });
});

test("a slug is refused if a later Run, of which nothing is left, may have had it", () => {
  const box = new Sandbox();
  const [older, newer] = [box.start(), box.start()];
  editJournal(box, newer, () => "");
  const { code, message } = done(box, "--run", "add-a-csv-export").error;
  expect(code).toBe("run_id_ambiguous");
  expect(message).toContain(`slipway repair ${newer.run_id}`);
  expect(done(box, "--run", older.run_id).code).toBe(0);
});

test("the hint of ended Runs changes no answer, whether it is missing, wrong or stale", () => {
  const box = new Sandbox();
  const live = box.start("Shared name");
  const ended = Array.from({ length: 8 }, (_, index) => end(box, box.start(`Goal ${index % 4}`)));
  const hint = box.runPath(".ended");
  const answers = () => ({
    bare: box.ok(["show", "--json"]).json.run_id,
    slugs: ["shared-name", "goal-0", "goal-3"].map((slug) => shown(box, slug)),
  });
  const expected = { bare: live.run_id, slugs: [live, ended[4], ended[7]].map(({ run_id }) => run_id) };
  expect(answers()).toEqual(expected);
  expect(existsSync(hint)).toBe(false);

  box.ok(["check", "--", "true"]);
  const written = readFileSync(hint, "utf8");
  expect(written).not.toContain("goal");
  for (const content of ["", "garbage", written.replace(ended[4].run_id, live.run_id), written]) {
    writeFileSync(hint, content);
    expect(answers()).toEqual(expected);
  }
  const retry = ["--action", ended[1].action.action_id.slice(0, 8), "-m", "Read it", "--json"];
  expect(box.ok(["done", ...retry]).json.run_id).toBe(ended[1].run_id);

  // An ended Run is updated, and another is put back as it was before it ended.
  box.ok(["usage", "record", ended[0].run_id, "--model=m", "--input=1", "--output=1"]);
  expect(shown(box, "goal-0")).toBe(ended[0].run_id);
  editJournal(box, ended[2], DAMAGE["a lost last line"]);
  rmSync(box.runPath(ended[2].run_id, "run.json"));
  expect(done(box).error.message).toContain("2 Runs are active or paused");
  expect(readFileSync(hint, "utf8")).toBe(written);
});
