import { stripVTControlCharacters } from "node:util";
import { renderUsage } from "citty";
import manifest from "../../package.json" with { type: "json" };
import { platformName, runtimeName } from "../platform/runtime.ts";
import { STDOUT } from "../platform/stdio.ts";
import { allArgs, type Command } from "./command.ts";
import { type Group, isGroup, type Loader } from "./registry.ts";
import { type Screen, screenFor } from "./screen.ts";

const part = (screen: Screen, heading: string, lines: string[]): string[] => [
  "",
  screen.strong(heading),
  "",
  ...lines,
];

const examplesPart = (screen: Screen, examples: string[]): string[] =>
  part(
    screen,
    "EXAMPLES",
    examples.map((example) => `  slipway ${example}`),
  );

async function commandsPart(
  screen: Screen,
  { commands, sections = { COMMANDS: commands } }: Group,
): Promise<string[]> {
  const width = Math.max(...Object.keys(commands).map((word) => word.length));
  const row = async ([word, entry]: [string, Loader | Group]) => {
    const { description } = isGroup(entry) ? entry : (await entry()).default;
    return `  ${word.padEnd(width)}  ${description}`;
  };
  const parts = Object.entries(sections).map(async ([heading, some]) =>
    part(screen, heading, await Promise.all(Object.entries(some).map(row))),
  );
  return (await Promise.all(parts)).flat();
}

/** `entry` is where the registry has the command, which may have others under it. */
export async function commandHelp(path: string[], command: Command, entry: Loader | Group): Promise<string> {
  const screen = screenFor(STDOUT);
  const meta = { name: ["slipway", ...path].join(" "), description: command.description };
  const dashed = Object.keys(command.args)
    .find((name) => command.args[name]?.afterDashes)
    ?.toUpperCase();
  const rendered = await renderUsage({ meta, args: allArgs(command) });
  const usage = dashed ? rendered.replace(`[${dashed}]`, `[-- ${dashed}]`) : rendered;
  const lines = (screen.hasColour ? usage : stripVTControlCharacters(usage)).trimEnd().split("\n");
  return [
    ...lines.map((line) => line.trimEnd()),
    ...(isGroup(entry) ? await commandsPart(screen, entry) : []),
    ...examplesPart(screen, command.examples),
  ].join("\n");
}

/** citty would put every command's name on the usage line, which is too long for this many. */
export async function groupHelp(path: string[], group: Group): Promise<string> {
  const screen = screenFor(STDOUT);
  const name = ["slipway", ...path].join(" ");
  return [
    group.description,
    "",
    `${screen.strong("USAGE")} ${name} COMMAND [OPTIONS]`,
    ...(await commandsPart(screen, group)),
    ...examplesPart(screen, group.examples),
    "",
    `${name} COMMAND --help describes one command.${path.length === 0 ? " --version prints the version." : ""}`,
  ].join("\n");
}

/** Set by build.ts; absent when the source runs as it is. */
declare const SLIPWAY_BUILD: { commit: string; target?: string } | undefined;

export const VERSION: string = manifest.version;

export function versionText(): string {
  const build = typeof SLIPWAY_BUILD === "undefined" ? undefined : SLIPWAY_BUILD;
  return [
    `slipway ${VERSION}`,
    `commit: ${build?.commit || "unknown"}`,
    `target: ${build?.target ?? platformName()}`,
    `runtime: ${runtimeName()}`,
  ].join("\n");
}
