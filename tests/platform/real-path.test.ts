import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { realPath } from "../../src/platform/files.ts";
import { scratchDirectory } from "../support/sandbox.ts";

const root = scratchDirectory();
mkdirSync(join(root, "a/b"), { recursive: true });
const LINKS = {
  near: "a/b",
  far: join(root, "near"),
  "a/b/up": "../../far/..",
  loop: "loop",
  broken: "gone",
};
for (const [link, target] of Object.entries(LINKS)) symlinkSync(target, join(root, link));

test.each([
  ["a/./b/", "a/b"],
  ["near", "a/b"],
  ["far", "a/b"],
  ["near/up", "a"],
])("%s is really %s", (path, real) => {
  expect(realPath(`${root}/${path}`)).toBe(join(root, real));
  expect(realPath(`${relative(".", root)}/${path}`)).toBe(join(root, real));
});

test.each([
  ["loop", "ELOOP"],
  ["broken", "ENOENT"],
])("%s fails with %s", (path, code) => {
  expect(() => realPath(join(root, path))).toThrow(expect.objectContaining({ code }));
});
