import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEvidence } from "../../src/protocol/evidence.ts";
import { makeKey, SIGNER } from "../attest/support.ts";
import { recordedSandbox } from "../capture/support.ts";

/** Counts its runs beside the repository, and fails while there is a file named `broken`. */
export const CHECK = ["sh", "-c", "echo >> ../runs; test ! -e broken"];

/** A recorded clone on the branch `csv`, with a key that the remote's main allows. */
export function authorsClone({ required = ["test"], files = {} } = {}) {
  const box = recordedSandbox({ commit: false });
  const { key, publicKey } = makeKey(box);
  box.commit({
    ".slipway/config.json": JSON.stringify({ checks: { test: CHECK }, required_checks: required }),
    ".slipway/allowed_signers": `${SIGNER} ${publicKey}\n`,
    ...files,
  });
  const remote = join(box.base, "remote.git");
  box.git("init", "--quiet", "--bare", remote);
  box.git("remote", "add", "origin", remote);
  box.git("push", "--quiet", "origin", "main");
  box.git("switch", "--quiet", "--create", "csv");
  writeFileSync(join(box.home, ".gitconfig"), `[user]\nemail = ${SIGNER}\nsigningkey = ${key}\n`);
  box.input("runs", "");
  const onRemote = (...args) => box.git("--git-dir", remote, ...args);
  return {
    box,
    key,
    onRemote,
    share: (...flags) => box.slipway(["share", "--json", "--yes", "--allow-checks", ...flags]),
    preview: (...flags) => box.ok(["share", "--json", "--dry-run", ...flags]).json.statement.predicate,
    checkRuns: () => box.read("../runs").length,
    sharedRefs: () =>
      onRemote("for-each-ref", "--format=%(refname)", "refs/slipway/").split("\n").filter(Boolean),
    pushed: (ref) => parseEvidence(onRemote("show", `${ref}:evidence.json`)),
  };
}

/** A reply in the agent's transcript that used `output` tokens. */
export function spend(agent, output) {
  const id = crypto.randomUUID();
  agent.log({
    type: "assistant",
    sessionId: agent.id,
    cwd: agent.cwd,
    requestId: id,
    message: { id, model: "claude-opus-5-6", usage: { input_tokens: 0, output_tokens: output } },
  });
}
