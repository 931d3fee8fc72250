// What a hook records of checks: which are configured, and the tree and exit code of those that the agent runs.
import { resolve } from "node:path";
import type { ConversationEvent } from "../../conversation/events.ts";
import { isDirectory, realPath } from "../../platform/files.ts";
import { messageOf } from "../../platform/system-error.ts";
import { SlipwayError } from "../../protocol/errors.ts";
import type { Tree } from "../../run/events/audit.ts";
import type { Visit } from "../hook/visit.ts";

/** The pinned checks are kept in the projection, which every hook reads. */
const MAX_PINNED = 8 * 1024;
/** Of the time that is left, a tree may take this share. The rest is for the look at the worktree. */
const TREE_SHARE = 0.4;

/** The events that go with `events`, which are the hook's own with their commands as the agent gave them. */
export async function checkEvents(
  visit: Visit,
  events: readonly ConversationEvent[],
): Promise<ConversationEvent[]> {
  const { progress, moment, event: told } = visit;
  const added = progress.hasBegun && !progress.awaitsChecks ? [] : await pinChecks(visit);
  // Even none, or the agent could choose its own later.
  if (progress.awaitsChecks && !added.some(({ type }) => type === "checks_pinned"))
    added.push({ type: "checks_pinned", checks: [], required_checks: [] });
  const pinned = added.find((event) => event.type === "checks_pinned")?.checks ?? progress.checks.pinned;
  for (const event of pinned.length > 0 ? events : []) {
    // A call whose start was not heard is recorded at its end, when its first tree is no longer there to see.
    if (
      event.type === "call_began" &&
      told.type === "call_began" &&
      event.kind === "shell" &&
      event.command
    ) {
      const line = (await import("./command-line.ts")).checksIn(event.command, pinned);
      const directory = resolve(told.directory ?? ".", ...(line?.directories ?? []));
      if (!line || !isDirectory(directory) || realPath(directory) !== visit.location.root) continue;
      const tree = await treeOrGap(visit, added);
      added.push({ type: "check_began", ...moment, call_id: event.call_id, names: line.names, tree });
    }
    if (event.type === "call_ended" && event.exit_code !== null) {
      const { call_id, duration_ms } = event;
      const began = progress.checks.running.find(({ callId }) => callId === call_id);
      if (!began) continue;
      const commands = new Set(
        pinned.filter(({ name }) => began.names.includes(name)).map(({ argv }) => argv.join("\0")),
      );
      const exit_code = event.exit_code === 0 || commands.size === 1 ? event.exit_code : null;
      const seen = {
        call_id,
        exit_code,
        duration_ms,
        tree_before: began.tree,
        tree_after: await treeOrGap(visit, added),
      };
      for (const name of began.names) added.push({ type: "check_witnessed", ...moment, name, ...seen });
    }
  }
  return added;
}

const gap = ({ moment }: Visit, reason: string, detail: string): ConversationEvent => ({
  type: "gap_noted",
  ...moment,
  id: crypto.randomUUID(),
  reason,
  detail,
});

/** Where there is no tree, it adds a gap to `events`. */
export async function treeOrGap(visit: Visit, events: ConversationEvent[]): Promise<Tree | null> {
  const { hardenedTree } = await import("../../changes/hardened-tree.ts");
  try {
    return await hardenedTree(
      visit.location,
      Date.now() + Math.ceil((visit.deadline - Date.now()) * TREE_SHARE),
    );
  } catch (error) {
    events.push(gap(visit, "tree_unknown", messageOf(error)));
    return null;
  }
}

async function pinChecks(visit: Visit): Promise<ConversationEvent[]> {
  const { chooseSettings } = await import("../../engine/start-options.ts");
  try {
    const settings = await chooseSettings(visit.location.root, {
      require: [],
      trackUsage: false,
      checkpoint: false,
    });
    const checks = settings.checks.map(({ name, argv }) => ({ name, argv }));
    if (JSON.stringify(checks).length > MAX_PINNED)
      return [
        gap(visit, "checks_not_pinned", `The checks are longer than ${MAX_PINNED} characters together.`),
      ];
    const { required_checks } = settings;
    return checks.length + required_checks.length > 0
      ? [{ type: "checks_pinned", checks, required_checks }]
      : [];
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    // Not its message, which may quote a file that a symlink leads to.
    return [gap(visit, "checks_not_pinned", "The configuration is invalid; slipway doctor says why.")];
  }
}
