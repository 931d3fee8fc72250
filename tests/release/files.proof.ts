import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import {
  archiveName,
  BASE_URL,
  CLONE,
  HAS_ALL_TARGETS,
  RELEASE,
  TARGET_FLAGS,
  TARGETS,
  unpacked,
  VERSION,
} from "./release.ts";
import { cloneAt, run, source } from "./source.ts";

const sums = (directory) => readFileSync(join(directory, "SHA256SUMS"), "utf8");

test("SHA256SUMS holds the true hash of every file", () => {
  const published = [
    ...TARGETS.map(archiveName),
    ...[
      `slipway_${VERSION}_amd64.deb`,
      ...(HAS_ALL_TARGETS ? [`slipway_${VERSION}_arm64.deb`] : []),
      "install.sh",
      "slipway.rb",
      "slipway.json",
    ],
  ].sort();
  expect(readdirSync(RELEASE).sort()).toEqual(["SHA256SUMS", ...published]);
  expect(run(["sha256sum", "--check", "--strict", "SHA256SUMS"], { cwd: RELEASE })).toBe(
    published.map((file) => `${file}: OK\n`).join(""),
  );
});

/** Reads an executable's own header: ELF, Mach-O or PE. */
function builtFor(bytes) {
  if (bytes.toString("latin1", 1, 4) === "ELF") {
    const libc = bytes.subarray(0, 4096).includes("/ld-musl-") ? "-musl" : "";
    return `linux-${{ 62: "x64", 183: "arm64" }[bytes.readUInt16LE(18)]}${libc}`;
  }
  if (bytes.readUInt32LE(0) === 0xfeedfacf) return `darwin-${{ 7: "x64", 12: "arm64" }[bytes[4]]}`;
  return `windows-${{ 34404: "x64", 43620: "arm64" }[bytes.readUInt16LE(bytes.readUInt32LE(0x3c) + 4)]}`;
}

test.each(TARGETS)(
  "the %s archive is small, and holds that executable, licences and completions",
  (target) => {
    const read = (path) => readFileSync(join(unpacked(target), path));
    expect(statSync(join(RELEASE, archiveName(target))).size).toBeLessThan(45_000_000);
    expect(builtFor(read(target.startsWith("windows") ? "slipway.exe" : "slipway"))).toBe(target);
    expect(read("LICENSE").toString()).toStartWith("MIT License");
    for (const file of ["slipway.bash", "_slipway", "slipway.fish", "slipway.ps1"])
      expect(read(`completions/${file}`).toString()).toContain("slipway completions");

    const notices = read("THIRD-PARTY-NOTICES.txt").toString();
    const unnamed = Object.entries(manifest.dependencies)
      .map(([name, version]) => `\n${name === "bun" ? "Bun" : name} ${version}`)
      .filter((title) => !notices.includes(title));
    expect(unnamed).toEqual([]);
    // It is built into the MCP SDK.
    expect(notices).toContain("\najv ");
    expect(notices).toContain("GNU LIBRARY GENERAL PUBLIC LICENSE");
  },
);

/** The pages of a Mach-O file that its signature's CodeDirectory gives another hash, or does not reach. */
function unsignedPages(bytes) {
  const LC_CODE_SIGNATURE = 0x1d;
  let command = 32;
  while (bytes.readUInt32LE(command) !== LC_CODE_SIGNATURE) command += bytes.readUInt32LE(command + 4);
  const signature = bytes.readUInt32LE(command + 8);
  const directory = bytes.subarray(signature + bytes.readUInt32BE(signature + 16));
  const [hashes, pageSize] = [directory.subarray(directory.readUInt32BE(16)), 2 ** directory[39]];
  const code = bytes.subarray(0, signature);
  return [...Array(Math.ceil(code.length / pageSize)).keys()].filter((page) => {
    const hash = Bun.SHA256.hash(code.subarray(page * pageSize, (page + 1) * pageSize), "hex");
    return hash !== hashes.toString("hex", page * 32, (page + 1) * 32);
  });
}

test.each(TARGETS.filter((target) => target.startsWith("darwin")))(
  "the signature of the %s executable matches it",
  (target) => {
    const bytes = readFileSync(join(unpacked(target), "slipway"));
    expect(unsignedPages(bytes)).toEqual([]);
    bytes[bytes.length >> 1] ^= 1;
    expect(unsignedPages(bytes)).toHaveLength(1);
  },
);

test("--version names the version, commit, target and runtime", () => {
  expect(run([join(unpacked("linux-x64"), "slipway"), "--version"]).split("\n")).toEqual([
    `slipway ${VERSION}`,
    `commit: ${source.git("rev-parse", "--short=12", "HEAD")}`,
    "target: linux-x64",
    `runtime: bun ${manifest.dependencies.bun}`,
    "",
  ]);
});

/** It packages every target twice, while the rest of the suite shares the processor. */
const TWO_RELEASES_MS = 600_000;

test(
  "another directory, time zone and umask give the same bytes, also when built in two steps",
  () => {
    const clone = cloneAt("a longer näme");
    const release = (...args) =>
      run(
        [
          "sh",
          "-c",
          'umask 077 && exec "$@"',
          "sh",
          join(clone, "scripts/release"),
          ...TARGET_FLAGS,
          ...args,
        ],
        {
          cwd: "/",
          env: { TZ: "Asia/Kathmandu" },
        },
      );
    release("--compile-only");
    release("--base-url", `${BASE_URL}/`, "--binaries", join(clone, "dist/binaries"));
    expect(sums(join(clone, "dist/release"))).toBe(sums(RELEASE));
    if (!HAS_ALL_TARGETS) return;

    // As signing does. The change must reach the hashes, and no other archive.
    appendFileSync(join(clone, "dist/binaries/darwin-x64/slipway"), "signature");
    release("--base-url", BASE_URL, "--binaries", join(clone, "dist/binaries"));
    const changed = sums(join(clone, "dist/release"))
      .split("\n")
      .filter((line) => !sums(RELEASE).includes(line));
    expect(changed.map((line) => line.slice(66))).toEqual([
      "install.sh",
      archiveName("darwin-x64"),
      "slipway.rb",
    ]);
  },
  TWO_RELEASES_MS,
);

test.each([
  [[], "--base-url is required"],
  [["--base-url", "downloads"], "--base-url must be"],
  [["--base-url", "https://example.invalid/'$(id)'"], "--base-url must be"],
  [["--base-url", BASE_URL, "--homepage", "https://example.invalid/#{1}"], "--homepage must be"],
  [["--base-url", BASE_URL, "--maintainer", "The authors"], "--maintainer must be"],
  [["--base-url", BASE_URL, "--maintainer", "a\nDepends: b <c@example.invalid>"], "--maintainer must be"],
  [["--base-url", BASE_URL, "--target", "linux"], "--target must be"],
  [["--base-url", BASE_URL, "--binaries", "nowhere"], "is missing"],
])("scripts/release %j is refused, and keeps the last release", (args, complaint) => {
  const before = sums(RELEASE);
  const done = Bun.spawnSync(["scripts/release", ...args], { cwd: CLONE });
  expect([done.exitCode, done.stderr.toString()]).toEqual([1, expect.stringContaining(complaint)]);
  expect(sums(RELEASE)).toBe(before);
});
