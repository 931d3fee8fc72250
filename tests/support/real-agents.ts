// The real claude and codex in a Sandbox: scratch homes, a dummy key, and a MockModel as their only server.
import { expect } from "bun:test";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const AGENTS = ["claude", "codex"];

const DUMMY_KEY = "not-a-key";

/**
 * Points both agents at `model`, for everything that `sandbox` runs from now on. Their homes are the
 * default ones under its HOME, which trust its repository. Returns them, as `{claude, codex}`.
 */
export function connectAgents(sandbox, model) {
  const temporary = join(sandbox.base, "tmp");
  mkdirSync(temporary, { recursive: true });
  Object.assign(sandbox.env, {
    TMPDIR: temporary,
    XDG_RUNTIME_DIR: temporary,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    MOCK_API_KEY: DUMMY_KEY,
  });
  // Without CLAUDE_CONFIG_DIR, claude keeps this file beside its home and not in it.
  writeFileSync(join(sandbox.home, ".claude.json"), claudeState([sandbox.root]));
  const home = (agent) => agentHome(agent, join(sandbox.home, `.${agent}`), model, [sandbox.root]);
  return { claude: home("claude"), codex: home("codex") };
}

/** Makes `directory` a home in which `agent` starts without a dialog in each of `trusted`. */
export function agentHome(agent, directory, model, trusted) {
  mkdirSync(directory, { recursive: true });
  if (agent === "claude") writeFileSync(join(directory, ".claude.json"), claudeState(trusted));
  else writeFileSync(join(directory, "config.toml"), codexConfig(model, trusted));
  return directory;
}

const claudeState = (trusted) =>
  JSON.stringify({
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [DUMMY_KEY], rejected: [] },
    projects: Object.fromEntries(trusted.map((path) => [path, { hasTrustDialogAccepted: true }])),
  });

const codexConfig = (model, trusted) => `
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
# Sandboxes lie under /tmp, where codex could otherwise write anything.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.mock]
name = "mock"
base_url = "${model.url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
${trusted.map((path) => `\n[projects.${JSON.stringify(path)}]\ntrust_level = "trusted"\n`).join("")}`;

/** What codex itself says of the hooks. */
export async function hooksInCodex(box) {
  const server = Bun.spawn(["codex", "app-server"], {
    cwd: box.root,
    env: box.env,
    stdin: "pipe",
    stderr: "ignore",
  });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  let rest = "";
  for await (const chunk of server.stdout) {
    const lines = (rest + Buffer.from(chunk)).split("\n");
    rest = lines.pop();
    for (const { id, result } of lines.map((line) => JSON.parse(line))) {
      if (id === 1) {
        send({ method: "initialized" });
        send({ id: 2, method: "hooks/list", params: { cwds: [box.root] } });
      }
      if (id !== 2) continue;
      server.stdin.end();
      await server.exited;
      return result.data[0];
    }
  }
}

/** As a person would in `/hooks`. */
export async function trustHooks(box, home) {
  const { hooks, warnings } = await hooksInCodex(box);
  expect(warnings).toEqual([]);
  for (const { key, currentHash } of hooks)
    appendFileSync(
      join(home, "config.toml"),
      `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`,
    );
}

/**
 * One headless call that may edit files and run commands, slipway's included. Options: `resume`, a
 * conversation's ID; `args`, more flags; `addDirs`, where else codex may write; `onSpawn`, which is given the
 * process; and those of `Sandbox.spawn`. The result also has `conversationId`.
 */
export async function runAgent(sandbox, agent, prompt, settings = {}) {
  const { resume, args = [], addDirs = [join(sandbox.root, ".git")], onSpawn, ...options } = settings;
  const argv =
    agent === "claude"
      ? [
          ...["-p", "--output-format=stream-json", "--verbose", "--permission-mode=acceptEdits"],
          ...["--allowedTools=Bash", ...args, ...(resume ? ["--resume", resume] : [])],
        ]
      : [
          ...[
            "exec",
            "--json",
            "--sandbox=workspace-write",
            ...addDirs.flatMap((path) => ["--add-dir", path]),
          ],
          ...[...args, ...(resume ? ["resume", resume] : []), "-"],
        ];
  const started = sandbox.spawn(argv, { ...options, program: [agent], input: prompt });
  onSpawn?.(started.child);
  const done = await started.done;
  return Object.assign(done, { conversationId: /"(?:session|thread)_id":"([^"]+)"/.exec(done.stdout)?.[1] });
}
