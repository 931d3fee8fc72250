import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { PROJECT } from "./support/sandbox.ts";

const SOURCE = join(PROJECT, "src");
const ROWS = [
  ["main.ts"],
  ["cli"],
  ["web", "mcp"],
  ["drive", "doctor", "undo"],
  ["capture", "share", "recovery"],
  ["checks"],
  ["query"],
  ["engine"],
  ["changes", "compat"],
  ["reports"],
  ["attribution"],
  ["run", "conversation", "store", "snapshots", "git", "secrets", "hosts", "agents", "github", "config"],
  ["protocol"],
  ["platform"],
];
const PURE = ["run", "conversation", "attribution", "protocol", "reports"];
const PURE_IMPORTS = ["platform/sha256.ts", "node:buffer"];

const files = [...new Bun.Glob("**/*.{ts,tsx}").scanSync(SOURCE)].map((path) => {
  const text = readFileSync(join(SOURCE, path), "utf8");
  const inSource = (target) => relative(SOURCE, join(SOURCE, dirname(path), target)).replaceAll(sep, "/");
  const imports = [...text.matchAll(/(?:^(?:import|export) [^;]*?\bfrom |\bimport\()"([^"]+)"/gm)].map(
    ([statement, target]) => ({
      statement,
      isOurs: target.startsWith(".") && !inSource(target).startsWith(".."),
      target: target.startsWith(".") ? inSource(target) : target,
    }),
  );
  return { path, text, folder: path.split(sep)[0], imports };
});

const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));
const folderOf = (target) => target.split("/")[0];
const importsWhere = (isWrong) =>
  files.flatMap((file) =>
    file.imports.filter((each) => isWrong(file, each)).map((each) => `${file.path}: ${each.target}`),
  );

test("every folder has a row", () => {
  expect(files.length).toBeGreaterThan(0);
  expect(files.filter(({ folder }) => rowOf(folder) < 0).map(({ path }) => path)).toEqual([]);
});

test("a folder imports only from rows below its own", () => {
  const upward = ({ folder }, { isOurs, target }) =>
    isOurs && folderOf(target) !== folder && rowOf(folderOf(target)) <= rowOf(folder);
  expect(importsWhere(upward)).toEqual([]);
});

test("the pure folders import nothing that does I/O", () => {
  const impure = ({ folder }, { isOurs, target }) =>
    PURE.includes(folder) &&
    !PURE_IMPORTS.includes(target) &&
    (isOurs ? !PURE.includes(folderOf(target)) : /^(node|bun):/.test(target));
  expect(importsWhere(impure)).toEqual([]);
});

test("only platform/ knows which runtime this is", () => {
  const knowing = files.filter(
    ({ folder, text }) => folder !== "platform" && /\b(Bun|Deno)\.\w|"bun:|process\.platform/.test(text),
  );
  expect(knowing.map(({ path }) => path)).toEqual([]);
});

test("no file imports itself through others, even for a type", () => {
  const targets = new Map(
    files.map(({ path, imports }) => [path.replaceAll(sep, "/"), imports.map(({ target }) => target)]),
  );
  // The registry names every command, to load one on demand; and `completions` is a command that reads the registry.
  targets.set(
    "cli/registry.ts",
    targets.get("cli/registry.ts").filter((target) => !target.startsWith("cli/commands/")),
  );
  const [finished, circles] = [new Set(), []];
  const visit = (path, trail) => {
    if (trail.includes(path)) circles.push([...trail.slice(trail.indexOf(path)), path].join(" > "));
    else if (!finished.has(path)) {
      for (const target of new Set(targets.get(path))) visit(target, [...trail, path]);
      finished.add(path);
    }
  };
  for (const path of targets.keys()) visit(path, []);
  expect(circles).toEqual([]);
});

test("no name is exported from two files", () => {
  const declaration = /^export (?:async |abstract )?(?:function\*?|const|let|class|interface|type) (\w+)/gm;
  const exported = files.flatMap(({ path, text }) =>
    [...new Set([...text.matchAll(declaration)].map(([, name]) => name))].map((name) => ({ name, path })),
  );
  const repeated = [...Map.groupBy(exported, ({ name }) => name).values()].filter((all) => all.length > 1);
  expect(exported.length).toBeGreaterThan(0);
  expect(repeated.flat()).toEqual([]);
});

test("the engine reaches the disk and Git only through its Repository", () => {
  const reaching = ({ folder, path }, { target, statement }) =>
    folder === "engine" &&
    path !== join("engine", "repository.ts") &&
    /^(node:(fs|child_process)|git\/|platform\/native-disk)/.test(target) &&
    !/^import (type |\{ GitError \})/.test(statement);
  expect(importsWhere(reaching)).toEqual([]);
  expect(
    importsWhere(({ folder }, { target }) => folder === "store" && target === "platform/native-disk.ts"),
  ).toEqual([]);
});

test("nothing above the engine goes around the Repository for what it offers", () => {
  const offered = /\b(observe|committedPaths|workingTree|hashFiles|ensureMark|Store|EndedHint)\b/;
  const bypassing = ({ folder }, { target, statement }) =>
    rowOf(folder) < rowOf("engine") &&
    /^(git|store)\//.test(target) &&
    !statement.startsWith("import type") &&
    offered.test(statement.split(" from ")[0].replace(/type \w+/g, ""));
  expect(importsWhere(bypassing)).toEqual([]);
});
