import { describe, expect, test } from "bun:test";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GoRecorder } from "../repair/go-journal.ts";
import { sourceFlags } from "../support/envelopes.ts";
import { faultTest, fullDiskTest, onFullDisk, traced } from "../support/faults.ts";
import { mockGitHub } from "../support/github.ts";
import { Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { contentsOf, install, manifestPath, skillPath } from "./support.ts";

const DOCTOR = ["doctor", "--json"];

/** A sandbox whose slipway finds only Git and `scripts`, each a shell script by its name. */
function withPrograms(scripts = {}) {
  const box = new Sandbox();
  const bin = join(box.base, "bin");
  mkdirSync(bin);
  symlinkSync(Bun.which("git"), join(bin, "git"));
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  box.program = [Bun.which("env"), `PATH=${bin}`, Bun.which(box.program[0]), ...box.program.slice(1)];
  return box;
}

const named = (result, name) => result.json.checks.filter((check) => check.name === name);
const findings = (box, name, options) => named(box.ok(DOCTOR, options), name);
const finding = (code, status, words = "") => ({ code, status, detail: expect.stringContaining(words) });

testWith("gh")("it writes nothing, in the repository or the home, with a store or without", () => {
  const box = new Sandbox();
  for (const prepare of [() => {}, () => box.start()]) {
    prepare();
    const before = contentsOf(box.base);
    expect(findings(box, "github_auth")).toMatchObject([finding("github_auth_unavailable", "warning")]);
    expect(contentsOf(box.base)).toEqual(before);
  }
});

test("a person gets one line for each finding, with foreign names made inert", () => {
  const box = withPrograms();
  box.write(".git/slipway/a\x1b[2Jb\nok", "");
  const { stdout } = box.ok(["doctor"]);
  expect(stdout).toContain("slipway/a\\u001b[2Jb ok is no part of any Run");
  expect(stdout).not.toContain("windsurf");
  expect(stdout).toMatch(/\n0 errors, \d warnings\.\n$/);
});

describe("durability", () => {
  const inPrivateMount = (script, ...words) => ({
    via: ["unshare", "--map-root-user", "--mount", "sh", "-ec", `${script}; exec "$@"`, ...words],
  });

  for (const type of ["tmpfs", "ramfs"]) {
    fullDiskTest(`is not claimed for a store on ${type}`, () => {
      const box = withPrograms();
      box.start();
      const mounted = inPrivateMount('mount -t "$0" none .git/slipway', type);
      const [check] = findings(box, "runstore durability", mounted);
      expect(check).toMatchObject(finding("runstore_in_memory", "warning", type));
      expect(check).not.toHaveProperty("durability");
    });
  }

  for (const [inject, expected] of [
    ["fdatasync:error=EIO", "file sync failed"],
    ["fsync:error=EINVAL", "directory sync failed"],
  ]) {
    faultTest(`is not claimed when a ${expected}`, async () => {
      const { result } = await traced(new Sandbox(), DOCTOR, { inject });
      const [check] = named(result, "runstore durability");
      expect(check).toMatchObject(finding("runstore_sync_failed", "warning", expected));
      expect(check).not.toHaveProperty("durability");
    });
  }

  faultTest("is not claimed where locks are refused", () => {
    const via = ["strace", "-o", "/dev/null", "-e", "inject=flock:error=ENOLCK"];
    expect(findings(withPrograms(), "runstore durability", { via })).toMatchObject([
      finding("runstore_lock_failed", "error", "cannot be locked"),
    ]);
  });

  fullDiskTest("a read-only store gets the remedy for a sandbox", () => {
    const box = withPrograms();
    const readOnly = inPrivateMount("mount -o bind,ro .git .git", "sh");
    expect(findings(box, "runstore access")).toMatchObject([finding("runstore_writable", "ok")]);
    expect(findings(box, "runstore access", readOnly)).toMatchObject([
      finding("runstore_read_only", "error", `--add-dir '${box.root}/.git/slipway'`),
    ]);
  });

  fullDiskTest("a full disk is noticed", () => {
    const box = withPrograms();
    box.start();
    expect(named(onFullDisk(box, DOCTOR), "runstore space")).toMatchObject([
      finding("runstore_space_low", "warning", "Only 0 MiB"),
    ]);
  });
});

describe("the store", () => {
  test("a damaged journal and a damaged chapter are each named, and hide no other Run", () => {
    const box = withPrograms();
    const [broken, pinned] = [box.start("One").run_id, box.start("Two", ...sourceFlags(box)).run_id];
    box.start("Three");
    expect(findings(box, "journals")).toMatchObject([finding("journals_verified", "ok", "3 journals")]);

    const journal = box.runPath(broken, "journal.jsonl");
    writeFileSync(journal, readFileSync(journal, "utf8").replace("One", "Uno"));
    rmSync(box.runPath(pinned, "materials", readdirSync(box.runPath(pinned, "materials"))[0]));
    expect(findings(box, "journals")).toMatchObject([
      finding("journals_verified", "ok", "2 journals"),
      finding("journal_invalid", "error", `slipway repair ${broken}`),
      finding("chapter_damaged", "error", pinned),
    ]);
  });

  test("a Run of the Go tool's counts as verified only once it is migrated", () => {
    const box = withPrograms();
    const { id } = new GoRecorder(box).install();
    expect(findings(box, "journals")).toMatchObject([
      finding("journal_needs_migration", "warning", `slipway migrate ${id}`),
    ]);
    box.ok(["migrate", id]);
    expect(findings(box, "journals")).toMatchObject([finding("journals_verified", "ok", "1 journal")]);
  });

  test("a stranded Run and the refs of a deleted one are named, and each remedy clears its finding", () => {
    const box = withPrograms();
    const [gone, deleted] = ["gone", "deleted"].map((name) => {
      const cwd = join(box.base, name);
      box.git("worktree", "add", "--quiet", cwd);
      writeFileSync(join(cwd, "work.txt"), name);
      const { run_id } = box.ok(["run", "--json", name], { cwd }).json;
      box.ok(["checkpoint", run_id], { cwd });
      box.git("worktree", "remove", "--force", cwd);
      return run_id;
    });
    rmSync(box.runPath(deleted), { recursive: true });
    const leftOver = () => [...findings(box, "runs"), ...findings(box, "refs")];
    expect(leftOver()).toMatchObject([
      finding("run_stranded", "warning", `slipway relocate ${gone} --restore`),
      finding("refs_orphaned", "warning", deleted),
    ]);

    box.ok(["relocate", gone, "--restore"]);
    box.ok(["prune", "--yes"]);
    expect(leftOver()).toEqual([]);
  });

  test("whatever is not for its owner alone is named", () => {
    const box = withPrograms();
    const journal = box.runPath(box.start().run_id, "journal.jsonl");
    expect(findings(box, "runstore modes")).toMatchObject([finding("runstore_private", "ok")]);
    chmodSync(journal, 0o644);
    chmodSync(join(box.root, ".git/slipway"), 0o750);
    expect(findings(box, "runstore modes")).toMatchObject([
      finding("runstore_not_private", "warning", `.git/slipway, ${journal}.`),
    ]);
  });

  test("residue is named in order, with what to do", () => {
    const box = withPrograms();
    for (const name of ["zzz", "scope-root", "cache"]) box.write(`.git/slipway/${name}/old`, "");
    expect(findings(box, "legacy_runstore")).toMatchObject(
      ["cache", "scope_root", "unknown"].map((name) =>
        finding(`legacy_${name}_residue`, "warning", "back it up"),
      ),
    );
  });

  test.each([
    ["slipway", "a file", (path) => writeFileSync(path, "")],
    ["slipway", "a dangling symlink", (path) => symlinkSync("nowhere", path)],
    ["slipway/runs", "a file", (path) => writeFileSync(path, "")],
    ["slipway/runs", "a symlink to itself", (path) => symlinkSync("runs", path)],
  ])("if %s is %s, that is a finding and not a failure", (name, _, create) => {
    const box = withPrograms();
    const path = join(box.root, ".git", name);
    mkdirSync(dirname(path), { recursive: true });
    create(path);
    expect(findings(box, "journals")).toMatchObject([finding("journals_unavailable", "error", path)]);
    expect(findings(box, "runstore durability")[0].code).not.toBe("runstore_lock_failed");
  });
});

test("each state of an adapter has its code, and names the files concerned", () => {
  const box = withPrograms();
  install(box, "--tool", "claude,codex,cursor,opencode,pi,qwen,windsurf");
  box.write(skillPath("codex", "run"), "mine\n");
  rmSync(join(box.root, manifestPath("cursor")));
  rmSync(join(box.root, ".opencode/slipway/.adapter-generated"));
  rmSync(join(box.root, ".pi/skills"), { recursive: true });
  symlinkSync(box.home, join(box.root, ".pi/skills"));
  box.write(manifestPath("qwen"), "{");
  box.write(".windsurf/slipway/.adapter-generated", "mine\n");

  const { checks } = box.ok(DOCTOR).json;
  expect(Object.fromEntries(checks.map((check) => [check.host_id, check]))).toMatchObject({
    claude: finding("adapter_healthy", "ok", "8 files"),
    codex: finding("adapter_modified", "warning", skillPath("codex", "run")),
    cursor: finding("adapter_not_installed", "warning", skillPath("cursor", "run")),
    kilo: finding("adapter_not_detected", "ok"),
    opencode: finding("adapter_refresh_required", "warning", "install --refresh --tool opencode"),
    pi: finding("adapter_inspection_unavailable", "error", ".pi/skills is a symlink"),
    qwen: finding("adapter_manifest_unreadable", "error", manifestPath("qwen")),
    windsurf: finding("adapter_modified", "warning", ".adapter-generated"),
  });
});

test("a mistake in the configuration is named", () => {
  const box = withPrograms();
  box.write(".slipway/config.json", "{}");
  expect(findings(box, "configuration")).toMatchObject([finding("config_valid", "ok", "1 file")]);
  box.write(".slipway/config.json", '{"chekcs": {}}');
  expect(findings(box, "configuration")).toMatchObject([finding("config_invalid", "error", "chekcs")]);
});

test("agents are found without being started", () => {
  const box = withPrograms({ claude: 'echo >"$HOME/started"' });
  const result = box.ok(DOCTOR);
  expect(["claude", "codex", "slipway"].flatMap((name) => named(result, name))).toMatchObject([
    finding("program_found", "ok", "bin/claude"),
    finding("program_absent", "ok"),
    finding("slipway_not_on_path", "warning"),
  ]);
  expect(contentsOf(box.home)).toEqual({});
});

test.each([
  ["echo tmux 3.1c", "tmux_too_old"],
  ["echo tmux 3.2", "program_found"],
  ["echo tmux 3.2a", "program_found"],
  ["echo tmux next-3.10", "program_found"],
  ["echo tmux master", "tmux_version_unknown"],
  ["exit 1", "tmux_version_unknown"],
])("a tmux that does `%s` is %s", (tmux, code) => {
  expect(findings(withPrograms({ tmux }), "tmux")).toMatchObject([{ code }]);
});

test("whoever uses codex is told of --add-dir", () => {
  const box = withPrograms();
  const advice = [finding("codex_needs_add_dir", "ok", "--add-dir")];
  expect(findings(box, "codex sandbox")).toEqual([]);
  install(box, "--tool", "codex");
  expect(findings(box, "codex sandbox")).toMatchObject(advice);
  expect(findings(withPrograms({ codex: "" }), "codex sandbox")).toMatchObject(advice);
});

describe("gh", () => {
  const gh = ({ version = "echo gh version 2.100.0", auth = "true", api = "false" } = {}) =>
    withPrograms({ gh: `case $1 in --version) ${version};; auth) ${auth};; api) ${api};; esac` });
  const codes = (box) =>
    box
      .ok(DOCTOR)
      .json.checks.filter(({ name }) => name.startsWith("github"))
      .map(({ code }) => code.replace("github_", ""));

  testWith("gh")("the real one is understood, and a lost network is not called a bad login", async () => {
    const box = new Sandbox();
    box.git("remote", "add", "origin", "git@github.com:example/shop.git");
    const replies = {
      "/graphql": { data: { viewer: { login: "example" } } },
      "/repos/example/shop": { permissions: { pull: true, push: true } },
    };
    {
      using _ = mockGitHub(box, ({ path }) => replies[path] ?? {});
      expect(named(await box.spawn(DOCTOR).done, "github_permissions")).toMatchObject([
        finding("github_issue_permissions_ok", "ok", "example/shop"),
      ]);
    }
    expect(findings(box, "github_auth")).toMatchObject([
      finding("github_auth_unavailable", "warning", "or cannot reach it. Runs are unaffected"),
    ]);
  });

  testWith("gh")("only the active account's token is judged", async () => {
    const box = new Sandbox();
    const [unix, config] = [join(box.base, "github.sock"), join(box.home, ".config/gh")];
    using _ = Bun.serve({
      unix,
      fetch: ({ headers }) =>
        headers.get("authorization").endsWith("good")
          ? Response.json({ data: { viewer: { login: "good" } } })
          : Response.json({}, { status: 401 }),
    });
    mkdirSync(config, { recursive: true });
    writeFileSync(join(config, "config.yml"), `version: 1\nhttp_unix_socket: ${unix}\n`);
    for (const [active, code] of [
      ["good", "github_auth_available"],
      ["expired", "github_auth_unavailable"],
    ]) {
      const users = { good: { oauth_token: "good" }, expired: { oauth_token: "expired" } };
      const hosts = { "github.com": { users, user: active, oauth_token: active } };
      writeFileSync(join(config, "hosts.yml"), JSON.stringify(hosts));
      expect(named(await box.spawn(DOCTOR).done, "github_auth")).toMatchObject([{ code }]);
    }
  });

  test("one without --active is asked who its user is", () => {
    const box = gh({ version: "echo gh version 2.45.0", auth: "false", api: '[ "$2" = user ]' });
    expect(codes(box)).toContain("auth_available");
  });

  test("without it, Runs are said to be unaffected", () => {
    expect(findings(withPrograms(), "github_cli")).toMatchObject([
      finding("github_cli_unavailable", "warning", "Runs are unaffected"),
    ]);
  });

  test.each([
    ["echo gh version 2.100.0", "cli_compatible"],
    ["echo gh version v2.94.0", "cli_compatible"],
    ["echo gh version 2.9.100", "cli_rest_fallback_required"],
    ["echo gh version DEV", "cli_version_unknown"],
    ["while :; do echo 2.100.0; done", "cli_version_unknown"],
  ])("%s gives %s", (version, code) => {
    expect(codes(gh({ version }))).toEqual([code, "auth_available"]);
  });

  test("one that hangs is given up on, and what it printed is not repeated", () => {
    const result = gh({ auth: "echo hunter2; echo hunter2 >&2; exec /bin/sleep 600" }).ok(DOCTOR);
    expect(named(result, "github_auth")).toMatchObject([
      finding("github_auth_unavailable", "warning", "or cannot reach it"),
    ]);
    expect(result.stdout + result.stderr).not.toContain("hunter2");
  });

  test.each([
    ["git@github.com:example/shop.git", true],
    ["https://github.com/example/shop", true],
    ["ssh://git@github.com/example/shop.git", true],
    ["https://someone@github.com/example/shop", false],
    ["https://github.com.example.invalid/example/shop", false],
    ["https://github.com/../shop", false],
    ["https://github.com/example/shop?x", false],
  ])("with origin %s, are permissions asked for? %p", (url, isAsked) => {
    const box = gh({ api: `[ "$4" = repos/example/shop ] && echo '{"pull":true,"maintain":true}'` });
    box.git("remote", "add", "origin", url);
    expect(codes(box).slice(2)).toEqual(isAsked ? ["issue_permissions_ok"] : []);
  });

  test.each([
    ['{"pull":true,"push":false}', "limited"],
    ['{"pull":"yes"}', "unknown"],
    ["[]", "unknown"],
    ["", "unknown"],
  ])("the permissions %s are %s", (reply, verdict) => {
    const box = gh({ api: `echo '${reply}'` });
    box.git("remote", "add", "origin", "git@github.com:example/shop.git");
    expect(codes(box).at(-1)).toBe(`issue_permissions_${verdict}`);
  });
});
