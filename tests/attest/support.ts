import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";

export const SIGNER = "signer@example.invalid";

/** A throwaway key beside the repository, and an allowed-signers file with it alone. */
export function makeKey(box, name = "key") {
  const key = join(box.base, name);
  box.exec(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key]);
  const publicKey = readFileSync(`${key}.pub`, "utf8").trim();
  return { key, publicKey, signers: box.input(`${name}.signers`, `${SIGNER} ${publicKey}\n`) };
}

/** A whole Run that asks a question, writes `files` and runs `check`. Nothing is committed. */
export function completeRun(box, { goal = "Add a CSV export", files, check = ["true"], during } = {}) {
  const { run_id: id } = box.start(goal, "--no-review");
  box.ok(["ask", "Commas or semicolons?"]);
  box.ok(["answer", "Semicolons, for Zebulon"]);
  box.ok(["done", "-m", "Read the exporter", "--then", "implement"]);
  for (const [path, content] of Object.entries(files ?? { "src/csv.ts": "export {};\n" }))
    box.write(path, content);
  during?.(id);
  if (check) box.slipway(["check", "--name", "test", "--", ...check]);
  box.ok(["done", "-m", "Wrote it"]);
  box.ok(["done", "-m", "All done"]);
  return id;
}

/** A Run that is committed and signed. */
export function signedRun(options) {
  const box = new Sandbox();
  const id = completeRun(box, options);
  box.commit({});
  const keys = makeKey(box);
  const file = join(box.base, "attestation.json");
  box.ok(["attest", id, "--sign", keys.key, "--out", file]);
  return { box, id, file, ...keys };
}

/** A sandbox whose repository is a clone of `source`, a path. */
export function cloneOf(source, ...flags) {
  const box = new Sandbox({ name: "unused", commit: false });
  const root = join(box.base, "clone");
  box.git("clone", "--quiet", ...flags, `file://${source}`, root);
  box.root = root;
  return box;
}

export const verifyArgs = ({ file, signers, commit = "HEAD" }) => [
  ...["verify", "--attestation", file, "--allowed-signers", signers, "--commit", commit],
];

/** The exit code, and whether each point holds. */
export function verdicts(box, what) {
  const { code, json } = box.slipway([...verifyArgs(what), "--json"]);
  return { code, ...Object.fromEntries(Object.entries(json.points).map(([name, { ok }]) => [name, ok])) };
}

export const ALL_HOLD = {
  code: 0,
  signature: true,
  tree: true,
  repository: true,
  journal: true,
  checks: true,
};

export function publish(box) {
  const remote = join(box.base, "remote.git");
  box.git("clone", "--quiet", "--bare", ".", remote);
  box.git("remote", "add", "origin", remote);
  return remote;
}

/** Another file, with the statement edited. With `key` it is signed afresh. */
export function forge({ box, file }, edit, key) {
  const envelope = JSON.parse(readFileSync(file, "utf8"));
  const body = edit(atob(envelope.payload));
  const input = `DSSEv1 28 ${envelope.payloadType} ${body.length} ${body}`;
  if (key) {
    const { stdout } = box.exec(["ssh-keygen", "-Y", "sign", "-f", key, "-n", "slipway-attestation"], {
      input,
    });
    envelope.signatures = [{ sig: btoa(stdout) }];
  }
  return box.input("forged.json", JSON.stringify({ ...envelope, payload: btoa(body) }));
}
