import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { PROJECT } from "../../build.ts";
import { messageOf } from "../../src/platform/system-error.ts";
import { binaryPath, compileAll } from "./binaries.ts";
import { packageRelease } from "./package-release.ts";
import { TARGETS, type Target } from "./targets.ts";

const USAGE = `Usage: scripts/release --base-url URL [--homepage URL] [--maintainer WHO] [--binaries DIR] [--target NAME]
       scripts/release --compile-only [--target NAME]

Writes archives, packages and installers to dist/release.

  --base-url URL    Where the files of dist/release will be served
  --homepage URL    The project's page, for the package managers (default: the base URL)
  --maintainer WHO  "NAME <ADDRESS>", for the Debian packages (default: the author of the commit)
  --compile-only    Stop once the executables are in dist/binaries, so that they can be signed
  --binaries DIR    Package the executables in DIR instead of compiling them
  --target NAME     Only this target, such as linux-x64; may be repeated (default: all eight)`;

const OPTIONS = {
  "base-url": { type: "string" },
  homepage: { type: "string" },
  maintainer: { type: "string" },
  binaries: { type: "string" },
  target: { type: "string", multiple: true },
  "compile-only": { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

/** URLs go into shell and Ruby strings, so only characters that mean nothing there are allowed. */
function checkedUrl(flag: string, url: string | undefined): string {
  if (url === undefined) throw new Error(`${flag} is required; see --help`);
  if (!/^(https?|file):\/\/[\w.~:/%+=-]+$/.test(url) || !URL.canParse(url))
    throw new Error(
      `${flag} must be an http, https or file URL with no query, login or unescaped punctuation`,
    );
  return url.replace(/\/+$/, "");
}

/** The default comes from the commit, and not from whoever builds it, so that a rebuild gives the same bytes. */
async function checkedMaintainer(given: string | undefined): Promise<string> {
  const author = ["log", "-1", "--no-show-signature", "--format=%aN <%aE>"];
  const maintainer = given ?? (await Bun.$`git --git-dir=.git ${author}`.nothrow().text()).trim();
  if (!/^[^\s<>][^<>\p{Cc}]* <[^\s<>@]+@[^\s<>@]+>$/u.test(maintainer))
    throw new Error(`--maintainer must be given as "NAME <ADDRESS>", which "${maintainer}" is not`);
  return maintainer;
}

function checkedTargets(names: string[] | undefined): Target[] {
  const known = TARGETS.map(({ name }) => name);
  if (names?.some((name) => !known.includes(name)))
    throw new Error(`--target must be one of ${known.join(", ")}`);
  return TARGETS.filter(({ name }) => names?.includes(name) ?? true);
}

/** Replaces dist/NAME, but only once `fill` has succeeded. */
async function rebuild(name: string, fill: (directory: string) => Promise<void>): Promise<string> {
  const [done, draft] = [join(PROJECT, "dist", name), join(PROJECT, "dist", `${name}.partial`)];
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  await fill(draft);
  rmSync(done, { recursive: true, force: true });
  renameSync(draft, done);
  return done;
}

async function main(): Promise<string> {
  const { values } = parseArgs({ options: OPTIONS });
  if (values.help) return USAGE;
  const given = values.binaries && resolve(values.binaries);
  // Bun records each source's path relative to this directory.
  process.chdir(PROJECT);
  const targets = checkedTargets(values.target);
  const compile = () => rebuild("binaries", (out) => compileAll(targets, out));
  if (values["compile-only"]) return compile();

  const baseUrl = checkedUrl("--base-url", values["base-url"]);
  const homepage = checkedUrl("--homepage", values.homepage ?? baseUrl);
  const maintainer = await checkedMaintainer(values.maintainer);
  const binaries = given ?? (await compile());
  const missing = targets.map((target) => binaryPath(binaries, target)).find((path) => !existsSync(path));
  if (missing) throw new Error(`${missing} is missing; --compile-only makes it`);
  return rebuild("release", (out) =>
    packageRelease(targets, binaries, out, { baseUrl, homepage, maintainer }),
  );
}

try {
  console.log(await main());
} catch (error) {
  console.error(`release: ${messageOf(error)}`);
  process.exitCode = 1;
}
