import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { EVERY_TARGET, unpacked } from "./release.ts";
import { run } from "./source.ts";

testWith("actionlint", "shellcheck")("the workflows pass actionlint", () => {
  expect(run(["actionlint"], { cwd: PROJECT })).toBe("");
});

test("a release is signed before it is packaged, and every target is tried before it is published", () => {
  const { jobs } = Bun.YAML.parse(readFileSync(join(PROJECT, ".github/workflows/release.yml"), "utf8"));
  const before = (job) => [jobs[job].needs ?? []].flat().flatMap((needed) => [...before(needed), needed]);
  expect(before("publish")).toEqual(["test", "compile", "sign", "package", "try"]);
  expect(jobs.try.strategy.matrix.include.map(({ target }) => target).sort()).toEqual(
    EVERY_TARGET.toSorted(),
  );
});

test("the script that tries a target passes with slipway, and fails with a program that does nothing", () => {
  const passes = (program) => Bun.spawnSync([join(PROJECT, "scripts/smoke"), program]).success;
  expect(passes(join(unpacked("linux-x64"), "slipway"))).toBe(true);
  expect(passes(Bun.which("true"))).toBe(false);
});
