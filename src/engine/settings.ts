// The settings that a new Run pins: the user's configuration, then the repository's, then the flags.
import { loadConfigFiles } from "../config/load.ts";
import type { PinnedCheck } from "../run/events/audit.ts";
import type { Settings } from "../run/settings.ts";
import { redactArgv } from "../secrets/redactor.ts";

export interface SettingFlags {
  /** Required as well as those that the configuration requires. */
  require: string[];
  trackUsage: boolean;
  checkpoint: boolean;
}

export async function chooseSettings(worktreeRoot: string, flags: SettingFlags): Promise<Settings> {
  const checks = new Map<string, PinnedCheck>();
  let required: string[] = [];
  let trackUsage = false;
  let checkpoint = false;
  for (const { config, refuse } of await loadConfigFiles(worktreeRoot)) {
    for (const [name, { command, timeout }] of config.checks ?? []) {
      // Redacted, it could not be run; kept, it would be in every Run's journal.
      if ((await redactArgv(command)).rules.length > 0) {
        const problem = `checks.${name} seems to hold a credential. Pass that in the environment instead`;
        throw refuse(`is wrong: ${problem}`);
      }
      checks.set(name.normalize(), { name: name.normalize(), argv: command, timeout_sec: timeout ?? null });
    }
    required = config.required_checks ?? required;
    trackUsage = config.track_usage ?? trackUsage;
    checkpoint = config.checkpoint ?? checkpoint;
  }
  return {
    checks: [...checks.values()],
    required_checks: [...new Set([...required, ...flags.require].map((name) => name.normalize()))],
    track_usage: trackUsage || flags.trackUsage,
    checkpoint: checkpoint || flags.checkpoint,
  };
}
