// Git's own status, add and commit download nothing in a blobless, sparse clone, and neither does slipway.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";
import { cloneOf, finish } from "../transfer/clones.ts";

function sparseClone(source, indexFlag = "--sparse-index") {
  source.git("config", "uploadpack.allowFilter", "true");
  const box = cloneOf({ root: `file://${source.root}` }, "--filter=blob:none", "--sparse");
  box.git("sparse-checkout", "init", "--cone", indexFlag);
  box.git("sparse-checkout", "set", "in");
  return box;
}

const goOffline = (box) => box.git("remote", "set-url", "origin", join(box.base, "gone"));
const missing = (box) => box.git("rev-list", "--objects", "--all", "--missing=print").match(/^\?/gm).length;
const matchesOf = (box, revision) => box.ok(["why", revision, "--json"]).json.runs.map(({ match }) => match);

test.each([
  ["--sparse-index", "online"],
  ["--sparse-index", "offline"],
  ["--no-sparse-index", "offline"],
])("checkpoint, restore, attest and why need no file outside the cone (%s, %s)", (indexFlag, network) => {
  const source = new Sandbox();
  source.commit({ "in/file": "0\n", "out/a": "a\n", "out/deep/b": "b\n", ".slipway/changes/old/c": "c\n" });
  const box = sparseClone(source, indexFlag);
  if (network === "offline") goOffline(box);

  const state = box.start();
  box.write("in/file", "1\n");
  box.ok(["checkpoint"]);
  box.git("checkout", "--", "in/file");
  box.ok(["relocate", state.run_id, "--restore"]);
  expect(box.read("in/file")).toBe("1\n");
  box.ok(["check", "--name", "test", "--", "true"]);
  finish(box, state);
  box.commit({});
  box.ok(["attest", state.run_id]);
  expect(matchesOf(box, "HEAD")).toEqual(["tree"]);

  // The same patch on another base.
  box.git("reset", "--quiet", "--hard", "HEAD~");
  box.commit({ "in/other": "other\n" });
  box.commit({ "in/file": "1\n" });
  expect(matchesOf(box, "HEAD")).toEqual(["patch"]);
  expect(missing(box)).toBe(3);
});

test("offline, why matches a commit by those of its files that the clone has", () => {
  const source = new Sandbox();
  const state = source.start();
  const written = { "in/file": "1\n", "out/file": "2\n" };
  for (const [path, content] of Object.entries(written)) source.write(path, content);
  const id = finish(source, state);
  source.commit({ "out/unrelated": "3\n" });
  source.git("remote", "add", "origin", source.root);
  source.ok(["push", id, "--yes"]);
  const box = sparseClone(source);
  box.ok(["fetch"]);
  goOffline(box);
  expect(box.ok(["why", "HEAD", "--json"]).json.runs).toMatchObject([{ run_id: id, paths: ["in/file"] }]);
});
