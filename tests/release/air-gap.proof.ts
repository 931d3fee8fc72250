// A root that holds Git, its libraries and the unpacked archive: no network, shell, Node, Bun or /proc.
import { expect } from "bun:test";
import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";
import { testGiven } from "../support/tools.ts";
import { unpacked } from "./release.ts";
import { run } from "./source.ts";
import { TOUR } from "./tour.ts";
import { durabilityCheck, wholeRun } from "./whole-run.ts";

const UNSHARE = ["unshare", "--map-root-user", "--mount", "--net"];
const ENTER = `mount --bind /dev/null "$0/dev/null" && mount --bind /dev/urandom "$0/dev/urandom" || exit
  unshare=$(command -v unshare); PATH=/usr/bin:/slipway HOME=/home exec "$unshare" --root="$0" --wd=/repo "$@"`;

const librariesOf = (program) => run(["ldd", program]).match(/\/\S+/g);

const copy = (box, from, to = from) =>
  cpSync(from, join(box.base, to), { recursive: true, dereference: true });

function addProgram(box, name) {
  copy(box, Bun.which(name), `usr/bin/${name}`);
  for (const library of librariesOf(Bun.which(name))) copy(box, library);
}

function airGapped() {
  const box = new Sandbox();
  addProgram(box, "git");
  copy(box, unpacked("linux-x64"), "slipway");
  // Beside Git's libraries, slipway needs only the rest of the C library.
  const libc = librariesOf(join(box.base, "slipway/slipway"));
  expect(libc.filter((path) => !/\/(ld-linux[^/]*|lib(c|m|dl|pthread))\.so/.test(path))).toEqual([]);
  for (const library of libc) copy(box, library);
  for (const directory of ["dev", "tmp"]) mkdirSync(join(box.base, directory));
  // Git itself needs these two.
  for (const device of ["null", "urandom"]) writeFileSync(join(box.base, "dev", device), "");
  box.program = [...UNSHARE, "sh", "-c", ENTER, box.base, "slipway"];
  return box;
}

const airGapTest = testGiven(
  Bun.which("unshare") && Bun.spawnSync([...UNSHARE, "true"]).success,
  "namespaces",
);

airGapTest("air-gapped, install, a whole Run and doctor work", () => {
  const box = airGapped();
  box.ok(["install", "--tool", "claude"]);
  expect(readdirSync(join(box.root, ".claude/skills"))).toContain("slipway-run");
  box.commit({});

  const id = wholeRun(box);
  expect(box.status(id).workspace).toBe("/repo");
  expect(durabilityCheck(box).code).toBe(durabilityCheck(new Sandbox()).code);
  expect(box.ok(["doctor", "--json"]).json.checks.map(({ code }) => code)).toContain(
    "github_cli_unavailable",
  );
});

airGapTest("with no /proc to show its bytes, a goal that holds U+FFFD is taken as it is", () => {
  const box = airGapped();
  const goal = "Mend the \ufffd in the title";
  expect(box.ok(["run", "--json", "--", goal]).json.action.goal).toBe(goal);
});

for (const [story, tell] of Object.entries(TOUR)) airGapTest(`air-gapped: ${story}`, () => tell(airGapped()));

airGapTest("air-gapped, a signed attestation is verified, given ssh-keygen", () => {
  const box = airGapped();
  const id = wholeRun(box, () => box.ok(["check", "--", "git", "--version"]));
  box.commit({});
  run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", join(box.base, "key")]);
  box.write("../signers", `signer ${box.read("../key.pub")}`);
  const sign = ["attest", id, "--sign", "/key", "--out", "/run.json", "--json"];
  expect(box.slipway(sign).stderr).toContain("ssh_keygen_unavailable");

  addProgram(box, "ssh-keygen");
  // ssh-keygen will not start for a user that it cannot look up.
  box.write("../etc/passwd", "root:x:0:0::/home:\n");
  box.ok(sign);
  const verify = (commit) =>
    box.slipway([
      "verify",
      "--attestation",
      "/run.json",
      "--allowed-signers",
      "/signers",
      "--commit",
      commit,
    ]);
  expect([verify("HEAD").code, verify("HEAD~").code]).toEqual([0, 3]);
});
