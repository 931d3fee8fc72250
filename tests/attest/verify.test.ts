import { expect } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { editJournal } from "../audit/support.ts";
import { Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { push, takeOver, withRemote } from "../transfer/clones.ts";
import {
  ALL_HOLD,
  cloneOf,
  completeRun,
  forge,
  makeKey,
  SIGNER,
  signedRun,
  verdicts,
  verifyArgs,
} from "./support.ts";

const test = testWith("ssh-keygen");
const failing = (points) => ({ ...ALL_HOLD, code: 3, ...points });

test("it holds for any commit with the tree, in any clone, and for no other tree or repository", () => {
  const signed = signedRun();
  const { box } = signed;
  expect(verdicts(box, signed)).toEqual(ALL_HOLD);
  expect(verdicts(box, { ...signed, commit: "HEAD~" })).toEqual(failing({ tree: false }));

  const rewritten = box.git("commit-tree", "HEAD^{tree}", "-p", "HEAD~", "-m", "Squashed");
  expect(verdicts(box, { ...signed, commit: rewritten })).toEqual(ALL_HOLD);
  const unrelated = box.git("commit-tree", "HEAD^{tree}", "-m", "Another history");
  expect(verdicts(box, { ...signed, commit: unrelated })).toEqual(failing({ repository: false }));

  expect(verdicts(cloneOf(box.root), signed)).toEqual({ ...ALL_HOLD, journal: null });
  const shallow = cloneOf(box.root, "--depth=1");
  expect(verdicts(shallow, signed)).toEqual({ ...ALL_HOLD, journal: null, repository: null });
  expect(shallow.ok(verifyArgs(signed)).stdout).toContain("Not checked: repository, journal.");

  box.commit({ "src/csv.ts": "export {}:\n" });
  expect(verdicts(box, signed)).toEqual(failing({ tree: false }));
  for (const commit of ["absent", "HEAD^{tree}", "HEAD\nHEAD"])
    expect(box.slipway([...verifyArgs({ ...signed, commit }), "--json"]).error.code).toBe("commit_not_found");
});

test("what no allowed signer signed never verifies", () => {
  const signed = signedRun();
  const { box, id, publicKey } = signed;
  const unsigned = join(box.base, "unsigned.json");
  box.ok(["attest", id, "--out", unsigned]);
  const stripped = { ...JSON.parse(readFileSync(signed.file, "utf8")), signatures: [] };
  const allowing = (name, options) => box.input(name, `${SIGNER} ${options} ${publicKey}\n`);
  const cases = [
    [{ file: unsigned }, "not signed"],
    [{ file: box.input("stripped.json", JSON.stringify(stripped)) }, "not signed"],
    [{ file: forge(signed, (body) => body.replace('["true"]', '["trve"]')) }, "not of this statement"],
    [{ signers: makeKey(box, "stranger").signers }, "not an allowed signer"],
    [{ signers: allowing("for-git", 'namespaces="git"') }, "namespace"],
    [{ signers: allowing("expired", 'valid-before="20200101"') }, "expired"],
  ];
  for (const [change, cause] of cases) {
    const { code, json } = box.slipway([...verifyArgs({ ...signed, ...change }), "--json"]);
    expect([code, json.verified, json.points.checks.ok]).toEqual([3, false, null]);
    expect(json.points.signature).toMatchObject({
      ok: false,
      signer: null,
      detail: expect.stringContaining(cause),
    });
  }
});

test("a journal that is here must verify and hold the attested head", () => {
  const signed = signedRun();
  const { box, id, key } = signed;
  const [path, projection] = ["journal.jsonl", "run.json"].map((name) => box.runPath(id, name));
  const otherBytes = forge(
    signed,
    (body) => body.replace(/"sha256":"sha256:\w+/, `"sha256":"sha256:${"0".repeat(64)}`),
    key,
  );
  expect(verdicts(box, { ...signed, file: otherBytes })).toEqual(failing({ journal: false }));

  const whole = readFileSync(path);
  for (const at of [12, whole.indexOf("Zebulon"), whole.indexOf('"salt":"') + 9, whole.length - 1]) {
    writeFileSync(path, whole.with(at, whole[at] ^ 1));
    expect(verdicts(box, signed)).toEqual(failing({ journal: false }));
  }

  // Cut, and then continued otherwise: each is a valid chain.
  writeFileSync(path, whole);
  editJournal(box, id, (lines) => lines.toSpliced(-2, 1));
  writeFileSync(projection, "");
  expect(verdicts(box, signed)).toEqual(failing({ journal: false }));
  box.ok(["done", id, "-m", "Another ending"]);
  box.ok(["verify", id]);
  expect(verdicts(box, signed)).toEqual(failing({ journal: false }));
});

test("it holds after a redaction and later records, and calls them unsigned", () => {
  const signed = signedRun();
  const { box, id } = signed;
  box.ok(["check", "--run", id, "--", "echo"]);
  box.ok(["redact", id, "--secret-stdin"], { input: "for Zebulon" });

  expect(verdicts(box, signed)).toEqual(ALL_HOLD);
  // The answer, and the digest that was derived from it.
  const unsigned = { records: 2, removed_texts: 2, cleaned_copies: 1 };
  expect(box.ok([...verifyArgs(signed), "--json"]).json.points.journal.unsigned).toEqual(unsigned);
  expect(box.ok(verifyArgs(signed)).stdout).toMatch(
    /Unsigned +2 records after.*\n.*removal of 2 texts.*\n.*cleaned/,
  );
});

test("it holds once the Run is archived, and a clone checks the archive", () => {
  const signed = signedRun();
  const { box, id, key } = signed;
  const file = ".slipway/changes/attestations/csv.json";
  box.ok(["archive", id, "--yes"]);
  expect(box.ok(["attest", id, "--sign", key, "--out", file]).stderr).not.toContain("would change the tree");
  box.commit({});
  const clone = cloneOf(box.root, "--config=core.autocrlf=true");
  expect(verdicts(clone, { ...signed, file })).toEqual(ALL_HOLD);
  expect(clone.ok(["why", "HEAD~", "--json"]).json.runs).toMatchObject([{ run_id: id, match: "tree" }]);
  clone.ok(["verify", id, "--checks"]);

  const journal = clone.git("ls-files", "*journal.jsonl");
  const whole = clone.read(journal);
  for (const damaged of [whole.replace(id, id.replace(/^./, "x")), whole.replace("Zebulon", "Zebulom"), ""]) {
    clone.write(journal, damaged);
    expect(verdicts(clone, signed)).toEqual(failing({ journal: false }));
  }
});

test("a copy that was fetched early gives way to the archive that continues it, but not one that went on", () => {
  const box = withRemote();
  const [reviewer, rival] = [cloneOf(box.remote), cloneOf(box.remote)];
  const id = completeRun(box, { during: (id) => push(box, id) });
  const { key, signers } = makeKey(box);
  const signed = { file: join(box.base, "attestation.json"), signers };
  box.ok(["attest", "--sign", key, "--out", signed.file]);
  const pull = () => {
    box.commit({});
    for (const clone of [reviewer, rival]) clone.git("pull", "--quiet", box.root, "main");
  };
  reviewer.ok(["fetch"]);
  takeOver(rival, id);
  pull();
  expect(verdicts(reviewer, signed)).toEqual(failing({ journal: false }));

  box.ok(["archive", "--yes"]);
  pull();
  expect(verdicts(reviewer, signed)).toEqual(ALL_HOLD);
  expect(verdicts(rival, signed)).toEqual(failing({ journal: false }));
});

test("checks that failed or never ran fail it, even if the signer says otherwise", () => {
  const unchecked = signedRun({ check: null });
  expect(verdicts(unchecked.box, unchecked)).toEqual(failing({ checks: false }));
  const signed = signedRun({ check: ["false"] });
  expect(verdicts(signed.box, signed)).toEqual(failing({ checks: false }));
  const file = forge(
    signed,
    (body) => body.replace('"passes_checks":false', '"passes_checks":true'),
    signed.key,
  );
  expect(verdicts(signed.box, { ...signed, file })).toEqual(failing({ checks: false }));
});

test("edits inside a nested repository are in no commit, so the tree fails", () => {
  const box = new Sandbox();
  box.git("init", "--quiet", "vendor");
  const id = completeRun(box, { files: { "vendor/lib.ts": "edited\n" } });
  const { key, signers } = makeKey(box);
  const file = join(box.base, "attestation.json");
  expect(box.ok(["attest", id, "--sign", key, "--out", file]).stderr).toContain("nested repository");
  const { tree } = box.slipway([...verifyArgs({ file, signers }), "--json"]).json.points;
  expect(tree).toMatchObject({ ok: false, attested: tree.actual });
});

test("both files may be saved as editors save them, and a wrong one is refused by its cause", () => {
  const signed = signedRun();
  const { box, publicKey } = signed;
  const text = readFileSync(signed.file, "utf8");
  const resaved = {
    file: box.input("bom.json", `\ufeff\r\n${text.replaceAll("\n", "\r\n")}`),
    signers: box.input("bom.signers", `\ufeff署名者@example.invalid ${publicKey}\r\n\r\n# The team\r\n`),
  };
  expect(box.ok([...verifyArgs(resaved), "--json"]).json.points.signature.signer).toBe(
    "署名者@example.invalid",
  );

  const utf16 = Buffer.from(`\ufeff${text}`, "utf16le");
  const cases = [
    [{ file: box.input("a", utf16) }, "attestation_invalid", "UTF-16"],
    [{ file: box.input("b", text.slice(0, -9)) }, "attestation_invalid", "not JSON"],
    [{ file: box.input("c", "[".repeat(1e6) + "]".repeat(1e6)) }, "attestation_invalid", "_type"],
    [{ file: box.input("d", " ".repeat(9e6)) }, "attestation_invalid", "over the limit"],
    [
      { file: forge(signed, (body) => body.replace("run:v1", "run:v2")) },
      "attestation_invalid",
      "predicateType",
    ],
    [{ file: box.input("empty", "\n") }, "attestation_invalid", "is empty"],
    [{ file: "absent" }, "attestation_unavailable", "does not exist"],
    [{ signers: box.input("e", utf16) }, "allowed_signers_unavailable", "UTF-16"],
  ];
  for (const [change, code, cause] of cases) {
    const { error } = box.slipway([...verifyArgs({ ...signed, ...change }), "--json"]);
    expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
  }
  const piped = box.slipway(verifyArgs(signed).slice(0, 4), { via: ["bash", "-c", '"$@" <(echo)', "bash"] });
  expect(piped.stderr).toContain("regular file");
});

test("no report lets a check's name stand in for its command or its directory", () => {
  const box = new Sandbox();
  const during = () => {
    box.ok(["check", "--name", "true-tests", "--", "true"]);
    box.ok(["check", "--name", "pwd", "--", "pwd"], { cwd: join(box.root, "src") });
  };
  const id = completeRun(box, { check: null, during });
  box.commit({});
  const { key, signers } = makeKey(box);
  const file = join(box.base, "attestation.json");
  const attest = ["attest", id, "--markdown", "--sign", key, "--out", file];
  for (const args of [attest, verifyArgs({ file, signers }), ["why", "HEAD"], ["verify", id, "--checks"]]) {
    const { stdout } = box.ok(args);
    expect(stdout).toMatch(/true-tests.*\btrue\b/s);
    expect(stdout).toContain("pwd (in src)");
  }
});
