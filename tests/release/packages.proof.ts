import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { Sandbox, scratchDirectory } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import {
  archiveName,
  BASE_URL,
  HAS_ALL_TARGETS,
  RELEASE,
  sha256,
  TARGETS,
  unpacked,
  VERSION,
} from "./release.ts";
import { run, source } from "./source.ts";
import { wholeRun } from "./whole-run.ts";

const FORMULA_CHOICES = [
  ["macos", "arm", "darwin-arm64"],
  ["macos", "intel", "darwin-x64"],
  ["linux", "arm", "linux-arm64"],
  ["linux", "intel", "linux-x64"],
].filter(([, , target]) => TARGETS.includes(target));

for (const [os, cpu, target] of FORMULA_CHOICES) {
  testWith("ruby")(`on ${os} with ${cpu}, the formula installs the ${target} archive`, async () => {
    const prefix = scratchDirectory();
    const loader = ["ruby", "-w", join(import.meta.dirname, "homebrew.rb"), join(RELEASE, "slipway.rb")];
    expect(JSON.parse(run([...loader, os, cpu, prefix], { cwd: unpacked(target) }))).toMatchObject({
      version: VERSION,
      url: `${BASE_URL}/${archiveName(target)}`,
      sha256: await sha256(join(RELEASE, archiveName(target))),
    });
    expect(readdirSync(join(prefix, "bin"))).toEqual(["slipway"]);
  });
}

// The properties that we use, as Scoop's page "App Manifests" defines them.
const url = v.pipe(v.string(), v.url());
const download = v.strictObject({
  url,
  hash: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/)),
  extract_dir: v.string(),
});
const scoopManifest = v.strictObject({
  version: v.pipe(v.string(), v.regex(/^[\w.+-]+$/)),
  description: v.pipe(v.string(), v.regex(/^.+$/)),
  homepage: url,
  license: v.literal("MIT"),
  suggest: v.record(v.string(), v.string()),
  architecture: v.strictObject({ "64bit": download, arm64: download }),
  bin: v.string(),
});

if (HAS_ALL_TARGETS)
  test("the Scoop manifest has Scoop's form, and leads to each executable", async () => {
    const { architecture, bin } = v.parse(
      scoopManifest,
      JSON.parse(readFileSync(join(RELEASE, "slipway.json"), "utf8")),
    );
    for (const [name, target] of Object.entries({ "64bit": "windows-x64", arm64: "windows-arm64" })) {
      const { url, hash, extract_dir } = architecture[name];
      expect(Bun.SHA256.hash(await (await fetch(url)).bytes(), "hex")).toBe(hash);
      expect(url).toEndWith(archiveName(target));
      expect(existsSync(join(unpacked(target), "..", extract_dir, bin))).toBe(true);
    }
  });

const deb = (architecture) => join(RELEASE, `slipway_${VERSION}_${architecture}.deb`);

testWith("dpkg", "apt-get")("the .deb installs, completes a Run, and leaves nothing when removed", () => {
  expect(run(["apt-get", "install", "--simulate", deb("amd64")])).toContain("Inst slipway");

  // A root of its own, which has no Git for dpkg to find; apt has just judged the dependencies.
  const root = scratchDirectory();
  mkdirSync(join(root, "var/lib/dpkg"), { recursive: true });
  const dpkg = (...args) =>
    run([
      "dpkg",
      `--root=${root}`,
      "--log=/dev/null",
      "--force-not-root,depends,bad-path",
      "--path-include=*",
      ...args,
    ]);
  dpkg("--install", deb("amd64"));
  expect(dpkg("--verify", "slipway")).toBe("");
  expect(existsSync(join(root, "usr/share/bash-completion/completions/slipway"))).toBe(true);
  wholeRun(new Sandbox({ program: [join(root, "usr/bin/slipway")] }));

  dpkg("--remove", "slipway");
  expect(readdirSync(root)).toEqual(["var"]);
});

testWith("dpkg-deb")("the .deb's maintainer is the author of the commit", () => {
  expect(run(["dpkg-deb", "--field", deb("amd64"), "Maintainer"])).toBe(
    `${source.git("log", "-1", "--format=%an <%ae>")}\n`,
  );
});

if (HAS_ALL_TARGETS)
  testWith("dpkg-deb")("the arm64 .deb holds the arm64 executable", async () => {
    const root = scratchDirectory();
    run(["dpkg-deb", "--extract", deb("arm64"), root]);
    expect(run(["dpkg-deb", "--field", deb("arm64"), "Architecture"])).toBe("arm64\n");
    expect(await sha256(join(root, "usr/bin/slipway"))).toBe(
      await sha256(join(unpacked("linux-arm64"), "slipway")),
    );
  });
