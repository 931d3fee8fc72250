// What the texts show a model, as the executable hands them over.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { shellCommand } from "../../src/cli/prose/next.ts";

const tokensOf = (markdown) => new MarkdownIt().parse(markdown, {});
const fencesOf = (markdown) => tokensOf(markdown).filter(({ type }) => type === "fence");

export const codeSpans = (markdown) =>
  tokensOf(markdown)
    .flatMap(({ children }) => children ?? [])
    .filter(({ type }) => type === "code_inline")
    .map(({ content }) => content);

export const shownBlocks = (markdown, language) =>
  fencesOf(markdown)
    .filter(({ info }) => info === language)
    .map(({ content }) => content);

/** Each line of a shell block, then each command within a sentence. */
export const shownCommands = (markdown) => [
  ...shownBlocks(markdown, "sh").flatMap((block) => block.trimEnd().split("\n")),
  ...codeSpans(markdown).filter((span) => /^(slipway|gh|git|codex) /.test(span)),
];

/** The block whose info string is a language and then `name`. */
export const shownFile = (markdown, name) =>
  fencesOf(markdown).find(({ info }) => info.endsWith(` ${name}`)).content;

export const guide = (box, topic) => box.ok(["guide", topic]).stdout;

/** Replaces each word in capitals that `values` has. */
export const fill = (text, values) => text.replace(/\b[A-Z_]{3,}\b/g, (word) => values[word] ?? word);

/** Lets shells in `box`, login shells too, find `slipway`, and an `npm` whose tests pass once report.ts exists. */
export function putOnPath(box) {
  const bin = join(box.base, "bin");
  mkdirSync(bin);
  const [program, ...args] = box.program;
  const scripts = {
    slipway: `exec ${shellCommand([Bun.which(program), ...args])} "$@"`,
    npm: "test -f report.ts",
  };
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  box.env.PATH = `${bin}:${box.env.PATH}`;
  writeFileSync(join(box.home, ".profile"), `${shellCommand(["export", `PATH=${box.env.PATH}`])}\n`);
}

/** Runs a command line, which must succeed, while this process goes on serving mocks. */
export async function shell(box, command, options = {}) {
  const done = await box.spawn([command], { ...options, program: ["bash", "-o", "pipefail", "-ec"] }).done;
  if (done.code !== 0) throw new Error(`${command}\nexited with ${done.code}: ${done.stderr}`);
  return done;
}
