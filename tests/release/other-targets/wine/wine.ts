// A Wine prefix of its own, in which the Windows executable finds a git.exe.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Sandbox, scratchDirectory } from "../../../support/sandbox.ts";
import { testWith } from "../../../support/tools.ts";
import { unpacked } from "../../release.ts";
import { run } from "../../source.ts";

const COMPILER = "x86_64-w64-mingw32-gcc";

export const wineTest = testWith("wine", "wineserver", COMPILER);

const prefix = scratchDirectory();
const env = {
  WINEPREFIX: prefix,
  WINEDEBUG: "-all",
  WINEDLLOVERRIDES: "mscoree,mshtml,winemenubuilder.exe=",
  WINEPATH: "C:\\git",
};
export const HOLD = join(prefix, "drive_c/hold.exe");
export const ARGUMENTS = join(prefix, "drive_c/arguments.exe");

let isStarted = false;

function startWine() {
  isStarted = true;
  // Wine's services outlive these two, and would hold any pipe open.
  for (const argv of [
    ["wineserver", "--persistent"],
    ["wine", "winecfg", "-v", "win10"],
  ])
    run(["sh", "-c", '"$@" >/dev/null 2>&1', "sh", ...argv], { env });
  const build = (name, output, ...flags) =>
    run([
      COMPILER,
      "-Wall",
      "-Werror",
      join(import.meta.dirname, name),
      "-o",
      join(prefix, "drive_c", output),
      ...flags,
    ]);
  mkdirSync(join(prefix, "drive_c/git"));
  build("bcryptprimitives.c", "windows/system32/bcryptprimitives.dll", "-shared", "-ladvapi32", "-lntdll");
  build("git.c", "git/git.exe", "-municode");
  build("hold.c", "hold.exe", "-municode");
  build("arguments.c", "arguments.exe");
  copyFileSync(join(import.meta.dirname, "host-git.sh"), join(prefix, "drive_c/git/host-git.sh"));
}

/** Ends the processes of this prefix, and no others. */
export function stopWine() {
  if (isStarted) run(["wineserver", "--kill"], { env });
}

export const windowsPath = (path) => `Z:${path.replaceAll("/", "\\")}`;

export function windowsSandbox(options) {
  if (!isStarted) startWine();
  const box = new Sandbox({ ...options, program: ["wine", join(unpacked("windows-x64"), "slipway.exe")] });
  Object.assign(box.env, env);
  return box;
}

/** Starts hold.c, and resolves once it holds. */
export async function hold(box, what, name) {
  const child = Bun.spawn(["wine", HOLD, what, name], { env: box.env, stdin: "pipe" });
  const { done } = await child.stdout.getReader().read();
  if (done) throw new Error(`The ${what} ${name} could not be held`);
  const die = () => Promise.all([child.stdin.end(), child.exited]);
  return { die, [Symbol.asyncDispose]: die };
}
