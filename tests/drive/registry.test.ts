import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { AGENTS, loadAgent } from "../../src/agents/registry.ts";
import { PROJECT } from "../support/sandbox.ts";

const FOLDER = join(PROJECT, "src", "agents");

function loadedWith(path) {
  const imports = new Bun.Transpiler({ loader: "ts" }).scanImports(readFileSync(path, "utf8"));
  const eager = imports.filter(({ kind }) => kind !== "dynamic-import");
  return eager.flatMap(({ path: target }) =>
    target.startsWith(".")
      ? [join(dirname(path), target), ...loadedWith(join(dirname(path), target))]
      : target,
  );
}

test("each agent is one folder", () => {
  const folders = readdirSync(FOLDER, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).sort()).toEqual(AGENTS.map(({ name }) => name).sort());
});

test("importing the registry loads no part of any agent", () => {
  const loaded = loadedWith(join(FOLDER, "registry.ts")).map((path) =>
    relative(FOLDER, path).replaceAll(sep, "/"),
  );
  expect(loaded.sort()).toEqual(AGENTS.map(({ name }) => `${name}/agent.ts`).sort());
});

test("an agent comes with the parts that were asked for, or not at all", async () => {
  const agent = await loadAgent("codex", "transcripts");
  expect(agent.transcripts.find).toBeFunction();
  expect(agent.headless).toBeUndefined();
  expect(await loadAgent("codex", "transcripts", "no such part")).toBeUndefined();
  expect(await loadAgent("aider", "transcripts")).toBeUndefined();
});
