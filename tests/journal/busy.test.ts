// While another command holds a Run for longer than anyone is made to wait.
import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LOCK_WAIT_MS } from "../../src/platform/disk.ts";
import { reply, until } from "../drive/stage.ts";
import { holdRun } from "../support/lock.ts";
import { Sandbox } from "../support/sandbox.ts";

/** Shell that says it has begun, and goes on once the test lets it. */
const PAUSE = ': >"$HOME/begun"; until [ -e "$HOME/go" ]; do sleep 0.05; done';

/** Runs slipway, and holds `runId` from that pause until it has ended or any other command would have given up. */
async function overtaken(box, args, runId) {
  const { done } = box.spawn(args);
  await until(() => existsSync(join(box.home, "begun")));
  {
    using _ = holdRun(box, runId);
    writeFileSync(join(box.home, "go"), "");
    await Promise.race([done, Bun.sleep(LOCK_WAIT_MS + 1500)]);
  }
  return done;
}

/** A `claude` whose every reply is a legal one of 10 output tokens. */
function standInAgent(box) {
  const message = '{"id":"\'$$\'","model":"claude-opus-5-6","usage":{"input_tokens":1,"output_tokens":10}}';
  const result = { type: "result", subtype: "success", is_error: false, structured_output: reply().outcome };
  const script = `#!/bin/sh
for word; do case $word in --session-id=* | --resume=*) id=\${word#*=} ;; esac; done
cat >/dev/null
${PAUSE}
echo >>"$HOME/calls"
echo '{"type":"assistant","timestamp":"2100-01-01T00:00:00Z","message":${message}}' >>"$HOME/.claude/projects/p/$id.jsonl"
echo '${JSON.stringify(result)}'
`;
  mkdirSync(join(box.home, ".claude/projects/p"), { recursive: true });
  writeFileSync(join(box.home, "claude"), script, { mode: 0o755 });
  box.env.PATH = `${box.home}:${box.env.PATH}`;
}

// Side by side, since each has to sit out the whole wait.
test.concurrent("a check that fails meanwhile is recorded", async () => {
  const box = new Sandbox();
  const { run_id } = box.start();
  const { code } = await overtaken(box, ["check", "--", "sh", "-c", `${PAUSE}; exit 7`], run_id);
  expect(code).toBe(7);
  expect(box.slipway(["verify", "--checks"]).code).toBe(3);
  expect(readFileSync(box.runPath(run_id, "journal.jsonl"), "utf8")).toContain('"exit_code":7');
});

for (const whose of ["its own", "another"]) {
  test.concurrent(`drive keeps a reply and its tokens while ${whose} Run is held`, async () => {
    const box = new Sandbox();
    standInAgent(box);
    const [{ run_id }, other] = [box.start(), box.start("Another")];
    const args = ["drive", "--run", run_id, "--agent", "claude", "--json"];
    const { code, stderr } = await overtaken(box, args, whose === "another" ? other.run_id : run_id);
    expect([code, stderr]).toEqual([0, ""]);
    expect(readFileSync(join(box.home, "calls"), "utf8")).toHaveLength(2);
    expect(box.ok(["usage", run_id, "--json"]).json.totals.output).toBe(20);
  });
}

test.concurrent("reported usage waits, and a step is refused for the Run that its name means", async () => {
  const box = new Sandbox();
  const [older, { run_id }] = [box.start(), box.start()];
  box.ok(["stop", older.run_id]);
  box.ok(["check", "--", "true"]);
  const lock = holdRun(box, run_id);
  const usage = box.spawn(["usage", "record", "--model=m", "--input=1", "--output=2"]);
  const commands = [["status", "add-a-csv-export"], ["resume", "add-a-csv-export"], ["stop"]];
  const refused = await Promise.all(commands.map((args) => box.spawn([...args, "--json"]).done));
  expect(refused.map(({ code }) => code)).toEqual([3, 3, 3]);
  for (const { error } of refused)
    expect(error).toMatchObject({ code: "run_busy", message: expect.stringContaining(run_id) });
  await Bun.sleep(500);
  lock[Symbol.dispose]();
  expect((await usage.done).code).toBe(0);
  expect(box.ok(["usage", run_id, "--json"]).json.totals.output).toBe(2);
});

test.concurrent("a bare done does not wait for a busy Run that it cannot mean", async () => {
  const box = new Sandbox();
  const [stopped, { run_id }] = [box.start("Another"), box.start()];
  box.ok(["stop", stopped.run_id]);
  using _ = holdRun(box, stopped.run_id);
  expect((await box.spawn(["done", "--json", "-m", "Read it"]).done).json.run_id).toBe(run_id);
});
