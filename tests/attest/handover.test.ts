import { expect } from "bun:test";
import { Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { ALL_HOLD, cloneOf, makeKey, publish, verdicts } from "./support.ts";

const file = ".slipway/changes/attestations/csv.json";

testWith("ssh-keygen")(
  "a Run that one clone starts and another finishes and signs verifies in a third",
  () => {
    const a = new Sandbox();
    const remote = publish(a);
    const { run_id: id } = a.start("Add a CSV export", "--no-review", "--require", "test");
    a.ok(["ask", "Commas or semicolons?"]);
    a.ok(["answer", "Semicolons"]);
    a.ok(["stop", id]);
    a.ok(["push", id, "--yes"]);

    const b = cloneOf(remote);
    const { key, signers } = makeKey(b);
    b.ok(["fetch"]);
    expect(b.slipway(["resume", id, "--json"]).error.code).toBe("workspace_identity_mismatch");
    b.ok(["relocate", id, "--take-over"]);
    b.ok(["resume", id]);
    b.ok(["done", "-m", "Read the exporter", "--then", "implement"]);
    b.write("csv.txt", "a;b\n");
    b.ok(["check", "--name", "test", "--", "grep", "--quiet", ";", "csv.txt"]);
    b.ok(["done", "-m", "Wrote it"]);
    b.ok(["done", "-m", "All done"]);
    b.commit({}, "Add a CSV export");
    b.ok(["attest", id, "--sign", key, "--out", file]);
    b.git("add", file);
    b.git("commit", "--quiet", "--amend", "--no-edit");
    b.git("push", "--quiet", "origin", "main");
    b.ok(["push", id, "--yes"]);

    const c = cloneOf(remote);
    expect(c.ok(["why", "HEAD", "--json"]).json.runs).toEqual([]);
    c.ok(["fetch"]);
    expect(c.ok(["why", "HEAD", "--json"]).json.runs).toMatchObject([
      { run_id: id, match: "tree", passes_checks: true, decisions: [{ answer: "Semicolons" }] },
    ]);
    expect(verdicts(c, { file, signers })).toEqual(ALL_HOLD);
    expect(verdicts(c, { file, signers, commit: "HEAD~" })).toEqual({ ...ALL_HOLD, code: 3, tree: false });

    // The first clone's copy is from before the head, until it too fetches.
    a.git("pull", "--quiet", "origin", "main");
    expect(verdicts(a, { file, signers })).toEqual({ ...ALL_HOLD, code: 3, journal: false });
    a.ok(["fetch"]);
    expect(verdicts(a, { file, signers })).toEqual(ALL_HOLD);
  },
);
