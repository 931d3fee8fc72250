import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { listAsRecorded } from "../capture/support.ts";
import { Sandbox } from "../support/sandbox.ts";

const configure = (box, command) =>
  box.write(".slipway/config.json", JSON.stringify({ checks: { test: command } }));

test("a check needs no Run when told so, or in a recorded repository with none live", () => {
  const box = new Sandbox();
  const check = (...flags) => box.slipway(["check", "--json", ...flags, "--", "sh", "-c", "exit 4"]);
  expect(check().error.code).toBe("run_id_required");
  const { code, json } = check("--no-run");
  expect(code).toBe(4);
  expect(json).toMatchObject({
    run_id: null,
    checks: [{ status: "failed", tree_after: { id: box.git("rev-parse", "HEAD^{tree}") } }],
  });

  listAsRecorded(box);
  expect(check().json.run_id).toBeNull();
  const { run_id: id } = box.start();
  expect(check().json.run_id).toBe(id);
  expect(check("--no-run").json.run_id).toBeNull();
  expect(check("--no-run", "--run", id).error.code).toBe("invalid_usage");
});

test("consent is remembered outside the repository, for that command in that repository", () => {
  const [box, other] = [new Sandbox(), new Sandbox()];
  const check = (...flags) => box.slipway(["check", "--no-run", "--json", ...flags]);
  expect(check().error.code).toBe("check_not_found");
  configure(box, "touch ../ran");
  expect(check("--name", "test").error.code).toBe("check_consent_required");
  expect(existsSync(join(box.base, "ran"))).toBe(false);
  expect(check("--allow-checks").json.checks).toMatchObject([{ name: "test", status: "passed" }]);
  expect(check().code).toBe(0);
  expect(check("--", "touch", "../ran").json.checks[0].name).toBe("test");
  expect(check("--name", "test", "--", "true").error.code).toBe("check_command_mismatch");

  configure(other, "touch ../ran");
  expect(check("--root", other.root).error.code).toBe("check_consent_required");
  configure(box, "touch ../ran ../more");
  expect(check().error.code).toBe("check_consent_required");
});

test("the list of consents is read as editors save it, and a broken one is named and kept", () => {
  const box = new Sandbox();
  configure(box, "true");
  const list = "../home/.config/slipway/allowed-checks.json";
  const text = JSON.stringify({ repositories: { [join(box.root, ".git")]: [["true"]] } }, null, 2);
  box.write(list, `\ufeff${text.replaceAll("\n", "\r\n")}`);
  box.ok(["check", "--no-run"]);
  box.write(list, "{");
  expect(box.slipway(["check", "--no-run", "--allow-checks"]).stderr).toContain(
    "allowed-checks.json is not valid JSON",
  );
  expect(box.read(list)).toBe("{");
});
