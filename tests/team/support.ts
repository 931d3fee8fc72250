// A team: a bare remote whose main branch has a policy, an author's clone, and evidence that is forged or changed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { makeKey, SIGNER } from "../attest/support.ts";
import { Studio } from "../blame/studio.ts";
import { cloneOf } from "../transfer/clones.ts";

export const [CONFIG, SIGNERS] = [".slipway/config.json", ".slipway/allowed_signers"];
export const TEST = ["test", "!", "-e", "broken"];
export const COLLEAGUE = "colleague@example.invalid";

/** The author's clone, on the branch `csv`. `keys.author` and `keys.colleague` are allowed, and `keys.stranger` is not. */
export function authorsClone(files = {}, box = new Studio()) {
  box.keys = Object.fromEntries(
    ["author", "colleague", "stranger"].map((name) => [name, makeKey(box, name)]),
  );
  box.commit({
    ...files,
    [CONFIG]: JSON.stringify({ checks: { test: TEST }, required_checks: ["test"] }),
    [SIGNERS]: `${SIGNER} ${box.keys.author.publicKey}\n${COLLEAGUE} ${box.keys.colleague.publicKey}\n`,
  });
  box.remote = join(box.base, "remote.git");
  box.git("clone", "--quiet", "--bare", ".", box.remote);
  box.git("remote", "add", "origin", box.remote);
  box.git("fetch", "--quiet");
  box.git("remote", "set-head", "origin", "main");
  box.git("config", "user.email", SIGNER);
  box.git("switch", "--quiet", "--create", "csv");
  return box;
}

export const shareArgs = ({ key }, ...flags) => ["share", "--sign", key, "--allow-checks", "--yes", ...flags];

/** Pushes the branch that is checked out, and its evidence. */
export function share(box, key = box.keys.author, ...flags) {
  box.git("push", "--quiet", "--force", "origin", "HEAD");
  return box.ok(shareArgs(key, ...flags));
}

/** Over Git's transport, so that it gets no object that the remote's refs do not reach. */
export const freshClone = ({ remote }, ...flags) => cloneOf({ remote }, "--no-local", ...flags);

const onRemote = (box, args, input) => box.exec(["git", "-C", box.remote, ...args], { input }).stdout.trim();

export const evidenceRefs = (box) =>
  onRemote(box, ["for-each-ref", "--format=%(refname)", "refs/slipway/evidence"]).split("\n").filter(Boolean);

export const envelopeAt = (box, ref) =>
  JSON.parse(onRemote(box, ["cat-file", "blob", `${ref}:evidence.json`]));

/** What anyone who can push can do. Without `text`, it deletes the ref. */
export function putRef(box, ref, text) {
  if (text === undefined) return onRemote(box, ["update-ref", "-d", ref]);
  const blob = onRemote(box, ["hash-object", "-w", "--stdin"], text);
  const tree = onRemote(box, ["mktree"], `100644 blob ${blob}\tevidence.json\n`);
  return onRemote(box, ["update-ref", ref, onRemote(box, ["commit-tree", "-m", "Evidence", tree])]);
}

/** The text of `envelope` after `edit(predicate, statement)`. With `key` it is signed afresh. */
export function edited(box, envelope, edit, key) {
  const statement = JSON.parse(Buffer.from(envelope.payload, "base64").toString());
  edit(statement.predicate, statement);
  const body = Buffer.from(JSON.stringify(statement));
  const input = `DSSEv1 28 ${envelope.payloadType} ${body.length} ${body}`;
  const sign = ["ssh-keygen", "-Y", "sign", "-f", key?.key, "-n", "slipway-attestation"];
  const signatures = key ? [{ sig: btoa(box.exec(sign, { input }).stdout) }] : envelope.signatures;
  return JSON.stringify({ ...envelope, payload: body.toString("base64"), signatures });
}

/** Runs a script as a CI system would, with the slipway under test. */
export function runScript(box, script, env) {
  const slipway = `slipway() { ${box.program.map((word) => `'${word}'`).join(" ")} "$@"; }`;
  return box.exec(["bash", "-eo", "pipefail", "-c", `${slipway}\n${script}`], { env });
}

export const signersOf = ({ signers }) => readFileSync(signers, "utf8");
