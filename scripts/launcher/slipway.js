#!/usr/bin/env node
// The `slipway` that npm installs: it runs the source under the Bun that npm installed beside it.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Bun comes in a package for its platform. An install script moves it out, but npm 12 runs none. */
function locateBun() {
  const { resolve } = createRequire(createRequire(import.meta.url).resolve("bun/package.json"));
  const [os, file] = process.platform === "win32" ? ["windows", "bun.exe"] : [process.platform, "bun"];
  const arch = process.arch.replace("arm64", "aarch64");
  try {
    return resolve(`@oven/bun-${os}-${arch}${isMusl() ? "-musl" : ""}/bin/${file}`);
  } catch (error) {
    if (error.code !== "MODULE_NOT_FOUND") throw error;
    return resolve("bun/bin/bun.exe");
  }
}

function isMusl() {
  if (process.platform !== "linux") return false;
  process.report.excludeNetwork = true;
  return !process.report.getReport().header.glibcVersionRuntime;
}

// slipway runs in other people's repositories, whose files must not configure it.
const isolated = ["--no-env-file", "--no-install", `--config=${here("bunfig.toml")}`];

const child = spawn(locateBun(), [...isolated, here("../../src/main.ts"), "--", ...process.argv.slice(2)], {
  stdio: "inherit",
});

for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
// A terminal sends Ctrl-C to the child as well, which must not hear it twice.
process.on("SIGINT", () => [0, 1, 2].some(isatty) || child.kill("SIGINT"));

child.on("error", (error) => {
  console.error(`slipway: cannot start Bun: ${error.message}. Install slipway again.`);
  process.exitCode = 1;
});
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 128 + constants.signals[signal];
});
