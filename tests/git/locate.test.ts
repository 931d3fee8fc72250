// Whenever the search in this process gives an answer, it is the one that Git gives.
import { expect, test } from "bun:test";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { locateWorktree } from "../../src/git/locate.ts";
import { BINARY, Sandbox } from "../support/sandbox.ts";
import { testGiven } from "../support/tools.ts";

const LINK = "git worktree add -q ../linked";
const append = (text) => `printf '${text}' >> .git/config`;

/** A name, a script that is run in a new repository, the directory to start from, and Git's variables. */
const FOUND = [
  ["a main worktree", ":", "."],
  ["a deep directory", "mkdir -p a/b/c", "a/b/c"],
  ["a name with spaces and a line feed", 'git init -q "../倉 a\nb "', "../倉 a\nb "],
  ["a symlink into a worktree", "mkdir sub; ln -s repo/sub ../link", "../link"],
  ["the parent of such a symlink", "mkdir -p a/b; ln -s repo/a/b ../link", "../link/.."],
  ["a symlink into another repository", "git init -q ../other; ln -s ../other link", "link"],
  ["a nested repository", "git init -q inner; mkdir inner/a", "inner/a"],
  ["a detached HEAD", "git checkout -q --detach", "."],
  ["a linked worktree", `${LINK}; mkdir ../linked/a`, "../linked/a"],
  ["a linked worktree inside the main one", "git worktree add -q trees/one", "trees/one"],
  ["a linked worktree that was moved by hand", `${LINK}; mv ../linked ../moved`, "../moved"],
  [
    "a relative .git file with CRLF",
    `${LINK}; printf 'gitdir: ../repo/.git/worktrees/linked\\r\\n' > ../linked/.git`,
    "../linked",
  ],
  [
    "a .git file that climbs out of a symlink",
    `${LINK}; ln -s repo/.git/refs ../refs; echo 'gitdir: ../refs/../worktrees/linked' > ../linked/.git`,
    "../linked",
  ],
  ["a separate Git directory", "git init -q --separate-git-dir ../apart ../tree", "../tree"],
  ["a sparse checkout", "git sparse-checkout set --cone in", "."],
  ["a partial clone", 'git clone -q --filter=blob:none "file://$PWD" ../partial', "../partial"],
  ["objects behind a symlink", "mv .git/objects ../objects; ln -s ../../objects .git/objects", "."],
  [
    "quotes and comments in the configuration",
    `git config alias.x '!echo "a;b" \\'; ${append("# c\\n")}`,
    ".",
  ],
  [
    "core.worktree in an included file, which Git ignores",
    'git config -f ../more core.worktree "$HOME"; git config include.path ../../more',
    ".",
  ],
  ["a global core.worktree, which Git ignores", 'git config --global core.worktree "$HOME"', "."],
  ["the variables of a commit hook", ":", ".", { GIT_INDEX_FILE: ".git/index", GIT_PREFIX: "" }],
];

const LEFT_TO_GIT = [
  ["core.worktree", 'git config core.worktree "$HOME"', "."],
  ["core.worktree in capitals", append("[CORE]\\n\\tWorkTree = ..\\n"), "."],
  ["core.worktree on its section's line", append("[core] worktree = ..\\n"), "."],
  ["core.worktree after a continued line", append("[core]\\nx = \\\\\\n[a]\\nworktree = ..\\n"), "."],
  [
    "core.worktree for one worktree",
    `${LINK}; git config extensions.worktreeConfig true; git -C ../linked config --worktree core.worktree "$HOME"`,
    "../linked",
  ],
  ["core.bare", "git config core.bare true", "."],
  ["core.bare with no value", append("[core]\\nbare\\n"), "."],
  ["a bare repository", "git init -q --bare ../bare", "../bare/refs"],
  ["a bare repository inside a worktree", "git init -q --bare inner", "inner"],
  ["the inside of .git", ":", ".git/refs"],
  ["a submodule", 'git -c protocol.file.allow=always submodule -q add "$PWD" sub', "sub"],
  ["a later format", "git config core.repositoryFormatVersion 2", "."],
  ["an extension", append("[core]\\nrepositoryformatversion = 1\\n[extensions]\\nunknown = 1\\n"), "."],
  ["a broken configuration", append('[user]\\nname = "open\\n'), "."],
  ["a huge configuration", "yes '# padding' | head -n 200000 >> .git/config", "."],
  ["a configuration that is a FIFO", "rm .git/config; mkfifo .git/config", "."],
  ["a .git that is a FIFO", "mkdir a; mkfifo a/.git", "a"],
  ["a .git that is a symlink", "mv .git ../apart; ln -s ../apart .git", "."],
  ["an empty .git", "mkdir -p a/.git", "a"],
  ["a .git file of other text", "mkdir a; echo hello > a/.git", "a"],
  ["a .git file with a second line", `${LINK}; echo more >> ../linked/.git`, "../linked"],
  ["a linked worktree that was pruned", `${LINK}; rm -r .git/worktrees`, "../linked"],
  ["a damaged HEAD", "echo damaged > .git/HEAD", "."],
  ["no objects", "rm -r .git/objects", "."],
  ["a missing directory", ":", "missing"],
  ["GIT_DIR", ":", ".", { GIT_DIR: "../other" }],
  ["GIT_WORK_TREE", ":", ".", { GIT_WORK_TREE: ".." }],
  ["GIT_COMMON_DIR", ":", ".", { GIT_COMMON_DIR: ".." }],
  ["GIT_OBJECT_DIRECTORY", ":", ".", { GIT_OBJECT_DIRECTORY: "missing" }],
  ["GIT_CEILING_DIRECTORIES", ":", ".", { GIT_CEILING_DIRECTORIES: "/" }],
  ["GIT_DISCOVERY_ACROSS_FILESYSTEM", ":", ".", { GIT_DISCOVERY_ACROSS_FILESYSTEM: "1" }],
];

function layout(script) {
  const box = new Sandbox();
  const { code, stderr } = box.exec(["sh", "-ec", script]);
  if (code !== 0) throw new Error(stderr);
  return box;
}

function gitsAnswer(box, start, env) {
  const [root, gitDir, commonDir] = ["--show-toplevel", "--git-dir", "--git-common-dir"].map((question) => {
    const { code, stdout } = box.exec(["git", "-C", start, "rev-parse", "--path-format=absolute", question], {
      env,
    });
    return code === 0 ? realpathSync(stdout.slice(0, -1)) : undefined;
  });
  return root ? { root, gitDir, commonDir } : "no repository";
}

for (const [name, script, start, env = {}] of FOUND)
  test(`it agrees with Git about ${name}`, () => {
    const box = layout(script);
    const found = locateWorktree(`${box.root}/${start}`, env);
    expect(found).toHaveProperty("root");
    expect(found).toEqual(gitsAnswer(box, start, env));
  });

for (const [name, script, start, env = {}] of LEFT_TO_GIT)
  test(`it leaves ${name} to Git`, () => {
    expect(locateWorktree(join(layout(script).root, start), env)).toBe("ask Git");
  });

test("it agrees with Git that there is no repository", () => {
  const box = layout("ln -s ../home link");
  for (const start of ["../home", "link"])
    expect([locateWorktree(join(box.root, start), {}), gitsAnswer(box, start)]).toEqual([
      "no repository",
      "no repository",
    ]);
});

testGiven(process.geteuid?.() === 0, "root")("it leaves to Git whatever another user owns", () => {
  for (const path of ["../linked", "../linked/.git", ".git/worktrees/linked", ".git"])
    expect(locateWorktree(join(layout(`${LINK}; chown 12345 ${path}`).base, "linked"), {})).toBe("ask Git");
});

test("a command starts Git to find a worktree only if it is unusual", () => {
  const box = new Sandbox();
  const { run_id } = box.start();
  const traceOfStatus = () => {
    box.ok(["status", run_id], { env: { GIT_TRACE: box.input("trace", "") } });
    return box.read("../trace");
  };
  expect(traceOfStatus()).toBe("");
  box.git("config", "core.worktree", box.root);
  expect(traceOfStatus()).toContain("rev-parse");
});

test("without Git a command is refused, and doctor refuses a Git that is too old", () => {
  const box = new Sandbox({ program: [BINARY] });
  const env = { PATH: join(box.base, "bin") };
  mkdirSync(env.PATH);
  expect(box.slipway(["run", "A goal"], { env }).error).toMatchObject({
    code: "git_repository_required",
    message: expect.stringContaining("git is not installed"),
  });
  // Git before 2.31 echoes the option that it does not know.
  box.exec(["chmod", "+x", box.input("bin/git", "#!/bin/sh\necho --path-format=absolute\n")]);
  expect(box.slipway(["doctor"], { env }).error.message).toContain("needs Git 2.31");
});
