// Whether codex will run our hooks, judged from its files. `codex app-server` would answer too, but it writes to
// codex's home and may use the network. tests/capture/record-agents.test.ts compares the two.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import * as v from "valibot";
import { realPath } from "../../platform/files.ts";
import { sha256Hex } from "../../platform/sha256.ts";
import { messageOf } from "../../platform/system-error.ts";
import { type HookObstacle, hookCommand } from "../hook-settings.ts";

const group = v.object({ matcher: v.nullish(v.string()), hooks: v.optional(v.array(v.looseObject({})), []) });

/** codex ignores the whole file if it has any other key. */
const hooksFile = v.strictObject({
  description: v.optional(v.unknown()),
  hooks: v.record(v.string(), v.array(group)),
});

const hookState = v.object({ enabled: v.optional(v.boolean()), trusted_hash: v.optional(v.string()) });

const configFile = v.object({
  features: v.optional(v.object({ hooks: v.optional(v.boolean()) })),
  hooks: v.optional(v.object({ state: v.optional(v.record(v.string(), hookState)) })),
});

export function codexHookObstacles(home: string): HookObstacle[] {
  const [hooksPath, configPath] = [join(home, "hooks.json"), join(home, "config.toml")];
  const silenced = (detail: string): HookObstacle[] => [{ code: "hooks_silenced", detail }];
  let events: v.InferOutput<typeof hooksFile>["hooks"];
  let config: v.InferOutput<typeof configFile>;
  try {
    events = v.parse(hooksFile, JSON.parse(readFileSync(hooksPath, "utf8"))).hooks;
  } catch {
    return silenced(
      `codex ignores ${hooksPath}. It takes plain JSON with no comment or byte order mark, and only the keys "hooks" and "description". Correct it.`,
    );
  }
  try {
    config = v.parse(
      configFile,
      parseToml(existsSync(configPath) ? readFileSync(configPath, "utf8").trim() : ""),
    );
  } catch (error) {
    // Only the first line: the rest quotes the file, which may hold a key.
    const detail = `${configPath} cannot be read (${messageOf(error).split("\n")[0]}). To see whether codex trusts the hooks, type /hooks in it.`;
    return [{ code: "hooks_trust_unknown", detail }];
  }
  if (config.features?.hooks === false)
    return silenced(
      `codex runs no hook while ${configPath} sets hooks = false under [features]. Remove that setting.`,
    );

  const source = join(realPath(home), "hooks.json");
  const ours = ourHooks(events).map(({ position, hash }) => ({
    hash,
    state: config.hooks?.state?.[`${source}:${position}`],
  }));
  if (ours.some(({ state }) => state?.enabled === false))
    return silenced("Some of slipway's hooks are turned off in codex. Type /hooks in it, and turn them on.");
  if (ours.every(({ hash, state }) => state?.trusted_hash === hash)) return [];
  const detail =
    'codex skips hooks until you trust them. Start codex, and when it says "Hooks need review", trust slipway\'s. Or type /hooks in it.';
  return [{ code: "hooks_untrusted", detail }];
}

/** codex remembers a hook by its position, and trusts the hash of its definition with the keys in order. */
function ourHooks(events: v.InferOutput<typeof hooksFile>["hooks"]): { position: string; hash: string }[] {
  return Object.entries(events).flatMap(([event, groups]) => {
    const event_name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    return groups.flatMap(({ matcher, hooks }, groupIndex) =>
      hooks.flatMap((hook, index) => {
        if (hook.command !== hookCommand("codex")) return [];
        const definition = {
          event_name,
          hooks: [{ async: false, timeout: 600, ...hook }],
          matcher: matcher ?? undefined,
        };
        const keys = [
          ...new Set([...Object.keys(definition), "async", "timeout", ...Object.keys(hook)]),
        ].sort();
        return {
          position: `${event_name}:${groupIndex}:${index}`,
          hash: `sha256:${sha256Hex(JSON.stringify(definition, keys))}`,
        };
      }),
    );
  });
}
