import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { PROJECT } from "./support/sandbox.ts";

const SOURCE = join(PROJECT, "src");
const ROWS = [
  ["main.ts"],
  ["cli"],
  ["drive", "doctor", "undo"],
  ["capture", "share", "recovery"],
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

const files = [...new Bun.Glob("**/*.ts").scanSync(SOURCE)].map((path) => {
  const text = readFileSync(join(SOURCE, path), "utf8");
  const inSource = (target) => relative(SOURCE, join(SOURCE, dirname(path), target)).replaceAll(sep, "/");
  const imports = [...text.matchAll(/(?:\bfrom |\bimport\()"([^"]+)"/g)].map(([, target]) => ({
    isOurs: target.startsWith(".") && !inSource(target).startsWith(".."),
    target: target.startsWith(".") ? inSource(target) : target,
  }));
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
