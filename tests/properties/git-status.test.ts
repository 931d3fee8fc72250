// The parser against the real Git, on random histories of oddly named files.
import { expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { toByteString, toBytes, toText } from "../../src/git/file-names.ts";
import { parseStatus, STATUS_ARGS } from "../../src/git/status.ts";
import { rawFiles } from "../../src/platform/raw-files.ts";
import { forAll } from "../support/properties.ts";
import { Sandbox } from "../support/sandbox.ts";

const disk = await rawFiles();
const PIECES = ["a", " ", "\n", "\t", '"', "\\", "\xe9", "\xc3\xa9", "? ", "# ", "1 .M ", "-"];
const name = fc.string({ unit: fc.constantFrom(...PIECES), minLength: 1, maxLength: 4 });
const names = fc.uniqueArray(name, { minLength: 6, maxLength: 6 });
const edit = fc.tuple(
  fc.constantFrom("write", "remove", "rename", "chmod", "stage", "stage"),
  fc.nat(5),
  fc.nat(5),
);

test("it finds the paths that Git's plumbing lists, each once and in order", () => {
  const box = new Sandbox({ commit: false });
  const git = (...args) => Bun.spawnSync(["git", ...args], { cwd: box.root, env: box.env }).stdout;
  const listed = (...args) =>
    git(...args, "-z")
      .toString("latin1")
      .split("\0")
      .slice(0, -1);
  const path = (each) => toBytes(`${toByteString(box.root)}/${each}`);
  const EDITS = {
    write: (file, other) => writeFileSync(file, other),
    remove: (file) => rmSync(file, { force: true }),
    rename: (file, other) => existsSync(file) && renameSync(file, other),
    chmod: (file) => existsSync(file) && chmodSync(file, 0o755),
    stage: () => git("add", "--all"),
  };

  return forAll(
    [names, fc.array(edit, { minLength: 3 })],
    (files, edits) => {
      for (const old of readdirSync(box.root, "latin1")) if (old !== ".git") rmSync(path(old));
      for (const file of files.slice(0, 4)) writeFileSync(path(file), file.repeat(20));
      box.commit({});
      for (const [kind, file, other] of edits) EDITS[kind](path(files[file]), path(files[other]));

      const { head, branch, paths } = parseStatus(git(...STATUS_ARGS), box.root, disk);
      const dirty = [
        ...listed("diff", "--name-only", "--no-renames", "--cached"),
        ...listed("diff", "--name-only", "--no-renames"),
        ...listed("ls-files", "--others"),
      ];
      expect([head, branch]).toEqual([box.git("rev-parse", "HEAD"), "main"]);
      expect(paths.map((each) => each.path)).toEqual([...new Set(dirty)].sort());
      for (const each of paths) expect(each.isGone).toBe(!existsSync(path(each.path)));
    },
    40,
  );
});

test("a name in UTF-8 is shown as it is, and any other with no byte lost", () =>
  forAll(
    [fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom(..."a\x80\xc3\xa9") })],
    (text, bytes) => {
      expect(toText(toByteString(text))).toBe(text);
      const unescaped = toText(`\xff${bytes}`).replace(/\\x(..)/g, (_, hex) =>
        String.fromCharCode(`0x${hex}`),
      );
      expect(unescaped).toBe(`\xff${bytes}`);
    },
  ));
