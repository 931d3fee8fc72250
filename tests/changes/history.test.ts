import { expect, test } from "bun:test";
import { gapsIn, ofType, Recorder } from "./recorder.ts";

const [AGENT, FROM_GIT] = ["agent command", "agent command git"];
const lines = (first, last) => `${first}\n2\n3\n4\n5\n${last}\n`;
const [BASE, MAIN, SIDE, BOTH] = [lines(1, 6), lines("main", 6), lines(1, "side"), lines("main", "side")];

/** `main` and `side` have each changed one end of `f`, and `side` has added `s`. */
async function branches(setup = "") {
  const history = `git checkout -b side; printf '${SIDE}' > f; echo s > s; git add .; git commit -m side; git checkout main; printf '${MAIN}' > f; git commit -am main`;
  return Recorder.start({ f: BASE, g: "g\n" }, `${history}; ${setup || ":"}`);
}

test.each([
  "git checkout side",
  "git merge side",
  "git rebase side",
  "git reset --hard HEAD~",
  "git reset HEAD~",
  "git checkout -b new",
  "git pull --no-rebase . side",
])("`%s` is a move of HEAD and no change", async (command) => {
  const repo = await branches();
  const from = repo.git("rev-parse", "HEAD");
  const events = (await repo.command(command)).map(({ event }) => event);
  expect(events).toMatchObject([
    { type: "head_moved", from, to: repo.git("rev-parse", "HEAD"), by: "agent", is_commit: false },
  ]);
});

test.each([
  ["echo new >> g; git commit -am edit", "", [["g", AGENT, "g\n", "g\nnew\n"]]],
  ["echo new >> g; git add g", "", [["g", AGENT, "g\n", "g\nnew\n"]]],
  ["echo new >> g; git commit --amend -am edit", "", [["g", AGENT, "g\n", "g\nnew\n"]]],
  ["git rm g; git commit -m 'git revert it'", "", [["g", AGENT, "g\n", null]]],
  ["git checkout side; echo 7 >> f", "", [["f", AGENT, SIDE, `${SIDE}7\n`]]],
  ["git checkout side; echo 7 >> f; git commit -am edit", "", [["f", AGENT, SIDE, `${SIDE}7\n`]]],
  ["echo 7 >> f; git commit -am edit; git checkout side", "", [["f", AGENT, MAIN, `${MAIN}7\n`]]],
  ["git commit -am wip; git checkout side", "echo 7 >> f", []],
  ["git checkout -f side", "echo 7 >> f", [["f", FROM_GIT, `${MAIN}7\n`, SIDE]]],
  ["git reset HEAD~; echo 7 >> f", "", [["f", FROM_GIT, MAIN, `${MAIN}7\n`]]],
  [
    "git cherry-pick side",
    "",
    [
      ["f", FROM_GIT, MAIN, BOTH],
      ["s", FROM_GIT, null, "s\n"],
    ],
  ],
  ["git revert --no-edit HEAD", "", [["f", FROM_GIT, MAIN, BASE]]],
  [
    "git merge --squash side; git commit -m squashed",
    "",
    [
      ["f", FROM_GIT, MAIN, BOTH],
      ["s", FROM_GIT, null, "s\n"],
    ],
  ],
  ["git restore --source side f", "", [["f", FROM_GIT, MAIN, SIDE]]],
  ["git checkout side -- f", "", [["f", FROM_GIT, MAIN, SIDE]]],
  [
    "git stash pop",
    "echo 7 >> g; echo u > u; git stash -u",
    [
      ["g", FROM_GIT, "g\n", "g\n7\n"],
      ["u", FROM_GIT, null, "u\n"],
    ],
  ],
])("`%s`", async (command, setup, expected) => {
  const repo = await branches(setup);
  const events = await repo.command(command);
  expect(repo.changesIn(events)).toEqual(expected);
  expect(gapsIn(events)).toEqual([]);
});

test("the first commit of a repository", async () => {
  const repo = await Recorder.start(null);
  const events = await repo.command("echo a > a; git add a; git commit -m first");
  expect(repo.changesIn(events)).toEqual([["a", AGENT, null, "a\n"]]);
  expect(ofType(events, "head_moved")).toMatchObject([{ from: null, branch: "main", is_commit: true }]);
});

test("a reflog that was rewritten is asked of Git, and a missing one is a gap", async () => {
  const repo = await branches();
  const events = await repo.command(
    "git reflog delete 'HEAD@{3}' 'HEAD@{2}'; echo new >> g; git commit -am edit",
  );
  expect(repo.changesIn(events)).toEqual([["g", AGENT, "g\n", "g\nnew\n"]]);
  expect(gapsIn(await repo.command("echo 3 > g; git commit -am edit; rm -r .git/logs"))).toEqual([
    "no_reflog",
  ]);
});
