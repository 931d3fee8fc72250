import { describe, expect, test } from "bun:test";
import {
  closeSync,
  cpSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { outcomeFor } from "../support/outcomes.ts";
import { BINARY, submitArgs } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import {
  append,
  claudeReply,
  claudeUser,
  codexHeader,
  codexReply,
  jsonLines,
  LONG_AGO,
  MODEL,
  UsageSandbox,
} from "./support.ts";

function tracked(agent = "asClaude") {
  const sandbox = new UsageSandbox();
  const file = sandbox[agent]();
  return { sandbox, file, state: sandbox.track() };
}

const journalOf = (sandbox, state) => readFileSync(sandbox.runPath(state.run_id, "journal.jsonl"), "utf8");

describe("each reply counts once", () => {
  test("one message on three lines counts its highest figures", () => {
    const { sandbox, file, state } = tracked();
    append(file, ...[9, 9, 159].map((output) => claudeReply("m", output, { input_tokens: 4 })));
    sandbox.step(state);
    expect(sandbox.usage(state.run_id).totals).toMatchObject({ input: 4, output: 159 });
  });

  test("also when a step comes between those lines", () => {
    const { sandbox, file, state } = tracked();
    append(file, claudeReply("m", 9), claudeReply("m", 9));
    const next = sandbox.step(state);
    append(file, claudeReply("m", 159));
    sandbox.step(next);
    expect(sandbox.output(state)).toBe(159);
  });

  test("a fork that repeats its parent's 100 tokens and adds 50 makes 150", () => {
    const { sandbox, file, state } = tracked();
    const inherited = [claudeReply("a", 9), claudeReply("a", 100)];
    append(file, ...inherited);
    const next = sandbox.step(state);
    append(sandbox.asClaude("fork"), ...inherited, claudeReply("b", 50));
    sandbox.step(next);
    expect(sandbox.output(state)).toBe(150);
  });

  test("a transcript that is copied to another home, and goes on there", () => {
    const { sandbox, file, state } = tracked();
    append(file, claudeReply("a", 100));
    const next = sandbox.step(state);
    const copy = sandbox.asClaude("talk", join(sandbox.base, "other home"));
    cpSync(file, copy);
    append(copy, claudeReply("b", 50));
    sandbox.step(next);
    expect(sandbox.output(state)).toBe(150);
  });

  test("a transcript that is replaced by one at least as long is read again", () => {
    const { sandbox, file, state } = tracked();
    const [a, b] = [claudeReply("a", 1), claudeReply("b", 2)];
    append(file, a, b);
    const next = sandbox.step(state);
    writeFileSync(file, jsonLines([b, claudeReply("c", 4), claudeReply("d", 8)]));
    sandbox.step(next);
    expect(sandbox.output(state)).toBe(15);
  });

  test("reading again adds nothing to the journal", () => {
    const { sandbox, file, state } = tracked();
    append(file, claudeReply("a", 100));
    expect(sandbox.usage("sync").added.output).toBe(100);
    const journal = journalOf(sandbox, state);
    expect(sandbox.usage("sync").added.output).toBe(0);
    expect(journalOf(sandbox, state)).toBe(journal);
  });

  test("two Runs in one conversation share its replies out", () => {
    const { sandbox, file, state: first } = tracked();
    const second = sandbox.track("Another goal");
    append(file, claudeReply("a", 100));
    sandbox.step(second);
    append(file, claudeReply("b", 30));
    sandbox.step(first);
    expect([sandbox.output(first), sandbox.output(second), sandbox.usage().totals.output]).toEqual([
      30, 100, 130,
    ]);
  });

  test("also when they read it at the same moment", async () => {
    const { sandbox, file, state } = tracked();
    const states = [state, sandbox.track("Second"), sandbox.track("Third")];
    append(file, ...Array.from({ length: 5000 }, (_, index) => claudeReply(`m${index}`, 1)));
    await Promise.all(states.map(({ run_id }) => sandbox.spawn(["usage", "sync", run_id]).done));
    expect(sandbox.usage().totals.output).toBe(5000);
  });
});

describe("what belongs to a Run", () => {
  test("nothing, unless it was asked for", () => {
    const sandbox = new UsageSandbox();
    const file = sandbox.asClaude();
    const state = sandbox.start();
    append(file, claudeReply("a", 100));
    sandbox.step(state);
    expect(journalOf(sandbox, state)).not.toContain('"usage_');
    expect(sandbox.usage(state.run_id)).toMatchObject({
      totals: { output: null },
      cost_usd: null,
      cost_complete: false,
    });
    expect(sandbox.slipway(["usage", "sync", "--json"]).error.code).toBe("run_id_required");
  });

  test("only replies since its start, each under the Action of its time", () => {
    const sandbox = new UsageSandbox();
    const file = sandbox.asClaude();
    append(file, "old damage\n", claudeReply("before", 1000, { at: LONG_AGO }));
    const state = sandbox.track();
    const late = claudeReply("written late", 2);
    append(file, claudeReply("a", 1));
    const next = sandbox.step(state);
    append(file, late, claudeReply("b", 4));
    sandbox.ok(["stop"]);
    const report = sandbox.usage(state.run_id);
    expect(
      report.entries.map((each) => [each.command, each.step, each.action_id, each.tokens.output]).sort(),
    ).toEqual([
      ["protocol submit", "orient", state.action.action_id, 1],
      ["stop", "clarify", next.action.action_id, 4],
      ["stop", "orient", state.action.action_id, 2],
    ]);
    expect(report).toMatchObject({ unreadable_lines: 0, cost_complete: true });
  });

  test("claude's subagents, but not the messages that it makes up itself", () => {
    const { sandbox, file, state } = tracked();
    append(file, claudeReply("a", 100), claudeReply("error", 7, { model: "<synthetic>" }));
    append(file.replace(/\.jsonl$/, "/subagents/agent-1.jsonl"), claudeReply("b", 30));
    append(sandbox.claudeFile("unrelated"), claudeReply("c", 1000));
    sandbox.step(state);
    expect(sandbox.usage(state.run_id).groups).toMatchObject([{ key: MODEL, tokens: { output: 130 } }]);
  });

  test("a child thread of codex that counts from zero to 30, beside its parent's 100", () => {
    const { sandbox, file, state } = tracked("asCodex");
    const runningTotal = {
      type: "event_msg",
      payload: { type: "token_count", info: { usage: { output_tokens: 100 } } },
    };
    append(file, codexReply("a", 100, { input_tokens: 1100, cached_input_tokens: 1000 }), runningTotal);
    append(sandbox.codexFile("child"), codexHeader("child", "thread"), codexReply("b", 30));
    append(sandbox.codexFile("unrelated"), codexHeader("unrelated"), codexReply("c", 1000));
    sandbox.env.CODEX_THREAD_ID = "child";
    sandbox.step(state);
    expect(sandbox.usage(state.run_id).totals).toMatchObject({ input: 100, cache_read: 1000, output: 130 });
  });

  test("what an interrupted conversation used, when another goes on", () => {
    const { sandbox, file, state } = tracked();
    append(file, claudeReply("a", 100));
    sandbox.asClaude("second");
    sandbox.step(state);
    expect(sandbox.output(state)).toBe(100);
  });

  test("after its end, the rest of that turn but not the next", () => {
    const { sandbox, file, state } = tracked();
    sandbox.finish(state);
    append(
      file,
      claudeUser([{ type: "tool_result" }]),
      claudeUser("A task is done", { promptSource: "system" }),
    );
    append(file, claudeReply("farewell", 5));
    Bun.sleepSync(2);
    append(file, claudeUser("Now something else"), claudeReply("other", 1000));
    append(file.replace(/\.jsonl$/, "/subagents/agent-1.jsonl"), claudeReply("other's helper", 1000));
    append(sandbox.asClaude("bystander"), claudeReply("asks for the figures", 1000));
    for (const added of [5, 0]) expect(sandbox.usage("sync").added.output).toBe(added);
  });

  test("nor what a later Run uses in that turn", () => {
    const { sandbox, file, state } = tracked();
    sandbox.finish(state);
    append(file, claudeReply("between", 5));
    const later = sandbox.track("Another goal");
    append(file, claudeReply("for the later", 1000));
    expect(sandbox.usage("sync", state.run_id).added.output).toBe(5);
    expect(sandbox.usage("sync")).toMatchObject({ run_id: later.run_id, added: { output: 1000 } });
  });

  test("counts, and no text", () => {
    const { sandbox, file, state } = tracked();
    append(file, claudeUser("a private question"), claudeReply("a", 100, { text: "a private answer" }));
    sandbox.step(state);
    expect(journalOf(sandbox, state)).toContain('"output":100');
    expect(journalOf(sandbox, state)).not.toContain("private");
  });
});

describe("a transcript in poor shape", () => {
  const zeros = "\0".repeat(300);
  test.each([
    ["zeros on a line of their own", `${zeros}\n`],
    ["zeros that run into the next line", zeros],
    ["a reply with a negative count", jsonLines([claudeReply("bad", -1)])],
    ["a line over the limit", `{"text":"${"x".repeat(17 * 2 ** 20)}"}\n`],
  ])("%s: the lines around count, and one is reported", (_, damage) => {
    const { sandbox, file, state } = tracked();
    append(file, claudeReply("a", 1), damage, claudeReply("b", 2));
    sandbox.step(state);
    expect(sandbox.usage(state.run_id)).toMatchObject({
      totals: { output: 3 },
      unreadable_lines: 1,
      cost_complete: false,
    });
  });

  test("a BOM, CRLF, blank lines and a last line without an end are no damage", () => {
    const { sandbox, file, state } = tracked();
    const [a, b] = [claudeReply("a", 1, { text: "日本語" }), claudeReply("b", 2)].map((each) =>
      JSON.stringify(each),
    );
    append(file, `\ufeff${a}\r\n\r\n${b}`);
    sandbox.step(state);
    expect(sandbox.usage(state.run_id)).toMatchObject({ totals: { output: 3 }, unreadable_lines: 0 });
  });

  test("deleted afterwards, it changes no figure", () => {
    const { sandbox, file, state } = tracked();
    append(file, claudeReply("a", 100));
    sandbox.step(state);
    const before = sandbox.usage(state.run_id);
    rmSync(file);
    sandbox.usage("sync");
    expect(before.cost_usd).toBe(0.002);
    expect(sandbox.usage(state.run_id)).toEqual(before);
  });

  test("missing, it makes the sum partial though another conversation covers every Action", () => {
    const { sandbox, file, state } = tracked();
    append(file, claudeReply("a", 100));
    const next = sandbox.step(state);
    expect(sandbox.usage(state.run_id).cost_complete).toBe(true);
    append(file, claudeReply("b", 100));
    rmSync(sandbox.asClaude("unsaved"));
    sandbox.step(next);
    expect(sandbox.usage(state.run_id)).toMatchObject({
      actions_without_usage: 0,
      gaps: [{ reason: "transcript_missing", conversation_id: "unsaved" }],
      cost_complete: false,
    });
  });

  test.each([
    ["no_conversation", (sandbox) => delete sandbox.env.CLAUDE_CODE_SESSION_ID],
    ["no_conversation", (sandbox) => Object.assign(sandbox.env, { CLAUDE_CODE_SESSION_ID: "../talk" })],
    ["transcript_missing", () => {}],
    ["transcript_unreadable", (_, file) => mkdirSync(file)],
  ])("%s fails no step, and is unknown until it is read", (reason, spoil) => {
    const sandbox = new UsageSandbox();
    const file = sandbox.asClaude();
    rmSync(file);
    spoil(sandbox, file);
    const state = sandbox.track();
    const done = sandbox.slipway(submitArgs(state), { input: JSON.stringify(outcomeFor(state)) });
    expect([done.code, done.stderr]).toEqual([0, ""]);
    expect(sandbox.usage(state.run_id)).toMatchObject({
      totals: { input: null, output: null },
      cost_usd: null,
      actions_without_usage: 1,
      gaps: [{ reason }],
    });

    rmSync(file, { force: true, recursive: true });
    append(sandbox.asClaude(), claudeReply("a", 100));
    expect(sandbox.usage("sync")).toMatchObject({ added: { output: 100 }, gaps: [] });
  });
});

test("what was read is not read again, and any number of replies fit in the journal", () => {
  const { sandbox, file, state } = tracked();
  append(file, jsonLines(Array.from({ length: 60_000 }, (_, index) => claudeReply(`m${index}`, 1))));
  const next = sandbox.step(state);
  const descriptor = openSync(file, "r+");
  writeSync(descriptor, "damage that a second reading would report", 1000);
  closeSync(descriptor);
  append(file, claudeReply("m7", 1), claudeReply("new", 1));
  sandbox.step(next);
  expect(sandbox.usage(state.run_id)).toMatchObject({ totals: { output: 60_001 }, unreadable_lines: 0 });
  expect(journalOf(sandbox, state).length).toBeLessThan(60_000 * 15);
});

testWith("time")("200 MB of very long lines are read in under 150 MB", () => {
  const { sandbox, file, state } = tracked();
  const text = "x".repeat(10_000_000);
  for (let index = 0; index < 20; index++) append(file, claudeReply(`m${index}`, 1, { text }));
  const { stderr } = sandbox.ok(["usage", "sync"], { via: ["time", "--format=%M"], program: [BINARY] });
  rmSync(file);
  expect(sandbox.output(state)).toBe(20);
  expect(Number(stderr)).toBeLessThan(150_000_000 / 1024);
});

test("claude's own calls each go to their model, however they interleave with each other and with steps", () => {
  const sandbox = new UsageSandbox();
  const calls = sandbox.asClaude().replace(".jsonl", "/subagents/model-calls/calls.jsonl.record");
  const sent = (uuid, model) => ({ uuid, parentUuid: null, attachment: { sent: { model } } });
  const came = (parentUuid, output_tokens) => ({
    uuid: `after ${parentUuid}`,
    parentUuid,
    timestamp: new Date().toISOString(),
    attachment: { came: { usage: { input_tokens: 0, output_tokens } } },
  });
  const state = sandbox.track();
  append(calls, sent("a", "large"), sent("b", "small"), { uuid: "prompt", parentUuid: "a" }, came("b", 7));
  sandbox.step(state);
  append(calls, came("prompt", 100), came("a call that was never sent", 1000));
  sandbox.usage("sync");
  const { entries, unreadable_lines } = sandbox.usage(state.run_id);
  expect(entries.map(({ model, tokens }) => [model, tokens.output])).toEqual([
    ["small", 7],
    ["large", 100],
  ]);
  expect(unreadable_lines).toBe(1);
});
