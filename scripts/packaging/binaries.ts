// Cross-compiles the targets.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { compile, PROJECT } from "../../build.ts";
import { thirdPartyNotices } from "./notices.ts";
import type { Target } from "./targets.ts";

export const NOTICES = "THIRD-PARTY-NOTICES.txt";

export const binaryPath = (directory: string, target: Target): string =>
  join(directory, target.name, target.executable);

/** Writes `TARGET/slipway` for each target, and the notices for what went into them. */
export async function compileAll(targets: Target[], directory: string): Promise<void> {
  const runtimes = await installRuntimes(targets);
  const sources: string[] = [];
  for (const target of targets) {
    const runtime = join(runtimes, runtimePath(target));
    sources.push(...(await compile(binaryPath(directory, target), { name: target.name, runtime })));
  }
  await Bun.write(join(directory, NOTICES), thirdPartyNotices([...new Set(sources)]));
}

/** Bun for each target. It comes through the lockfile, so each download is checked against its hash. */
async function installRuntimes(targets: Target[]): Promise<string> {
  const directory = join(PROJECT, "dist/runtimes");
  mkdirSync(directory, { recursive: true });
  for (const name of ["package.json", "bun.lock"]) copyFileSync(join(PROJECT, name), join(directory, name));
  const platforms = targets.flatMap(({ os, arch, isMusl }) => [
    `--os=${os === "windows" ? "win32" : os}`,
    `--cpu=${arch}`,
    `--libc=${isMusl ? "musl" : "glibc"}`,
  ]);
  await Bun.$`${process.execPath} install --frozen-lockfile --ignore-scripts --silent ${platforms}`.cwd(
    directory,
  );
  return join(directory, "node_modules");
}

const runtimePath = ({ name, executable }: Target): string =>
  `@oven/bun-${name.replace("arm64", "aarch64")}/bin/${executable.replace("slipway", "bun")}`;
