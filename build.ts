// `bun build.ts` makes dist/slipway for this machine. scripts/release compiles every target the same way.
import { join } from "node:path";
import { bundleApp } from "./src/web/assets.ts";

export const PROJECT = import.meta.dirname;

/** Another platform: its name in `--version`, and the Bun executable that is built for it. */
export interface CrossTarget {
  name: string;
  runtime: string;
}

/** Returns the source files that went into the executable, relative to the current directory. */
export async function compile(outfile: string, cross?: CrossTarget): Promise<string[]> {
  const options = {
    outfile,
    ...(cross && { target: `bun-${cross.name}` as Bun.Build.CompileTarget, executablePath: cross.runtime }),
    // Leaves out the parts of Bun that slipway never calls, which halves the size.
    trim: { locales: ["en"] },
    // Most commands end before compiling their hot code could pay. `expectBulkWork` lifts this.
    jitPolicy: 8,
    // The executable runs in other people's repositories, whose files must not configure it.
    autoloadBunfig: false,
    autoloadDotenv: false,
    autoloadPackageJson: false,
    autoloadTsconfig: false,
  };
  const app = await bundleApp();
  const { metafile } = await Bun.build({
    entrypoints: [join(PROJECT, "src/main.ts")],
    define: {
      SLIPWAY_BUILD: JSON.stringify({ commit: await commit(), target: cross?.name }),
      SLIPWAY_APP: JSON.stringify(app.script),
    },
    format: "esm",
    splitting: true,
    minify: true,
    bytecode: true,
    // Windows' runtime is the largest. With bytecode for every function, its archive would be over the size limit.
    bytecodeDepth: cross?.name.startsWith("windows") ? 0 : undefined,
    metafile: true,
    compile: options,
  });
  return [...Object.keys(metafile?.inputs ?? {}), ...app.sources];
}

/** Empty in a copy of the source that is no repository. */
async function commit(): Promise<string> {
  const describe = ["describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"];
  return (await Bun.$`git --git-dir=.git ${describe}`.cwd(PROJECT).nothrow().text()).trim();
}

if (import.meta.main) await compile(join(PROJECT, "dist/slipway"));
