// verify, repair, redact and prune, on conversations that the hook recorded.
import { describe, expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { event, freeText } from "../../src/protocol/fields.ts";
import { RecordCodec } from "../../src/store/record.ts";
import { FakeAgent, recordedSandbox } from "../capture/support.ts";
import { conversationPath, writeConversation } from "../support/conversations.ts";
import { faultTest, sweep } from "../support/faults.ts";
import { filesWith, storeOf } from "./store-search.ts";

const SECRET = "purple-otter-marmalade-7731";

const snapshotOf = (box, content) =>
  join(storeOf(box), "snapshots/objects", createHash("sha256").update(content).digest("hex"));
const prompts = async (agent) => (await agent.recorded()).turns.flatMap((turn) => turn.prompts);
const gaps = async (agent) => (await agent.recorded()).gaps.map(({ reason }) => reason);
const redact = (box, ...args) => box.ok(["redact", ...args, "--json"], { input: SECRET }).json;

function editJournal(agent, change) {
  const path = conversationPath(agent.box.root, agent.id);
  writeFileSync(path, change(readFileSync(path, "utf8").split(/(?<=\n)/)).join(""));
}

/** One turn that writes a file. */
function recorded(content = "one\n", prompt = "Write it", box = recordedSandbox()) {
  const agent = new FakeAgent(box);
  agent.turn(prompt, () => agent.edit("a.txt", content));
  return { box, agent };
}

function appendUnknownEvent(agent, note) {
  const codec = new RecordCodec(v.variant("type", [event("from_the_future", { note: freeText })]), "skip");
  editJournal(agent, (lines) => {
    const record = { at: new Date().toISOString(), events: [{ type: "from_the_future", note }] };
    return [...lines, codec.encode(record, codec.decodeAlone(Buffer.from(lines.at(-1)))).line];
  });
}

describe("verify", () => {
  test("counts unknown events, passes a missing snapshot, fails a damaged one, and makes no index", () => {
    const { box, agent } = recorded();
    appendUnknownEvent(agent, "hello");
    const verify = () => box.slipway(["verify", agent.id.slice(0, 8), "--json"]);
    expect(verify().json).toMatchObject({ verified: true, skipped_events: 1, snapshots: { intact: 1 } });

    writeFileSync(snapshotOf(box, "one\n"), "garbage");
    expect(verify()).toMatchObject({ code: 3, json: { snapshots: { damaged: [{ path: "a.txt" }] } } });
    box.ok(["repair", agent.id, "--yes"]);
    expect(verify()).toMatchObject({ code: 0, json: { snapshots: { missing: [{ path: "a.txt" }] } } });
    expect(existsSync(join(storeOf(box), "index"))).toBe(false);
  });
});

describe("repair", () => {
  test("damage in the middle loses only its own record, as a gap in that turn", async () => {
    const { box, agent } = recorded();
    agent.turn(`Second ${SECRET}`);
    redact(box, agent.id);
    editJournal(agent, (lines) => lines.map((line) => line.replace('"tool":"Write"', '"tool":"Wrote"')));
    agent.turn("Third");
    expect(box.slipway(["verify", agent.id]).code).toBe(3);
    expect(box.ok(["repair", agent.id, "--json"]).json).toMatchObject({ repaired: false, lost_records: 1 });
    expect(box.slipway(["verify", agent.id]).code).toBe(3);

    box.ok(["repair", agent.id, "--yes"]);
    agent.turn("Fourth");
    expect(await prompts(agent)).toEqual(["Write it", "Second [REDACTED]", "Third", "Fourth"]);
    expect((await agent.recorded()).turns.map((turn) => turn.gaps.length)).toEqual([1, 0, 0, 0]);
    expect(box.ok(["verify", agent.id, "--json"]).json.integrity.amendments).toMatchObject([
      { type: "journal_repaired" },
    ]);
  });

  test.each([
    ["its end", (lines) => lines.slice(0, -1), ["Write it"]],
    ["its first line", (lines) => lines.slice(1), ["Write it"]],
    ["everything", () => ["garbage\n"], []],
  ])("a journal that lost %s takes appends again, with what waited", async (_, damage, kept) => {
    const { box, agent } = recorded();
    editJournal(agent, damage);
    agent.prompt("Meanwhile");
    box.ok(["repair", agent.id, "--yes"]);
    agent.stop();
    expect(await prompts(agent)).toEqual([...kept, "Meanwhile"]);
    expect(await gaps(agent)).toEqual(["record_lost"]);
    expect(readFileSync(conversationPath(box.root, agent.id), "utf8")).toContain("Meanwhile");
  });

  test("a copy restores what was lost, and leaves no gap", async () => {
    const { box, agent } = recorded();
    const copy = join(box.home, "copy.jsonl");
    writeFileSync(copy, readFileSync(conversationPath(box.root, agent.id)));
    editJournal(agent, (lines) => lines.slice(0, -1));
    const { json } = box.ok(["repair", agent.id, "--from", copy, "--yes", "--json"]);
    expect(json).toMatchObject({ lost_records: 0, restored_records: 1 });
    expect(await gaps(agent)).toEqual([]);
  });
});

describe("redact", () => {
  test("--all leaves the secret in no byte of the store, and no part of it that we cut", async () => {
    const { box, agent } = recorded(`key=${SECRET}\n`, `Use ${SECRET}`);
    box.ok(["run", `Rotate ${SECRET}`]);
    agent.prompt(`${"x ".repeat(16_376)}${SECRET} and more`);
    agent.endCommand(
      agent.begin("Bash", { command: `login ${SECRET}` }),
      1,
      `so ${SECRET}${" y".repeat(1016)}`,
    );
    writeFileSync(join(box.root, "wide.txt"), Buffer.from(`\ufeff${SECRET}`, "utf16le"));
    agent.stop(`I used ${SECRET}`);
    editJournal(agent, (lines) => lines.slice(0, -1));
    box.ok(["repair", agent.id, "--yes"]);
    appendUnknownEvent(agent, SECRET);
    box.ok(["search", "it"]);
    const waiting = [
      { type: "prompt_submitted", turn: "late", text: `Late ${SECRET}`, is_notification: false },
    ];
    writeFileSync(
      conversationPath(box.root, agent.id, `pending-${Date.now()}-abc.json`),
      JSON.stringify(waiting),
    );
    const [look] = readdirSync(join(storeOf(box), "worktrees"));
    for (const left of [
      `worktrees/${look}/draft-1`,
      "conversations/.removing-x/journal.jsonl",
      "snapshots/drafts/1",
    ]) {
      mkdirSync(join(storeOf(box), left, ".."), { recursive: true });
      writeFileSync(join(storeOf(box), left), SECRET);
    }
    const journal = readFileSync(conversationPath(box.root, agent.id), "utf8");
    expect(journal).toContain("purple-otter-mar\\n[");
    expect(journal).toContain("cut]\\nr-marmalade-7731");
    const before = filesWith(box, SECRET);
    expect(new Set(before.map((path) => path.split("/")[0])).size).toBe(5);

    expect(redact(box, "--all", "--dry-run").found).toBe(true);
    expect(filesWith(box, SECRET)).toEqual(before);
    const { out_of_reach } = redact(box, "--all");
    for (const part of ["purple", "otter", "marmalade"]) expect(filesWith(box, part)).toEqual([]);
    expect(out_of_reach.map(({ place }) => place)).toEqual(["digests", "worktree", "transcripts", "copies"]);
    expect(await prompts(agent)).toContain("Late [REDACTED]");
    box.ok(["verify", agent.id]);
    expect(redact(box, "--all").found).toBe(false);
  });

  test("a snapshot is deleted, shown as a gap wherever it was used, and never stored again", async () => {
    const { box, agent } = recorded(SECRET);
    const { agent: other } = recorded("clean\n", `Drop ${SECRET}`, box);
    const { snapshots, out_of_reach } = redact(box, agent.id);
    expect(snapshots).toMatchObject([{ paths: ["a.txt"] }]);
    expect(out_of_reach[0].detail).toBe("It is also in 1 conversation: slipway redact --all");
    redact(box, agent.id);
    expect([await gaps(agent), await gaps(other)]).toEqual([["redacted"], ["redacted"]]);

    agent.turn("Again", () => agent.edit("b.txt", SECRET));
    expect(existsSync(snapshotOf(box, SECRET))).toBe(false);
    expect(existsSync(snapshotOf(box, "clean\n"))).toBe(true);
  });

  test("--all goes on past a damaged journal, and fails for it", () => {
    const { box, agent } = recorded("one\n", SECRET);
    writeConversation(box.root, { turns: [SECRET] });
    editJournal(agent, (lines) => lines.slice(1));
    const { code, json } = box.slipway(["redact", "--all", "--json"], { input: SECRET });
    expect([code, json.failures.map(({ id }) => id)]).toEqual([3, [agent.id]]);
    expect(filesWith(box, SECRET)).toEqual([`conversations/${agent.id}/journal.jsonl`]);
  });

  test("a secret given as an argument is not repeated", () => {
    const { code, stderr } = recordedSandbox().slipway(["redact", "--all", SECRET]);
    expect([code, stderr.includes(SECRET)]).toEqual([2, false]);
  });

  faultTest("after a kill at any rename or deletion, repeating it finishes the job", async () => {
    const { box, agent } = recorded(SECRET, SECRET);
    const check = async () => {
      redact(box, "--all");
      expect(filesWith(box, SECRET)).toEqual([]);
      expect([await prompts(agent), await gaps(agent)]).toEqual([["[REDACTED]"], ["redacted"]]);
    };
    const only = ({ kind }) => kind === "rename" || kind === "remove";
    await sweep(box, ["redact", "--all"], check, { input: SECRET, faults: ["KILL"], only });
  });
});

describe("prune", () => {
  const prune = (box, ...args) => box.ok(["prune", "--conversations", ...args, "--json"]).json;

  test("takes conversations only when asked, and only the snapshots that nothing else needs", () => {
    const { box, agent } = recorded("only mine\n", "Zebrafish");
    agent.turn("More", () => agent.edit("a.txt", "shared\n"));
    agent.send("SessionEnd", { reason: "other" });
    const { agent: other } = recorded("latest\n", "Other", box);
    box.ok(["search", "it"]);
    expect(filesWith(box, "Zebrafish")).toContain("index/index.db");
    expect(box.slipway(["prune", agent.id, "--yes"]).code).not.toBe(0);
    box.ok(["prune", "--older-than", "0s", "--yes"]);
    expect(prune(box, "--yes").conversations).toEqual([]);

    const expected = { conversations: [{ id: agent.id }], snapshots: { count: 1 } };
    expect(prune(box, "--ended")).toMatchObject({ deleted: false, ...expected });
    expect(prune(box, "--ended", "--yes")).toMatchObject({ deleted: true, ...expected });
    expect([filesWith(box, "Zebrafish"), filesWith(box, "only mine")]).toEqual([[], []]);
    expect(box.ok(["verify", other.id, "--json"]).json.snapshots).toMatchObject({ intact: 2, missing: [] });

    other.prompt("At work");
    expect(prune(box, "--older-than", "0s", "--yes")).toMatchObject({
      conversations: [],
      kept_live: [other.id],
    });
    prune(box, other.id.slice(0, 8), "--yes");
    expect([readdirSync(join(storeOf(box), "snapshots/objects")), filesWith(box, "a.txt")]).toEqual([[], []]);
    other.stop();
    box.ok(["verify", other.id]);
  });

  test("a damaged conversation keeps its snapshots, and goes only by its ID", () => {
    const { box, agent } = recorded();
    rmSync(join(storeOf(box), "worktrees"), { recursive: true });
    editJournal(agent, (lines) => lines.slice(1));
    expect(prune(box, "--older-than", "0s", "--yes")).toMatchObject({
      unavailable: [{ id: agent.id }],
      snapshots: { count: 0 },
    });
    expect(prune(box, agent.id, "--yes").snapshots.count).toBe(1);
  });

  test("beside running hooks, it takes no snapshot that they use", async () => {
    const { box, agent } = recorded();
    agent.prompt("Go on");
    for (const content of ["two\n", "one\n", "three\n"]) {
      const old = writeConversation(box.root).id;
      const call = agent.begin("Bash", { command: "write" });
      writeFileSync(join(box.root, "a.txt"), content);
      const both = [
        box.spawn(["prune", "--conversations", old, "--yes"]),
        box.spawn(...agent.invocation("PostToolUse", call)),
      ];
      expect((await Promise.all(both.map(({ done }) => done))).map(({ code }) => code)).toEqual([0, 0]);
    }
    expect(box.ok(["verify", agent.id, "--json"]).json.snapshots).toMatchObject({ intact: 3, missing: [] });
    expect(await gaps(agent)).toEqual([]);
  });

  faultTest(
    "after a kill at any rename or deletion, it is whole or marked, and repeating finishes the job",
    async () => {
      const { box, agent } = recorded("Zebrafish\n", "Zebrafish");
      const args = ["prune", "--conversations", agent.id, "--yes"];
      const check = async () => {
        if (existsSync(conversationPath(box.root, agent.id)))
          expect(await prompts(agent)).toEqual(["Zebrafish"]);
        else expect(existsSync(join(storeOf(box), "pruned", agent.id))).toBe(true);
        box.ok(args);
        expect(filesWith(box, "Zebrafish")).toEqual([]);
      };
      await sweep(box, args, check, {
        faults: ["KILL"],
        only: ({ kind }) => kind === "rename" || kind === "remove",
      });
    },
  );
});
