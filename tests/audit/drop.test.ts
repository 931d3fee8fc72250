import { expect, test } from "bun:test";
import { join } from "node:path";
import { finish, implementing, sh, show, statuses } from "./support.ts";

test("a dropped check no longer blocks verify, and every report still lists it", () => {
  const { box, id } = implementing();
  box.write("csv.ts", "");
  box.ok(["check", "--name", "test", "--", "true"]);
  box.slipway(["check", "--name", "tset", "--", "false"]);
  box.slipway(["check", "--", "ls", "no such file"]);
  finish(box, id);
  box.commit({});
  for (const name of ["tset", "ls 'no such file'"]) {
    expect(box.slipway(["verify", "--checks"]).code).toBe(3);
    expect(box.ok(["check", "--run", id, "--drop", name, "--json"]).json.dropped).toBe(name);
  }
  expect(box.ok(["verify", "--checks"]).stdout).toContain("That leaves out 2 dropped checks.");

  for (const args of [["show"], ["verify", "--checks"], ["why", "HEAD"]])
    expect(box.ok(args).stdout).toMatch(/tset +\[dropped\]/);
  expect(box.ok(["show"]).stdout).toContain("Check tset was dropped");
  expect(box.ok(["attest", "--markdown"]).stdout).toContain("**dropped** `tset`");
  expect(box.ok(["attest"]).json.predicate.checks[1]).toMatchObject({ status: "dropped", exit_code: 1 });
  expect(box.ok(["stats"]).stdout).toContain("checks passed, 2 dropped checks");
  expect(box.ok(["stats", "--json"]).json.runs[0].outcome.dropped_checks).toBe(2);
  box.ok(["show", "--html", join(box.base, "page.html")]);
  expect(box.read("../page.html")).toMatch(/1 of 1.*besides 2 dropped/s);
  box.ok(["archive", "--yes"]);
  box.commit({});
  expect(JSON.parse(box.read(box.git("ls-files", "*/state.json"))).checks[1].status).toBe("dropped");
});

test("a retry records nothing, a new run counts again, and dropping every check is no pass", () => {
  const { box, id } = implementing();
  const fail = () => box.slipway(["check", "--name", "lint", ...sh("exit 1")]);
  fail();
  box.ok(["check", "--drop", "lint"]);
  const dropped = show(box, id);
  expect(dropped).toMatchObject({
    passes_checks: false,
    check_problems: ["every check that slipway ran was dropped"],
  });
  box.ok(["check", "--drop", "lint"]);
  expect(show(box, id).integrity.head).toEqual(dropped.integrity.head);
  fail();
  expect(statuses(box, id)).toEqual({ lint: "failed" });
});

test("a required check cannot be dropped, even through a command that is spelled like its name", () => {
  const { box, id } = implementing({ flags: ["--require", "test", "--require", "lint"] });
  box.slipway(["check", "--name", "test", "--", "false"]);
  const refusal = (...args) => box.slipway(["check", "--json", "--drop", ...args]).error;
  expect(["test", "lint"].map((name) => refusal(name).code)).toEqual(["check_required", "check_required"]);
  expect(refusal("test", "--", "true").code).toBe("invalid_usage");

  box.slipway(["check", "--", "test"]);
  expect(refusal("tset")).toMatchObject({
    code: "check_not_found",
    message: expect.stringContaining('"test"'),
  });
  box.ok(["check", "--drop", "test"]);
  expect(show(box, id).checks.map(({ status }) => status)).toEqual(["failed", "missing", "dropped"]);
});
