import { test } from "bun:test";
import { appendFileSync } from "node:fs";

/** In place of `test`: a skip that says why. */
export const skipLoudly = (requirement) => (name) => {
  console.warn(`SKIPPED, needs ${requirement}: ${name}`);
  test.skip(name, () => {});
};

/** `test` where `isMet`. Otherwise a skip that says why, or in CI a failure. */
export function testGiven(isMet, requirement) {
  if (isMet) return test;
  if (process.env.CI !== "true") return skipLoudly(requirement);
  return (name) =>
    test(name, () => {
      throw new Error(`This test needs ${requirement}`);
    });
}

/** `testWith("tmux")("name", …)`: a test that needs programs on PATH. */
export function testWith(...programs) {
  const missing = programs.filter((program) => !Bun.which(program));
  if (missing.length === 0) return test;
  return (name) => {
    // scripts/test ends with a count of these lines.
    const tally = process.env.SLIPWAY_MISSING_TOOLS;
    if (tally && process.env.CI !== "true") appendFileSync(tally, `${missing.join(" ")}\n`);
    testGiven(false, missing.join(" and "))(name);
  };
}
