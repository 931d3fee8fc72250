// Bundles TypeScript and its packages into one script for a browser. The build does this once; run from source, slipway
// does it at each start.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { runProcess } from "./process.ts";
import { deno } from "./runtime.ts";

const TIMEOUT_MS = 60_000;
const OUTPUT_LIMIT = 16 * 1024 * 1024;

export interface Bundle {
  script: string;
  /** The files that went into it, relative to the current directory. */
  sources: string[];
}

export async function bundleForBrowser(entry: string): Promise<Bundle> {
  if (deno) return bundleInBun(entry);
  const { outputs, metafile } = await Bun.build({
    entrypoints: [entry],
    target: "browser",
    jsx: { runtime: "automatic", importSource: "preact", development: false },
    minify: true,
    metafile: true,
  });
  return { script: (await outputs[0]?.text()) ?? "", sources: Object.keys(metafile?.inputs ?? {}) };
}

/** Deno's own bundler downloads esbuild, so this file is run by the Bun that was installed with the packages. */
async function bundleInBun(entry: string): Promise<Bundle> {
  const bun = createRequire(import.meta.url).resolve("bun/bin/bun.exe");
  const { exitCode, stdout, stderr } = await runProcess(
    [bun, "--no-env-file", "--no-install", fileURLToPath(import.meta.url), entry],
    // Not in the user's repository, whose bunfig.toml Bun would obey.
    { cwd: import.meta.dirname, env: {}, timeoutMs: TIMEOUT_MS, outputLimit: OUTPUT_LIMIT },
  );
  if (exitCode !== 0) throw new Error(`Bun could not bundle ${entry}: ${stderr}`);
  return JSON.parse(stdout.toString());
}

if (import.meta.main)
  await Bun.write(Bun.stdout, JSON.stringify(await bundleForBrowser(process.argv[2] ?? "")));
