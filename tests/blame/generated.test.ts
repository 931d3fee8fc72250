// SLIPWAY_BLAME_SEEDS=FIRST-LAST plays other histories, and prints the figures of docs/blame.md.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { GeneratedHistory, judge } from "./generator.ts";

const STEPS = 24;
const [first, last = first] = (process.env.SLIPWAY_BLAME_SEEDS ?? "1-2").split("-").map(Number);

test(
  "no line is given to the wrong author, and 98% of the agents' lines are found",
  async () => {
    const scores = [];
    for (let seed = first; seed <= last; seed++) {
      const history = new GeneratedHistory(seed);
      await history.play(STEPS);
      for (const path of history.files()) {
        const score = judge(history.truthOf(history.box.read(path)), history.box.blame(path).lines);
        const placed = (accounts) => accounts.map((account) => `seed ${seed}, ${path}:${account}`);
        scores.push({ ...score, wrong: placed(score.wrong), missed: placed(score.missed) });
      }
      rmSync(history.box.base, { recursive: true });
    }
    const sum = (key) => scores.reduce((total, score) => total + score[key], 0);
    const [wrong, missed] = ["wrong", "missed"].map((key) => scores.flatMap((score) => score[key]));
    if (process.env.SLIPWAY_BLAME_SEEDS)
      console.log(
        [
          ...missed,
          `${wrong.length} of ${sum("lines")} lines wrong; ${sum("found")} of ${sum("agentLines")} found`,
        ].join("\n"),
      );
    expect(wrong).toEqual([]);
    expect(sum("found") / sum("agentLines")).toBeGreaterThanOrEqual(0.98);
  },
  60_000 * (last - first + 1),
);
