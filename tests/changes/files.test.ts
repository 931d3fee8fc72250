import { expect, spyOn, test } from "bun:test";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathOf } from "../../src/changes/findings.ts";
import { ANN, filesIn, gapsIn, Recorder } from "./recorder.ts";

const AGENT = "agent command";
const dirtyWorktree = () =>
  Recorder.start(
    { "src/a": "a\n", "src/b": "b\n" },
    "echo mine >> src/a; echo notes > src/new; echo staged > c; git add c",
  );

test.each([
  [
    "rm -rf src",
    [
      ["src/a", AGENT, "a\nmine\n", null],
      ["src/b", AGENT, "b\n", null],
      ["src/new", AGENT, "notes\n", null],
    ],
  ],
  ["git checkout .", [["src/a", `${AGENT} git`, "a\nmine\n", "a\n"]]],
  [
    "git reset --hard",
    [
      ["c", AGENT, "staged\n", null],
      ["src/a", `${AGENT} git`, "a\nmine\n", "a\n"],
    ],
  ],
  ["git clean -fd", [["src/new", AGENT, "notes\n", null]]],
  [
    "git stash -u",
    [
      ["c", AGENT, "staged\n", null],
      ["src/a", `${AGENT} git`, "a\nmine\n", "a\n"],
      ["src/new", AGENT, "notes\n", null],
    ],
  ],
  ["git add -A; git commit -m work", []],
  ["git reset; git rm --cached src/b; touch src/*", []],
])("`%s` over uncommitted work is recorded with every byte", async (command, expected) => {
  const repo = await dirtyWorktree();
  const events = await repo.command(command);
  repo.sh("git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now");
  expect(repo.changesIn(events)).toEqual(expected);
  expect(gapsIn(events)).toEqual([]);
});

test("modes, symlinks, binary files and a file that becomes a directory", async () => {
  const repo = await Recorder.start(
    { run: "x", dir: "d", bin: "\0\x01" },
    "ln -s run link; echo s > secret; chmod 600 secret",
  );
  const events = await repo.command(
    "chmod +x run; ln -sf /etc/passwd link; rm dir secret; mkdir dir; echo in > dir/f; printf '\\0\\377' > bin",
  );
  expect(repo.changesIn(events).map(([path, , ...sides]) => [path, ...sides])).toEqual([
    ["bin", "\0\x01", "\0\xff"],
    ["dir", "d", null],
    ["dir/f", null, "in\n"],
    ["link", "run", "/etc/passwd"],
    ["run", "x", "x"],
    ["secret", "s\n", null],
  ]);
  const byPath = Object.fromEntries(filesIn(events).map((file) => [file.path, file]));
  expect([byPath.run.before.mode, byPath.run.after.mode, byPath.link.after.mode]).toEqual([
    "file",
    "executable",
    "symlink",
  ]);
  expect(byPath.secret.before.permissions).toBe(0o600);
});

test.skipIf(process.platform !== "linux")("a name is kept byte for byte", async () => {
  const repo = await Recorder.start(
    { "日本 語\n*": "j" },
    `echo old > "$(printf 'caf\\351')"; git add .; git commit -m name`,
  );
  const events = await repo.command("rm ./*");
  expect(filesIn(events).map(pathOf).sort()).toEqual([
    "caf\xe9",
    Buffer.from("日本 語\n*").toString("latin1"),
  ]);
  expect(repo.changesIn(events).map(([, , before]) => before)).toEqual(["old\n", "j"]);
});

test("under autocrlf a clean file comes back as it was in the worktree, or is a gap", async () => {
  const setup =
    "git config core.autocrlf true; printf 'a\\r\\nb\\r\\n' > crlf; printf 'a\\nb\\n' > lf; printf 'a\\r\\nb\\n' > mixed; touch -t 202001010000 *; git add .; git commit -m ends";
  const repo = await Recorder.start({}, setup);
  const events = await repo.command("git rm crlf lf mixed");
  expect(repo.changesIn(events)).toEqual([
    ["crlf", AGENT, "a\r\nb\r\n", null],
    ["lf", AGENT, "a\nb\n", null],
  ]);
  expect(gapsIn(events)).toEqual(["converted mixed"]);
});

test("a file that a filter converts is snapshotted beforehand", async () => {
  const setup =
    "git config filter.up.clean 'tr a-z A-Z'; echo '*.up filter=up' > .gitattributes; echo lower > f.up; touch -t 202001010000 f.up; git add .; git commit -m up";
  const repo = await Recorder.start({ plain: "plain" }, setup);
  expect(repo.stored()).toEqual(["lower\n"]);
  expect(await repo.command("touch f.up")).toEqual([]);
  expect(repo.changesIn(await repo.command("rm f.up"))).toEqual([["f.up", AGENT, "lower\n", null]]);
});

test("becoming ignored or unignored is no change, and stores nothing", async () => {
  const repo = await Recorder.start(
    { ".gitignore": ".env\nout/\n" },
    "echo KEY > .env; mkdir out; echo built > out/x; echo n > notes",
  );
  await repo.command("echo notes > .gitignore");
  await repo.command("touch .env");
  await repo.command("git checkout .gitignore");
  expect(repo.changesOf(ANN).map(([path]) => path)).toEqual([".gitignore", ".gitignore"]);
  expect(repo.stored()).not.toContain("KEY\n");
  expect(repo.stored()).not.toContain("built\n");
  expect(gapsIn(await repo.command("git clean -fdX"))).toEqual(["ignored .env out"]);
});

test("an edit tool's ignored file is a gap, unless it is tracked", async () => {
  const rules = { ".gitignore": "*.log\n/build/\n", "sub/.gitignore": "\ufeff!keep.log\r\ntmp\r\n/top\r\n" };
  const repo = await Recorder.start(
    rules,
    "mkdir build; echo 1 > build/kept; git add -f build; git commit -m kept; echo '.env' >> .git/info/exclude",
  );
  for (const path of ["a.log", "build/new", "sub/x/tmp/f", "sub/top", ".env"])
    expect(gapsIn(await repo.edit(path, "secret"))).toEqual([`ignored ${path}`]);
  for (const path of ["sub/keep.log", "tmp", "sub/x/top", "build/kept"])
    expect(filesIn(await repo.edit(path, "text"))).toHaveLength(1);
  expect(await repo.tell({ type: "turn_ended", actor: ANN })).toEqual([]);
  expect(repo.stored()).not.toContain("secret");
  expect(repo.changesIn(await repo.command("rm build/kept"))).toEqual([["build/kept", AGENT, "text", null]]);
});

test("moves are told from writing", async () => {
  const lines = "first line\nsecond line\nthird line\n";
  const repo = await Recorder.start(
    { a: "same\n", b: lines, ".gitignore": "*.db\n" },
    "echo data > old.db; sleep 0.05",
  );
  const events = await repo.command(
    "git mv a a2; (cat b; echo more) > b2; rm b; mv old.db data; echo fresh > c",
  );
  const created = filesIn(events).filter(({ after }) => after);
  expect(
    created.map(({ path, source, moved_from, is_older }) => [path, source, moved_from, is_older]).sort(),
  ).toEqual([
    ["a2", "moved", "a", undefined],
    ["b2", undefined, "b", undefined],
    ["c", undefined, undefined, undefined],
    ["data", "moved", undefined, true],
  ]);
});

test("oversize files, nested repositories and submodules are gaps", async () => {
  const commit = "git -C sub commit --allow-empty -m one";
  const repo = await Recorder.start({}, `git init sub; ${commit}; git add sub; git commit -m sub`);
  const events = await repo.command(
    `head -c 16777217 /dev/zero > big; git init nested; echo x > nested/f; ${commit}`,
  );
  expect(gapsIn(events)).toEqual(["nested_repository nested", "submodule sub", "too_large big"]);
  expect(await repo.command("true")).toEqual([]);
  expect(gapsIn(await repo.edit("nested/f", "y"))).toEqual(["nested_repository nested/f"]);
  expect(repo.stored()).toEqual([]);
});

test("without files, digests are recorded and nothing is stored", async () => {
  const repo = await Recorder.start({ a: "a" }, "echo b > b", { keepsFiles: false });
  const events = await repo.command("echo 2 > a");
  expect(filesIn(events)[0].before.sha256).toBe(Bun.SHA256.hash("a", "hex"));
  expect(gapsIn(events)).toEqual([]);
  expect(readdirSync(join(repo.root, ".git/slipway"))).toEqual(["worktrees"]);
});

test("a dirty file's evicted snapshot is taken again, and a banned one is not", async () => {
  const repo = await Recorder.start({}, "echo a > a; echo b > b");
  repo.snapshots.remove(Bun.SHA256.hash("a\n", "hex"));
  repo.snapshots.ban(Bun.SHA256.hash("b\n", "hex"));
  const events = await repo.command("rm a b");
  expect(repo.changesIn(events)).toEqual([
    ["a", AGENT, "a\n", null],
    ["b", AGENT, "(not stored)", null],
  ]);
  expect(gapsIn(events)).toEqual(["redacted b"]);
});

test("many files are split among events", async () => {
  const repo = await Recorder.start(
    Object.fromEntries(Array.from({ length: 900 }, (_, n) => [`d/${n}`, `${n}`])),
  );
  const events = await repo.command("rm -r d");
  expect(events).toHaveLength(2);
  expect(repo.changesIn(events).filter(([path, , before]) => path === `d/${before}`)).toHaveLength(900);
});

test("no program that the repository names is run, and the repository is not written", async () => {
  const repo = await Recorder.start(
    { a: "a\n", b: "b\n", ".gitattributes": "a filter=x=y diff=x\nb filter=p\n" },
    "git init sub; echo s > sub/s; echo '* filter=in' > sub/.gitattributes; git -C sub add .; git -C sub commit -m s; git add sub; git commit -m sub",
  );
  const planted = repo.input("planted", `#!/bin/sh\necho "$0 $*" >> '${repo.base}/ran'\ncat\n`);
  await repo.began("c");
  repo.sh(
    `echo new > n; git add n; git commit -m n; chmod +x ${planted}; echo A > a; echo B > b; echo S > sub/s; git -C sub config filter.in.clean ${planted}`,
  );
  for (const key of [
    "filter.x=y.clean",
    "filter.x=y.smudge",
    "filter.p.process",
    "core.fsmonitor",
    "core.pager",
    "diff.x.textconv",
    "diff.external",
    "gpg.program",
  ])
    repo.git("config", key, planted);
  repo.sh(
    `git config filter.p.required true; for h in post-index-change reference-transaction; do cp ${planted} .git/hooks/$h; done`,
  );
  const listing = () => repo.sh("find .git -path .git/slipway -prune -o -type f -print | sort | xargs cksum");
  const before = listing();

  expect(repo.changesIn(await repo.ended("c")).map(([path]) => path)).toEqual(["a", "b", "n"]);
  expect(readdirSync(repo.base)).not.toContain("ran");
  expect(listing()).toBe(before);
  repo.exec(["git", "-c", "filter.p.process=", "status"]);
  expect(readdirSync(repo.base)).toContain("ran");
});

test("a partial clone's missing object is a gap, and is not fetched", async () => {
  const repo = await Recorder.start({ a: "a\n" });
  const blob = repo.git("rev-parse", "HEAD:a");
  rmSync(join(repo.root, ".git/objects", blob.slice(0, 2), blob.slice(2)));
  repo.sh(
    `git config remote.origin.url .; git config remote.origin.promisor true; git config remote.origin.uploadpack 'touch ${repo.base}/ran; false'`,
  );
  expect(gapsIn(await repo.command("rm a"))).toEqual(["missing_object a"]);
  expect(readdirSync(repo.base)).not.toContain("ran");
});

test("no symlink is followed out of the worktree", async () => {
  const repo = await Recorder.start(
    { "dir/f": "inside", real: "1" },
    "mkdir ../out; echo private > ../out/f; ln -s real alias",
  );
  await repo.command("rm -r dir; ln -s ../out dir");
  expect(await repo.edit("dir/f", "private too")).toEqual([]);
  expect(await repo.edit("../out/g", "private too")).toEqual([]);
  expect(gapsIn(await repo.edit(".git/description", "private too"))).toEqual([
    "git_directory .git/description",
  ]);
  expect(repo.changesIn(await repo.edit("alias", "2"))).toEqual([["real", "agent edit", "1", "2"]]);
  expect(repo.stored().filter((text) => text.includes("private"))).toEqual([]);
});

test("a damaged state is a gap, after which recording goes on", async () => {
  const repo = await Recorder.start({ a: "a" });
  const folder = join(repo.root, ".git/slipway/worktrees");
  writeFileSync(join(folder, readdirSync(folder)[0], "state"), "{");
  expect(gapsIn(await repo.tell({ type: "prompt", actor: ANN }))).toEqual(["state_damaged"]);
  expect(repo.changesIn(await repo.command("rm a"))).toEqual([["a", AGENT, "a", null]]);
});

async function gitCommandsOf(work) {
  using spawn = spyOn(Bun, "spawn");
  await work();
  return spawn.mock.calls.map(([argv]) => argv.slice(1).find((word) => /^[a-z][a-z-]*$/.test(word)));
}

test("an edit runs no Git, and a look that finds nothing reads only the configuration and the status", async () => {
  const repo = await dirtyWorktree();
  expect(await gitCommandsOf(() => repo.edit("src/b", "edited"))).toEqual([]);
  await repo.tell({ type: "turn_ended", actor: ANN });
  expect(await gitCommandsOf(() => repo.began("c"))).toEqual(["config", "status"]);
});
