// The rules that need no Windows. tests/release/windows.proof.ts runs the rest under Wine.
import { expect, test } from "bun:test";
import {
  blocksInheritance,
  isInsideStore,
  isPrivate,
  privateDacl,
  trustees,
} from "../../src/platform/windows/dacl.ts";
import { mutexName, tryMutex } from "../../src/platform/windows/mutex.ts";

test.each([
  ["C:\\Work\\Repo\\.git", "c:\\work\\repo\\.git"],
  ["c:/work/other/../repo/.git/", "c:\\work\\repo\\.git"],
  ["\\\\Server\\Share\\repo.git", "\\\\server\\share\\repo.git"],
  ["D:\\", "d:\\"],
  ["C:\\İΟΔΟΣ\\.git", "c:\\iοδοσ\\.git"],
])("a Run in %s has the Go tool's mutex, named after %s", (commonDir, cleaned) => {
  const digest = Bun.SHA256.hash(`${cleaned}\0Run-1`, "hex");
  expect(mutexName(`${commonDir}\\slipway\\runs\\Run-1`)).toBe(`Global\\slipway-run-${digest}`);
});

test("any other directory has a mutex of its own, however it is spelled", () => {
  expect(mutexName("C:\\Repo\\.git")).toBe(mutexName("c:/repo/.GIT/"));
  expect(mutexName("C:\\Repo\\.git")).not.toBe(mutexName("D:\\Repo\\.git"));
});

test("although Windows lets a thread take its mutex twice, only readers share one", () => {
  const kernel = {
    CreateMutexW: () => 1n,
    WaitForSingleObject: () => 0,
    ReleaseMutex() {},
    CloseHandle() {},
  };
  const canFollow = (first, second) => {
    using held = tryMutex(kernel, "C:\\repo", first);
    using next = tryMutex(kernel, "C:\\repo", second);
    expect(held).toBeDefined();
    return next !== undefined;
  };
  expect(canFollow("exclusive", "exclusive")).toBe(false);
  expect(canFollow("exclusive", "shared")).toBe(false);
  expect(canFollow("shared", "exclusive")).toBe(false);
  expect(canFollow("shared", "shared")).toBe(true);
});

test.each([
  ["D:PAI(A;OICI;FA;;;S-1-5-21-1-2-3-1001)", ["S-1-5-21-1-2-3-1001"]],
  ["D:AI(D;;FW;;;BG)(A;OICIID;FA;;;SY)(A;ID;0x1200a9;;;BU)", ["SY", "BU"]],
  ['D:(XA;;FR;;;WD;(@User.Title=="x"))', ["WD"]],
  ["D:P", []],
  ["D:NO_ACCESS_CONTROL", ["WD"]],
  ["", ["WD"]],
])("the DACL %j lets in %j", (sddl, allowed) => {
  expect(trustees(sddl)).toEqual(allowed);
});

const [USER, SANDBOX] = ["S-1-5-21-1-2-3-1001", "S-1-5-21-1-2-3-1004"];
const OWN = `(A;OICI;FA;;;${USER})`;
const GRANT = `(A;OICI;0x1301bf;;;${SANDBOX})`;
const INHERITED_GRANT = `(A;OICIID;0x1301bf;;;${SANDBOX})`;

test.each([
  ["an account that was given the store", GRANT, true, true],
  ["an account that the parent lets in", INHERITED_GRANT, false, true],
  ["Users", "(A;OICI;FR;;;BU)", false, false],
  ["Authenticated Users, by inheritance", "(A;ID;FR;;;AU)", false, false],
  ["Domain Users", "(A;;FR;;;S-1-5-21-1-2-3-513)", false, false],
])("with an entry for %s, is the store private, and is a Run?", (_, entry, store, run) => {
  expect([false, true].map((isInside) => isPrivate(`D:AI${OWN}${entry}`, [USER], isInside))).toEqual([
    store,
    run,
  ]);
});

test("closing the store keeps only the grants made on it by name, and its contents inherit them", () => {
  const open = `D:AI${GRANT}(A;;FR;;;WD)${OWN}${INHERITED_GRANT}`;
  expect(privateDacl(USER, false, open)).toBe(`D:P${OWN}${GRANT}`);
  expect(privateDacl(USER, true, open)).toBe(`D:${OWN}`);
  expect([`D:PAI${OWN}`, `D:AI${OWN}`].map(blocksInheritance)).toEqual([true, false]);
});

test.each([
  ["C:\\repo\\.git\\slipway", false],
  ["C:\\slipway\\runs\\repo\\.git\\slipway", false],
  ["C:\\repo\\.git\\slipway\\runs", true],
  ["C:/repo/.git/slipway/runs/1/journal.jsonl", true],
])("is %s inside a store? %p", (path, expected) => {
  expect(isInsideStore(path)).toBe(expected);
});
