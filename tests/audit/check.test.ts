import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { OutputTail } from "../../src/engine/checks.ts";
import { redactArgv } from "../../src/secrets/redactor.ts";
import { BINARY, Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { implementing, sh, show, statuses } from "./support.ts";

const TOKEN = ["ghp", "A1b2C3d4E5f6".repeat(3)].join("_");

const observed = (box, id) => show(box, id).checks.at(-1).observed;

async function until(condition) {
  while (!condition()) await Bun.sleep(10);
}

/** A process that nobody has reaped yet is as good as gone. */
const isGone = (box, pid) => !/^[^Z]/.test(box.exec(["ps", "-o", "stat=", "-p", pid]).stdout.trim());

/** Starts a check that has a child of its own, and waits for both. */
async function startLongCheck(box, prelude = "") {
  const file = join(box.base, "pid");
  // More than a pipe holds, so the command goes on only once slipway is fully attending to it.
  const fillPipe = "head -c 2000000 /dev/zero >&2";
  const started = box.spawn([
    "check",
    ...sh(`${prelude} ${fillPipe}; sleep 600 & echo $! > ${file}.new; mv ${file}.new ${file}; wait`),
  ]);
  await until(() => existsSync(file));
  return { ...started, grandchild: readFileSync(file, "utf8").trim() };
}

describe("the command", () => {
  test("gets our stdin and its arguments untouched, and keeps its streams and exit code", () => {
    const { box, id } = implementing();
    const script = 'cat; printf "%s|" "$@" > /dev/stdout; echo oops > /dev/stderr; exit 7';
    const done = box.slipway(["check", ...sh(script), "sh", "$HOME", "a b", "--json"], { input: "in|" });

    expect([done.code, done.stdout]).toEqual([7, "in|$HOME|a b|--json|"]);
    expect(done.stderr).toMatch(/^oops\nCheck sh -c .*: failed\. It exited 7 /);
    expect(observed(box, id)).toMatchObject({
      exit_code: 7,
      signal: null,
      output_bytes: 25,
      tree_after: { id: box.git("rev-parse", "HEAD^{tree}") },
    });
  });

  test("prints to stderr under --json, so that stdout is one value", () => {
    const { box } = implementing();
    const { json, stderr } = box.ok(["check", "--json", "--name", "hello", "--", "echo", "hi"]);
    expect(json.checks).toMatchObject([{ name: "hello", status: "passed", output_tail: "hi\n" }]);
    expect(stderr).toBe("hi\n");
  });

  test("runs where it was typed, but a pinned one always in the root", () => {
    const { box, id } = implementing({ config: { checks: { where: "pwd" } } });
    const cwd = join(box.root, ".slipway");
    expect(box.ok(["check", "--", "pwd"], { cwd }).stdout).toBe(`${cwd}\n`);
    expect(box.ok(["check", "--name", "where", "--", "pwd"], { cwd }).stdout).toBe(`${box.root}\n`);
    expect(statuses(box, id)).toEqual({ where: "passed", "pwd (in .slipway)": "passed" });
  });

  test("fails as in a shell if it cannot be started, or dies of a signal", () => {
    const { box, id } = implementing();
    expect(box.slipway(["check", "--", "no-such-program"]).code).toBe(127);
    expect(box.slipway(["check", "--", "./README.md"]).code).toBe(126);
    expect(box.slipway(["check", ...sh("kill -s USR1 $$")]).code).toBeGreaterThan(128);
    expect(observed(box, id)).toMatchObject({ exit_code: null, signal: "SIGUSR1" });
    expect(Object.values(statuses(box, id))).toEqual(["failed", "failed", "failed"]);
  });

  test.each([
    ["#!/bin/sh\r\ntrue\r\n", 127, "must not end in CRLF"],
    ["\ufeff#!/bin/sh\ntrue\n", 126, "does not start with #!"],
    ["true\n", 126, "does not start with #!"],
  ])("says why the script %j cannot be started", (script, code, cause) => {
    const { box } = implementing();
    chmodSync(box.write("test.sh", script), 0o755);
    // Deno hands a script without #! to sh instead.
    expect(box.slipway(["check", "--", "./test.sh"], { program: [BINARY] })).toMatchObject({
      code,
      stderr: expect.stringContaining(cause),
    });
  });

  test("is not recorded when it is a line for a shell, but a program's name may hold a space", () => {
    const box = new Sandbox();
    const { run_id } = box.start();
    for (const command of [["npm test"], ["CI=1", "true"], ["true &&", "true"]])
      expect(box.slipway(["check", "--json", "--", ...command]).error.code).toBe("invalid_usage");
    expect(box.ok(["show", run_id, "--json"]).json.checks).toEqual([]);
    box.exec(["chmod", "+x", box.write("run tests", "#!/bin/sh\n")]);
    box.ok(["check", "--", "./run tests"]);
  });

  test("is not run when there is no Run to record it in, or a flag is wrong", () => {
    const box = new Sandbox();
    const refusal = (...flags) => box.slipway(["check", "--json", ...flags, "--", "touch", "ran"]).error.code;
    expect(refusal()).toBe("run_id_required");
    box.start();
    expect([refusal("--timeout", "0"), refusal("--timeout", "1m"), refusal("--name", "a b")]).toEqual(
      Array(3).fill("invalid_usage"),
    );
    expect(existsSync(join(box.root, "ran"))).toBe(false);
  });

  test("can itself change the Run, since no lock is held", () => {
    const { box, id } = implementing();
    box.ok(["check", "--", ...box.program, "stop"]);
    expect(show(box, id)).toMatchObject({ state: "stopped", passes_checks: true });
  });

  test("may leave a daemon that holds its output open", () => {
    const { box } = implementing();
    const pid = box.ok(["check", ...sh("sleep 600 & echo $!")]).stdout.trim();
    expect(process.kill(Number(pid))).toBe(true);
  });

  test("learns that our reader has gone, and is still recorded", () => {
    const { box, id } = implementing();
    expect(box.slipway(["check", "--", "yes"], { via: ["sh", "-c", '"$@" | head -n 1', "sh"] }).stdout).toBe(
      "y\n",
    );
    expect(statuses(box, id)).toEqual({ yes: "failed" });
  });

  test("leaves no temporary files", () => {
    const { box } = implementing();
    const before = readdirSync(box.home);
    box.ok(["check", "--", "true"], { env: { TMPDIR: box.home } });
    expect(readdirSync(box.home)).toEqual(before);
  });
});

describe("a check that is cut short", () => {
  testWith("ps")("passes the signal on, has failed even if it exits 0, and leaves no process", async () => {
    const { box, id } = implementing();
    const { child, done, grandchild } = await startLongCheck(box, "trap 'echo bye; exit 0' INT;");
    child.kill("SIGINT");

    expect(await done).toMatchObject({ code: 130, stdout: "bye\n" });
    expect(show(box, id).checks).toMatchObject([{ status: "failed", reason: "was interrupted" }]);
    await until(() => isGone(box, grandchild));
  });

  testWith("ps")("does not outlive a slipway that is killed", async () => {
    const { box, id } = implementing();
    const { child, grandchild } = await startLongCheck(box);
    child.kill("SIGKILL");
    await until(() => isGone(box, grandchild));
    expect(statuses(box, id)).toEqual({});
  });

  test("by its pinned timeout exits 124, and the next check still runs", () => {
    const { box, id } = implementing({
      config: { checks: { slow: { command: "sleep 600", timeout: 1 }, quick: "true" } },
    });
    expect(box.slipway(["check", "--allow-checks"]).code).toBe(124);
    expect(statuses(box, id)).toEqual({ slow: "failed", quick: "passed" });
  });

  test("is killed if it ignores the request to end", () => {
    const { box, id } = implementing();
    expect(box.slipway(["check", "--timeout", "0.5", ...sh("trap '' TERM; sleep 600")]).code).toBe(124);
    expect(observed(box, id)).toMatchObject({ cut_short: "timeout", exit_code: null });
  });
});

describe("the record", () => {
  testWith("time")("of a gigabyte of output is its last 16 KiB, and takes little memory", () => {
    const { box, id } = implementing();
    const via = ["sh", "-c", 'command time -f %M "$@" > /dev/null', "sh"];
    const { stderr } = box.ok(["check", ...sh("yes | head -c 1000000000; echo end")], {
      via,
      program: [BINARY],
    });

    expect(Number(stderr.trim().split("\n").at(-1))).toBeLessThan(150 * 1024);
    const { output_tail, output_bytes } = observed(box, id);
    expect([output_bytes, output_tail.length, output_tail.slice(-6)]).toEqual([
      1_000_000_004,
      16_384,
      "y\nend\n",
    ]);
  });

  test("holds no credential from the command or its output, which the user still sees", () => {
    const { box, id } = implementing();
    const password = ["hunter", "2000"].join("");
    const done = box.ok(["check", "--", "echo", "curl", "-u", `me:${password}`, TOKEN]);

    expect(done.stdout).toContain(TOKEN);
    expect(done.stderr).toContain("was replaced with [REDACTED]");
    expect(show(box, id).checks[0].argv).toEqual([
      "echo",
      "curl",
      "-u",
      "me:[REDACTED:curl-user]",
      "[REDACTED:github]",
    ]);
    for (const name of ["journal.jsonl", "log.jsonl"])
      expect(readFileSync(box.runPath(id, name), "utf8")).not.toMatch(new RegExp(`${password}|${TOKEN}`));
  });

  test("holds no part of a credential that the cut, or a colour code, splits", async () => {
    for (let kept = 8; kept < TOKEN.length; kept += 7) {
      const tail = new OutputTail();
      tail.add(
        Buffer.from(
          `${"x ".repeat(30_000)}${TOKEN.slice(0, 4)}\x1b[31m${TOKEN.slice(4)} ${"y".repeat(16_384 - kept)}`,
        ),
      );
      expect((await tail.redacted()).text).not.toContain(TOKEN.slice(-7));
    }
  });

  test("is the same however the output is split, and never starts within a character", async () => {
    const output = fc.tuple(fc.constantFrom("é", "日本", "😀x"), fc.nat(12_000));
    await fc.assert(
      fc.asyncProperty(output, fc.integer({ min: 500, max: 70_000 }), async ([unit, count], size) => {
        const whole = unit.repeat(count);
        const [bytes, tail] = [Buffer.from(whole), new OutputTail()];
        for (let at = 0; at < bytes.length; at += size) tail.add(bytes.subarray(at, at + size));
        const { text } = await tail.redacted();
        expect(whole.endsWith(text)).toBe(true);
        expect(Math.min(bytes.length, 16_384) - Buffer.byteLength(text)).toBeWithin(0, 4);
      }),
      { seed: 5, numRuns: 60 },
    );
  });

  test("keeps every word of a command but the credential", async () => {
    const words = fc.array(fc.constantFrom("", "a b", "-x", "日本", `--key ${TOKEN}`, TOKEN));
    await fc.assert(
      fc.asyncProperty(words, async (argv) => {
        expect((await redactArgv(argv)).argv).toEqual(
          argv.map((word) => word.replace(TOKEN, "[REDACTED:github]")),
        );
      }),
      { seed: 5 },
    );
  });
});
