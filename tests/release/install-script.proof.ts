import { expect, test } from "bun:test";
import { appendFileSync, chmodSync, copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";
import { testGiven, testWith } from "../support/tools.ts";
import { archiveName, BASE_URL, RELEASE, TARGETS, VERSION } from "./release.ts";
import { run } from "./source.ts";
import { wholeRun } from "./whole-run.ts";

const SCRIPT = join(RELEASE, "install.sh");
const ARCHIVE = archiveName("linux-x64");

/** A machine whose programs answer as `fakes` say, and whose temporary files land in its home. */
function machine(fakes = {}) {
  const box = new Sandbox({ program: ["sh"] });
  for (const [name, script] of Object.entries(fakes))
    chmodSync(box.input(`bin/${name}`, `#!/bin/sh\n${script}`), 0o755);
  Object.assign(box.env, { PATH: `${join(box.base, "bin")}:${box.env.PATH}`, TMPDIR: box.home });
  return box;
}

const uname = (system, processor) => `[ "$1" = -s ] && echo ${system} || echo ${processor}`;
// The server is in this process, so nothing here may block on a child.
const sh = (box, args, options) => box.spawn(args, options).done;

testWith("curl")("piped from the server into sh, it installs a slipway that completes a Run", async () => {
  const box = machine();
  const done = await sh(box, ["-c", `curl -fsSL ${BASE_URL}/install.sh | sh`]);
  const slipway = join(box.home, ".local/bin/slipway");
  expect([done.code, done.stderr]).toEqual([0, ""]);
  expect(done.stdout).toBe(
    `Installed slipway ${VERSION} (linux-x64) as ${slipway}\nAdd ${dirname(slipway)} to your PATH.\n`,
  );
  expect(readdirSync(box.home)).toEqual([".local"]);
  wholeRun(new Sandbox({ program: [slipway] }));
});

test("it takes the archive beside it without a download, and can be run again", async () => {
  const box = machine({ curl: "exit 1", wget: "exit 1" });
  const files = () => readdirSync(join(box.root, "my tools"), { recursive: true }).sort();
  expect((await sh(box, [SCRIPT, "--prefix", "my tools"])).code).toBe(0);
  const first = files();
  expect(first).toContainValues([
    "bin/slipway",
    "share/zsh/site-functions/_slipway",
    "share/doc/slipway/LICENSE",
  ]);
  expect((await sh(box, [SCRIPT, "--prefix=my tools"])).code).toBe(0);
  expect(files()).toEqual(first);
});

testGiven(process.getuid() !== 0 || Bun.which("setpriv"), "setpriv")("it needs no root", async () => {
  const home = run(["mktemp", "-d"]).trim();
  using _ = { [Symbol.dispose]: () => run(["rm", "-r", home]) };
  chmodSync(home, 0o777);
  for (const file of ["install.sh", ARCHIVE]) copyFileSync(join(RELEASE, file), join(home, file));
  const nobody =
    process.getuid() === 0 ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];
  const asUser = (...argv) => run([...nobody, ...argv], { cwd: home, env: { HOME: home, TMPDIR: home } });
  asUser("sh", "install.sh");
  expect(asUser(".local/bin/slipway", "--version")).toStartWith(`slipway ${VERSION}\n`);
});

const CHOICES = [
  ["linux-x64", {}],
  ["linux-arm64", { uname: uname("Linux", "aarch64") }],
  ["linux-x64-musl", { ldd: "echo 'musl libc (x86_64)' >&2; exit 1" }],
  ["darwin-arm64", { uname: uname("Darwin", "arm64") }],
  ["darwin-arm64", { uname: uname("Darwin", "x86_64"), sysctl: "echo 1" }],
  ["darwin-x64", { uname: uname("Darwin", "x86_64"), sysctl: "exit 1" }],
].filter(([target]) => TARGETS.includes(target));

test.each(CHOICES)("it picks %s for %j, and has that archive's hash", async (target, fakes) => {
  // tar comes right after the check of the hash.
  const done = await sh(machine({ ...fakes, tar: 'basename "$2"; exit 9' }), [SCRIPT]);
  expect([done.code, done.stdout]).toEqual([9, `${archiveName(target)}\n`]);
});

test.each([
  ["there is no slipway for FreeBSD on amd64", { uname: uname("FreeBSD", "amd64") }, []],
  ["there is no slipway for Linux on riscv64", { uname: uname("Linux", "riscv64") }, []],
  ["use Scoop", { uname: uname("MINGW64_NT-10.0", "x86_64") }, []],
  ["cannot get", {}, ["--from", BASE_URL.replace("download", "elsewhere")]],
  ["cannot get", {}, ["--from", "nowhere"]],
  ["--prefix needs a value", {}, ["--prefix"]],
  ["unknown argument --force", {}, ["--force"]],
])("it says %j and installs nothing", async (complaint, fakes, args) => {
  const box = machine(fakes);
  const done = await sh(box, [SCRIPT, ...args]);
  expect(done.code).toBeGreaterThan(0);
  expect(done.stderr).toContain(complaint);
  expect(readdirSync(box.home)).toEqual([]);
});

test("an archive with another hash is refused", async () => {
  const box = machine();
  mkdirSync(join(box.root, "media"));
  copyFileSync(join(RELEASE, ARCHIVE), join(box.root, "media", ARCHIVE));
  appendFileSync(join(box.root, "media", ARCHIVE), "\0");
  const done = await sh(box, [SCRIPT, "--from", "media"]);
  expect([done.code, done.stderr]).toEqual([
    1,
    expect.stringMatching(/but should have \w{64}\. Nothing was installed/),
  ]);
  expect(readdirSync(box.home)).toEqual([]);
});

test("an executable that does not start leaves the installed one in place", async () => {
  // Another system's executable, or where none was built, one that is spoiled as it is unpacked.
  const spoil = `${Bun.which("tar")} "$@" && find "$TMPDIR" -type f -name slipway -exec sh -c 'echo exit 1 >"$0"' {} +`;
  const box = machine(
    TARGETS.includes("darwin-arm64") ? { uname: uname("Darwin", "arm64") } : { tar: spoil },
  );
  box.write("bin/slipway", "the old one");
  const done = await sh(box, [SCRIPT, "--prefix", "."]);
  expect([done.code, done.stderr]).toEqual([1, expect.stringContaining("slipway does not start here")]);
  expect([readdirSync(join(box.root, "bin")), box.read("bin/slipway")]).toEqual([["slipway"], "the old one"]);
});
