import { expect } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Sandbox, scratchDirectory } from "../../support/sandbox.ts";
import { testGiven } from "../../support/tools.ts";
import { unpacked } from "../release.ts";
import { run } from "../source.ts";
import { durabilityCheck, wholeRun } from "../whole-run.ts";

const ARM64_LIBRARIES = "/usr/aarch64-linux-gnu";
const MUSL = "/lib/ld-musl-x86_64.so.1";

function tryOut(target, loader) {
  const box = new Sandbox({ program: [...loader, join(unpacked(target), "slipway")] });
  expect(box.ok(["--version"]).stdout).toContain(`target: ${target}\n`);
  wholeRun(box);
  expect(durabilityCheck(box).code).toBe(durabilityCheck(new Sandbox()).code);
}

testGiven(Bun.which("qemu-aarch64-static") && existsSync(ARM64_LIBRARIES), "qemu and arm64's libc")(
  "arm64 completes a Run under qemu",
  () => tryOut("linux-arm64", ["qemu-aarch64-static", "-L", ARM64_LIBRARIES]),
);

testGiven(Bun.which("gcc") && existsSync(MUSL), "gcc and musl")("x64 completes a Run under musl", () => {
  const libraries = scratchDirectory();
  // libstdc++ also asks for glibc's loader, so the stand-ins take that name.
  const gaps = join(libraries, "ld-linux-x86-64.so.2");
  run(["gcc", "-shared", "-nostdlib", "-fPIC", join(import.meta.dirname, "musl-gaps.c"), "-o", gaps]);
  for (const name of ["libstdc++.so.6", "libgcc_s.so.1"])
    symlinkSync(run(["gcc", `-print-file-name=${name}`]).trim(), join(libraries, name));
  tryOut("linux-x64-musl", [MUSL, "--library-path", libraries]);
});
