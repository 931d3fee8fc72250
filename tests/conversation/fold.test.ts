import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { turnIdOf } from "../../src/conversation/conversation.ts";
import { foldConversation } from "../../src/conversation/fold.ts";
import { forAll } from "../support/properties.ts";

const time = (second) => new Date(second * 1000).toISOString();
const BEGAN = { type: "conversation_began", conversation_id: "c", agent: "claude", origin: "hooks" };
const fold = (...events) =>
  foldConversation([BEGAN, ...events].map((event, index) => ({ at: time(100 + index), events: [event] })));

const prompt = (turn, text = "go", rest = {}) => ({
  type: "prompt_submitted",
  turn,
  text,
  is_notification: false,
  ...rest,
});
const began = (turn, call_id, rest = {}) => ({
  type: "call_began",
  turn,
  call_id,
  tool: "Bash",
  kind: "shell",
  ...rest,
});
const ended = (turn, call_id, rest = {}) => ({
  type: "call_ended",
  turn,
  call_id,
  exit_code: 0,
  duration_ms: 1,
  ...rest,
});
const stop = (turn, rest = {}) => ({ type: "turn_ended", turn, status: "finished", reply: "done", ...rest });
const changed = (turn, id, rest = {}) => ({
  type: "files_changed",
  turn,
  id,
  origin: "ambiguous",
  basis: null,
  call_id: null,
  files: [],
  ...rest,
});

test("a journal that does not begin a conversation is none", () => {
  expect(foldConversation([{ at: time(1), events: [prompt("a")] }])).toBeUndefined();
});

test("a prompt typed during a turn joins it", () => {
  expect(fold(prompt("a", "one"), prompt("a", "two"), stop("a")).turns).toMatchObject([
    { id: turnIdOf("c", "a"), status: "finished", prompts: ["one", "two"], reply: "done" },
  ]);
});

test("Escape leaves a call open, and what the next prompt finds is the interrupted turn's", () => {
  const [first, second] = fold(
    prompt("a"),
    began("a", "x"),
    prompt("b"),
    changed("a", "1", { call_id: "x" }),
  ).turns;
  expect([first.status, first.calls.get("x").ended, first.changes.length]).toEqual([
    "interrupted",
    undefined,
    1,
  ]);
  expect([second.status, second.changes]).toEqual(["open", []]);
});

test("leaving closes the turn, and ends a wait", () => {
  const waiting = [prompt("a"), { type: "wait_began", turn: "a", reason: "permission" }];
  expect(fold(...waiting)).toMatchObject({ isOpen: true, waiting: { reason: "permission" } });
  expect(fold(...waiting, { type: "session_closed", reason: "other" })).toMatchObject({
    isOpen: false,
    waiting: undefined,
    turns: [{ status: "interrupted" }],
  });
});

test("a subagent's late work and a notification belong to the turn that started them", () => {
  const { turns } = fold(
    prompt("a"),
    began("own", "x", { subagent: "s" }),
    ended("own", "x", { exit_code: null, is_running: true }),
    stop("a"),
    prompt("b"),
    began("own", "y", { subagent: "s" }),
    prompt("n", "<task-notification>", { is_notification: true, call_id: "x" }),
    ended("n", "x", { exit_code: 5 }),
    began("n", "z"),
  );
  expect(turns.map(({ calls }) => [...calls.keys()])).toEqual([["x", "y", "z"], []]);
  expect(turns[0].calls.get("x").ended.exit_code).toBe(5);
});

test("changes are in the order in which they happened, and a confirmed one is the agent's", () => {
  const confirmed = { type: "changes_confirmed", ids: ["2"], basis: "command" };
  const { changes } = fold(prompt("a"), changed("a", "2"), changed("a", "1", { at: time(101) }), confirmed);
  expect(changes.map(({ id, origin, basis }) => [id, origin, basis])).toEqual([
    ["1", "ambiguous", null],
    ["2", "agent", "command"],
  ]);
});

test("an imported conversation has the times of its events", () => {
  expect(
    fold(prompt("a", "go", { at: "1970-01-01T01:00:05+01:00" }), stop("a", { at: time(9) })),
  ).toMatchObject({ startedAt: time(5), updatedAt: time(9) });
});

/** Whole turns, each event with its own time. */
const histories = fc.array(fc.nat(3), { minLength: 1, maxLength: 4 }).map((callCounts) =>
  callCounts
    .flatMap((count, index) => {
      const turn = `t${index}`;
      const ids = Array.from({ length: count }, (_, n) => `${turn}.${n}`);
      return [
        prompt(turn),
        ...ids.flatMap((id) => [began(turn, id), changed(turn, id, { call_id: id }), ended(turn, id)]),
        stop(turn),
      ];
    })
    .map((event, index) => ({ ...event, at: time(index) })),
);
const outline = ({ turns }) =>
  turns.map(({ id, status, prompts, reply, calls, changes }) => ({
    id,
    status,
    prompts,
    reply,
    calls: [...calls].map(([key, call]) => [key, call.ended?.exit_code]).sort(),
    changes: changes.map((change) => change.id),
  }));

test("repeated and late events give the same turns", () =>
  forAll(
    [
      histories.chain((events) =>
        fc.tuple(
          fc.constant(events),
          fc.shuffledSubarray([...events, ...events], { minLength: 2 * events.length }),
        ),
      ),
    ],
    ([events, shuffled]) => expect(outline(fold(...shuffled))).toEqual(outline(fold(...events))),
  ));

test("whichever events are missing, no call or change is lost, and at most the last turn is open", () =>
  forAll([histories.chain((events) => fc.subarray(events))], (events) => {
    const { turns, changes } = fold(...events);
    const count = (type) => events.filter((event) => event.type === type).length;
    expect(turns.flatMap(({ calls }) => [...calls.keys()])).toHaveLength(count("call_began"));
    expect(changes).toHaveLength(count("files_changed"));
    expect(turns.slice(0, -1).filter(({ status }) => status === "open")).toEqual([]);
  }));
