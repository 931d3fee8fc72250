// A program written against the first release. Every executable must answer it alike, so leave its calls as they are.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { byKind, kindOf, reply, Stage, THEN_IMPLEMENT } from "../drive/stage.ts";
import { GoRecorder } from "../repair/go-journal.ts";
import { sourceFlags } from "../support/envelopes.ts";
import { asking, outcomeFor, suggesting } from "../support/outcomes.ts";
import { actionArgs, submitArgs } from "../support/sandbox.ts";

/** A stage that keeps every call's exit code and JSON. */
export class Client extends Stage {
  calls = [];

  constructor(executable) {
    const driven = byKind({
      orient: [THEN_IMPLEMENT],
      implement: [{ run: "echo hello > greeting" }, reply()],
    });
    super((request) => (kindOf(request) ? driven(request) : { say: "As you wish." }), {
      program: [executable],
    });
  }

  /** Calls slipway with --json, and returns the last object that it printed. */
  async ask(args, options) {
    const dashes = args.includes("--") ? args.indexOf("--") : args.length;
    const argv = args[0] === "protocol" ? args : args.toSpliced(dashes, 0, "--json");
    const { code, stdout, stderr } = await this.call(argv, options);
    const objects = (text) =>
      text
        .split("\n")
        .filter((line) => line.startsWith("{"))
        .map((line) => JSON.parse(line));
    this.calls.push({ args, code, stdout: objects(stdout), stderr: objects(stderr) });
    return objects(stdout).at(-1);
  }

  /** `ask` for each line, whose words hold no spaces. */
  async askEach(...lines) {
    for (const line of lines) await this.ask(line.split(" "));
  }
}

export async function withGitAlone(client) {
  await client.askEach(
    "install --tool claude,codex",
    "list",
    "doctor",
    "guide",
    "guide protocol",
    "uninstall",
  );
  await client.askEach("completions bash", "status no-such-run", "run --budget none");
  await aWholeRun(client);
  await theProtocol(client);
  await recovery(client);
  await client.askEach("status", "usage", "usage --by day", "stats", "prune --ended --dry-run");
}

async function aWholeRun(client) {
  client.requireCheck("test -f export.csv");
  await client.askEach(
    "run --slug whole --track-usage -- Export",
    "ask Commas?",
    "answer Semicolons",
    "done -m Looked --observation Small --then implement --brief Write",
    "check --name test --allow-checks",
    "verify whole --checks",
  );
  client.write("export.csv", "a;b\n");
  await client.askEach(
    "declare --reads README.md --writes export.csv --role design",
    "check --name test",
    "usage record --agent aider --model gpt-5.5 --input 1200 --output 340",
    "usage sync whole",
    "stop",
    "resume",
    "done -m Again --then implement",
    "done -m Wrote --activity test:0:true --uncertainty Quotes",
  );
  await client.ask(["done", "-m", "Reviewed", "--finding", "export.csv:1: Too short"]);
  await client.askEach(
    "done -m Finished",
    ...["status", "show", "usage", "log", "attest", "verify"].map((command) => `${command} whole`),
    "verify whole --checks",
    "done whole -m Late",
    "archive whole --yes",
  );
  client.commit({});
  client.git("init", "--quiet", "--bare", "../remote.git");
  client.git("remote", "add", "origin", join(client.base, "remote.git"));
  client.git("push", "--quiet", "origin", "main");
  client.git("clone", "--quiet", "--branch", "main", "../remote.git", "../clone");
  await client.askEach("why HEAD", "why export.csv", "push whole --yes", "fetch --root ../clone");

  client.exec(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "../key"]);
  client.input("signers", `signer@example.invalid ${client.read("../key.pub")}`);
  await client.askEach(
    "attest whole --sign ../key --out ../signed.json",
    "verify --attestation ../signed.json --commit HEAD --allowed-signers ../signers",
  );
}

async function theProtocol(client) {
  let state = await client.ask(["run", "--slug", "pinned", ...sourceFlags(client), "--", "Export orders"]);
  const submit = (fields) =>
    client.ask(submitArgs(state), { input: JSON.stringify(outcomeFor(state, fields)) });
  await client.ask([...actionArgs("material", state), "--section", "outcome"]);
  state = await submit(asking());
  state = await client.ask([...actionArgs("answer", state), "--text", "Semicolons"]);
  await client.ask(actionArgs("skip", state));
  await submit();
  await client.askEach("stop pinned", `protocol resume ${state.run_id} --use-pinned-source`, "status pinned");
}

async function recovery(client) {
  const { run_id } = await client.ask(["run", "--slug", "moved", "--", "Log in as wombat-marmalade"]);
  client.write("draft.txt", "Unfinished\n");
  client.input("secret", "wombat-marmalade");
  await client.askEach(
    "skip moved",
    "checkpoint moved",
    "redact moved --secret-file ../secret",
    `stop ${run_id}`,
  );
  const journal = client.runPath(run_id, "journal.jsonl");
  writeFileSync(journal, readFileSync(journal, "utf8").replace("run_stopped", "run_stooped"));
  client.worktree("second");
  const go = new GoRecorder(client).submit(suggesting("implement")).install();
  await client.askEach(
    `verify ${run_id}`,
    `repair ${run_id} --yes`,
    `relocate ${run_id} --work-dir ../second --take-over --restore`,
    `migrate ${go.id}`,
    "fork whole --slug again",
  );
}

export async function withAnAgent(client) {
  client.requireCheck("grep -q hello greeting");
  await client.askEach(
    "drive --agent claude --allow-shell --allow-checks --no-review -- Greet",
    "run --slug talk -- Talk",
    "session start talk --agent claude",
    "session send talk Hello",
    "session capture talk",
    "session list",
    "session stop talk",
    "session resume talk",
    "session stop talk",
    "session fork talk",
  );
}
