import { expect, test } from "bun:test";
import { appendFileSync, cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { everyFile } from "../../src/hosts/generate.ts";
import { HOSTS } from "../../src/hosts/hosts.ts";
import { PROJECT, Sandbox, scratchDirectory } from "../support/sandbox.ts";
import { filesOf, hostStatus, install, skillPath, uninstall } from "./support.ts";

test("the ledger holds every file of this build (if not, run: bun scripts/adapter-ledger.ts)", () => {
  const ledger = readFileSync(join(PROJECT, "src/hosts/ledger.txt"), "utf8").split("\n");
  const files = HOSTS.flatMap(everyFile);
  expect(
    files.filter(({ sha256, path }) => !ledger.includes(`${sha256}  ${path}`)).map(({ path }) => path),
  ).toEqual([]);
});

const NEW_RULE = "- A rule of the next release.\n";

/** This source with a rule added to every capability, and its ledger brought up to date. */
function nextRelease() {
  const copy = scratchDirectory();
  for (const path of ["src", "scripts/adapter-ledger.ts", "package.json"])
    cpSync(join(PROJECT, path), join(copy, path), { recursive: true });
  symlinkSync(join(PROJECT, "node_modules"), join(copy, "node_modules"));
  appendFileSync(join(copy, "src/hosts/texts/shared/rules.md"), NEW_RULE);
  expect(Bun.spawnSync([process.execPath, "scripts/adapter-ledger.ts"], { cwd: copy }).exitCode).toBe(0);
  return [process.execPath, join(copy, "src/main.ts")];
}

test("the next release upgrades and removes this one's files, but not an edit, and not the other way round", () => {
  const box = new Sandbox();
  const [thisRelease, next] = [box.program, nextRelease()];
  const [plain, withCrlf, edited] = ["run", "clarify", "review"].map((word) => skillPath("claude", word));
  install(box, "--tool", "claude,kilo");
  box.write(withCrlf, box.read(withCrlf).replaceAll("\n", "\r\n"));
  box.write(edited, "mine\n");

  box.program = next;
  expect(hostStatus(box, "kilo")).toEqual({
    id: "kilo",
    detected: true,
    installed: true,
    needs_refresh: true,
    capabilities: [],
  });
  expect(uninstall(box, "--tool", "kilo")).toMatchObject({ preserved: [], warnings: [] });
  expect(install(box, "--refresh", "--tool", "claude")).toMatchObject({ preserved: [edited], warnings: [] });
  expect(box.read(plain)).toEndWith(NEW_RULE);
  expect(box.read(withCrlf)).toEndWith(NEW_RULE);
  expect(box.read(edited)).toBe("mine\n");

  box.program = thisRelease;
  const upgraded = filesOf(box)[plain];
  expect(install(box, "--refresh", "--tool", "claude").preserved).toContain(plain);
  expect(filesOf(box)[plain]).toEqual(upgraded);
});
