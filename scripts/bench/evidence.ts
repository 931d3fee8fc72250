import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execute, type Lab, type Suite } from "./lab.ts";

const PIECES = 5000;

/** A clone whose HEAD has evidence on its remote, beside the rest of `PIECES` about other trees. */
const withEvidence = (lab: Lab): string =>
  lab.once("much evidence", () => {
    const cwd = lab.repository();
    const [key, remote] = [join(cwd, "../key"), join(cwd, "../remote.git")];
    execute({ argv: ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], cwd });
    mkdirSync(join(cwd, ".slipway"));
    writeFileSync(join(cwd, ".slipway/allowed_signers"), `bench ${readFileSync(`${key}.pub`)}`);
    const config = { checks: { test: "true" }, required_checks: ["test"] };
    writeFileSync(join(cwd, ".slipway/config.json"), JSON.stringify(config));
    lab.git(cwd, "add", "--all");
    lab.git(cwd, "commit", "--quiet", "--message", "Set a policy");
    lab.git(cwd, "clone", "--quiet", "--bare", ".", remote);
    lab.git(cwd, "remote", "add", "origin", remote);
    appendFileSync(join(cwd, "folder-0/file-0.txt"), "more\n");
    lab.git(cwd, "commit", "--quiet", "--all", "--message", "Add a CSV export");
    execute(lab.slipway(cwd, ["share", "HEAD~", "--sign", key, "--allow-checks", "--yes"]));

    const ref = lab.git(remote, "for-each-ref", "--format=%(refname)", "refs/slipway").trim();
    const envelope = lab.git(remote, "cat-file", "blob", `${ref}:evidence.json`);
    const others = Array.from({ length: PIECES - 1 }, (_, index) => {
      const tree = createHash("sha1").update(String(index)).digest("hex");
      const file = envelope.replace('"payload"', `"copy":${index},"payload"`);
      const header = `commit ${ref.replace(/\w{40}/, tree)}\ncommitter bench <> 0 +0000\ndata 0\n`;
      return `${header}M 100644 inline evidence.json\ndata ${file.length}\n${file}\n`;
    });
    execute({ argv: ["git", "fast-import", "--quiet"], cwd: remote, input: others.join("") });
    // As a server keeps them.
    lab.git(remote, "pack-refs", "--all");
    execute(lab.slipway(cwd, ["fetch"]));
    return cwd;
  });

export default {
  [`verify --base beside ${PIECES} pieces of evidence`]: (lab) => ({
    work: lab.slipway(withEvidence(lab), ["verify", "--base", "HEAD~", "--json"]),
    limit: { times: 15, of: "floor" },
  }),

  [`fetch ${PIECES} new pieces of evidence`]: (lab) => {
    const cwd = lab.repository();
    lab.git(cwd, "remote", "add", "origin", join(withEvidence(lab), "../remote.git"));
    const before = () => {
      for (const path of ["refs/slipway", "objects/pack"])
        rmSync(join(cwd, ".git", path), { recursive: true, force: true });
    };
    // Git's own children count too, and its syncs of the pack.
    return { work: lab.slipway(cwd, ["fetch", "--json"], { before }), calls: { git: 15, syncs: 3 } };
  },

  [`fetch beside ${PIECES} pieces, with nothing new`]: (lab) => {
    const cwd = withEvidence(lab);
    const refspec = "+refs/slipway/evidence/*:refs/slipway/remotes/origin/evidence/*";
    const work = { argv: ["git", "fetch", "--quiet", "--prune", "origin", refspec], cwd };
    return {
      work: lab.slipway(cwd, ["fetch", "--json"]),
      limit: { times: 3, of: { name: "git fetch", work } },
    };
  },
} satisfies Suite;
