import { expect, test } from "bun:test";
import { Sandbox } from "../support/sandbox.ts";
import { cloneOf, completeRun } from "./support.ts";

const matches = (box, target) =>
  box.ok(["why", target, "--json"]).json.runs.map(({ run_id, match }) => [run_id, match]);
const list = (edits = {}) => ({
  "list.txt": Array.from({ length: 20 }, (_, n) => `${edits[n] ?? `line ${n}`}\n`).join(""),
});

function onBranch() {
  const box = new Sandbox();
  box.commit(list());
  box.git("switch", "--quiet", "--create", "work");
  return box;
}

function commitOnMain(box, files) {
  box.git("switch", "--quiet", "main");
  box.commit(files);
  box.git("switch", "--quiet", "work");
}

test.each(["merge", "rebase"])("a Run is not behind what a %s brought it", (command) => {
  const box = onBranch();
  commitOnMain(box, { "theirs.txt": "a colleague's\n" });
  const during = () => {
    box.commit({});
    box.git(command, "--quiet", "main");
  };
  const id = completeRun(box, { during });
  expect([matches(box, "main"), matches(box, "theirs.txt")]).toEqual([[], []]);
  expect(matches(box, "src/csv.ts")).toEqual([[id, "content"]]);
});

test("a commit in which a person changed a line is still the Run's, and the next is not", () => {
  const box = onBranch();
  const id = completeRun(box, { files: list({ 3: "ours", 4: "ours too" }) });
  box.commit(list({ 3: "ours", 4: "a person's" }));
  box.commit(list({ 3: "ours", 4: "a person's", 9: "later" }));
  expect([matches(box, "HEAD~"), matches(box, "HEAD")]).toEqual([[[id, "path"]], []]);
});

test("both of two rebased commits are found, also without the originals", () => {
  const box = onBranch();
  const id = completeRun(box, { files: { ...list({ 18: "ours" }), "notes.txt": "notes\n" } });
  box.git("commit", "--quiet", "--message=First", "list.txt");
  box.commit({});
  commitOnMain(box, list({ 0: "theirs" }));
  box.git("rebase", "--quiet", "main");
  expect(["HEAD", "HEAD~", "main"].map((each) => matches(box, each))).toEqual([
    [[id, "content"]],
    [[id, "lines"]],
    [],
  ]);
  box.ok(["archive", id, "--yes"]);
  box.commit({});
  expect(matches(cloneOf(box.root), "HEAD~2")).toEqual([[id, "lines"]]);
});

test("a blobless clone answers without its remote", () => {
  const box = onBranch();
  box.git("config", "uploadpack.allowFilter", "true");
  const id = completeRun(box, { files: list({ 3: "ours", 4: "ours too" }) });
  box.ok(["archive", id, "--yes"]);
  box.commit(list({ 3: "ours", 4: "a person's" }));
  const clone = cloneOf(box.root, "--filter=blob:none");
  clone.git("remote", "set-url", "origin", `${box.base}/gone`);
  expect(matches(clone, "HEAD")).toEqual([[id, "path"]]);
});

test("Runs that were squashed together are all found", () => {
  const box = onBranch();
  const ids = [{ 5: "one" }, { 5: "one", 9: "two" }].map((edits) => {
    const id = completeRun(box, { files: list(edits) });
    box.commit({});
    return id;
  });
  box.git("switch", "--quiet", "main");
  box.commit(list({ 0: "theirs" }));
  box.git("merge", "--quiet", "--squash", "work");
  box.commit({});
  expect(matches(box, "HEAD")).toEqual([
    [ids[1], "patch"],
    [ids[0], "lines"],
  ]);
  expect(matches(box, "HEAD~")).toEqual([]);
});

test("a file that the journal had no room for is possibly the Run's, and surely once it is committed", () => {
  const box = new Sandbox();
  const files = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`many/${n}.txt`, `${n}\n`]));
  const id = completeRun(box, { files });
  expect([matches(box, "many/999.txt"), matches(box, "README.md")]).toEqual([[[id, "possible"]], []]);
  box.commit({});
  expect([matches(box, "many/999.txt"), matches(box, "README.md")]).toEqual([[[id, "content"]], []]);
});
