// How slipway's hooks get into an agent's configuration, and what can keep them from firing.

export type HookSettings = (SharedFile | OwnFile) & {
  /** For an agent whose settings are not in the home that has its transcripts. */
  directory?(env: NodeJS.ProcessEnv): string;
  /** From that directory, or else from the agent's home. */
  file: string;
  /** Why hooks that are installed in `home` would not fire in `directory`. */
  obstacles?(home: string, directory: string): Promise<HookObstacle[]>;
};

/** A JSON file of the user's, whose `hooks` key has a list of groups for each event. */
export interface SharedFile {
  kind: "shared";
  /** Each event that is needed, and the `timeout` of its hook in the agent's own unit. */
  timeouts: Record<string, number>;
  /** The agent trusts a hook by its position, so removing ours makes it ask again about those that follow. */
  trustsByPosition?: true;
}

/** A plugin or a file of hooks that is slipway's alone. It must hold the words `slipway hook`. */
export interface OwnFile {
  kind: "own";
  content: string;
}

export interface HookObstacle {
  code: "hooks_untrusted" | "hooks_silenced" | "hooks_trust_unknown";
  /** Whole sentences, which end with what to do. */
  detail: string;
}

/**
 * This must never change, since codex would ask every user to trust it again. It stays harmless once slipway is
 * uninstalled, and hides exit code 2, which would block a tool.
 */
export const hookCommand = (agent: string): string => `slipway hook ${agent} 2>/dev/null || true`;
