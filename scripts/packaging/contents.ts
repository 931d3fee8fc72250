// What every package holds beside the executable.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../../build.ts";
import type { Entry } from "./archives.ts";
import { NOTICES } from "./binaries.ts";

/** Each shell's file in `completions/`, named as that shell expects. */
export const COMPLETIONS = {
  bash: "slipway.bash",
  zsh: "_slipway",
  fish: "slipway.fish",
  powershell: "slipway.ps1",
};

export async function sharedFiles(binaries: string): Promise<Entry[]> {
  const manual = [
    ...new Bun.Glob("docs/**/*.{md,png}").scanSync(PROJECT),
    ...new Bun.Glob("README.md").scanSync(PROJECT),
  ];
  const entries: Entry[] = [
    ...["LICENSE", ...manual.sort()].map((path) => ({ path, data: readFileSync(join(PROJECT, path)) })),
    { path: NOTICES, data: readFileSync(join(binaries, NOTICES)) },
  ];
  for (const [shell, name] of Object.entries(COMPLETIONS)) {
    const { stdout } = await Bun.$`${join(PROJECT, "dist/slipway")} completions ${shell}`.quiet();
    entries.push({ path: `completions/${name}`, data: stdout });
  }
  return entries;
}
