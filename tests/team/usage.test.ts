import { expect, test as pureTest } from "bun:test";
import { NO_TOKENS } from "../../src/protocol/tokens.ts";
import { teamEntries } from "../../src/reports/usage/team.ts";
import { SIGNER } from "../attest/support.ts";
import { appendRecords, usageEvent } from "../support/conversations.ts";
import { testWith } from "../support/tools.ts";
import { authorsClone, edited, envelopeAt, evidenceRefs, freshClone, putRef, share } from "./support.ts";

testWith("ssh-keygen")("usage goes by person, branch and time, and counts shared work once", async () => {
  const box = authorsClone();
  async function work(branch, input, reply) {
    const place = {
      worktree: box.root,
      directory: box.root,
      branch,
      person: SIGNER,
      home: null,
      transcript: null,
    };
    // A turn has the place that was known when it began.
    await box.turn("claude", "Look", undefined, { events: [{ type: "place_observed", ...place }] });
    await box.turn("claude", "Go on", ({ edit }) => edit(`${reply}.js`, `const value = ${input};\n`));
    const at = new Date(box.now()).toISOString();
    appendRecords(box.root, "claude", [{ at, events: [usageEvent(at, { input }, reply.repeat(12))] }]);
    box.commit({});
    share(box);
  }
  box.skewMs = -3 * 86_400_000;
  await work("csv", 100, "a");
  box.skewMs = 0;
  await work("csv", 20, "b");
  // Stacked on the first, so its evidence has those turns too.
  box.git("switch", "--quiet", "--create", "tsv");
  await work("tsv", 3, "c");
  const usage = (clone, ...flags) => clone.ok(["usage", "--json", ...flags]).json;
  const inputs = (clone, ...flags) =>
    Object.fromEntries(usage(clone, ...flags).combined.groups.map(({ key, tokens }) => [key, tokens.input]));
  expect(inputs(box, "--by", "branch")).toEqual({ csv: 120, tsv: 3 });
  expect(inputs(box, "--by", "person", "--since", "1d")).toEqual({ [SIGNER]: 23 });
  expect(inputs(box, "--by", "person", "--team")).toEqual({ [SIGNER]: 123 });

  const [ref] = evidenceRefs(box);
  const inflate = ({ turns }) => Object.assign(turns.flatMap(({ usage }) => usage)[0].tokens, { input: 1e6 });
  putRef(
    box,
    ref.replace(/\w+$/, "0".repeat(32)),
    edited(box, envelopeAt(box, ref), inflate, box.keys.stranger),
  );
  const other = freshClone(box);
  other.ok(["fetch"]);
  expect(inputs(other)).toEqual({});
  expect(inputs(other, "--team", "--by", "branch")).toEqual({ csv: 120, tsv: 3 });
  expect(inputs(other, "--team", "--by", "person", "--since", "1d")).toEqual({ [SIGNER]: 23 });
  expect(usage(other, "--team").team).toMatchObject({ ignored: 1, cost_usd: usage(box).combined.cost_usd });
  expect(other.ok(["usage", "--team"]).stdout).toContain(
    "From shared evidence.\nLeft out: 1 piece of evidence",
  );
});

pureTest("a shared sum is left out if any of its replies is counted elsewhere", () => {
  const row = (input, ...keys) => ({
    ...{ day: "2026-07-01", model: "m", cost_usd: null, tokens: { ...NO_TOKENS, input } },
    replies: keys.map((key) => key.repeat(12)).join(""),
  });
  const run = (id, ...usage) => ({ id, started_at: "2026-07-01T09:00:00.000Z", usage });
  const works = [
    run("repeats-the-turn", row(1, "b")),
    { ...run("turn", row(2, "b")), conversation_id: "theirs" },
    run("fetched", row(4, "a"), row(8, "a", "c"), row(16), row(32, "d")),
    run("reported", row(64)),
  ];
  const { entries, overlapping } = teamEntries(works, {
    keys: new Set(["a".repeat(12)]),
    ids: new Set(["fetched"]),
  });
  expect([entries.map(({ tokens }) => tokens.input), overlapping]).toEqual([[2, 32, 64], 1]);
});
