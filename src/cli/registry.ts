// Every command, loaded only when it is run or described.

import type { Command } from "./command.ts";

export type Loader = () => Promise<{ default: Command }>;

export interface Group {
  description: string;
  examples: string[];
  /** In the order of the help. */
  commands: Record<string, Loader | Group>;
  /** The same commands under headings, where there are too many for one list. */
  sections?: Record<string, Group["commands"]>;
  /** The command that takes the words which name none of `commands`. */
  otherwise?: Loader;
}

export const isGroup = (entry: Loader | Group): entry is Group => typeof entry !== "function";

export const PROTOCOL: Group = {
  description: "The JSON operations with which a program drives a Run",
  examples: ["protocol submit --run RUN --action ACTION --outcome-file outcome.json"],
  commands: {
    submit: () => import("./commands/protocol/submit.ts"),
    answer: () => import("./commands/protocol/answer.ts"),
    skip: () => import("./commands/protocol/skip.ts"),
    resume: () => import("./commands/protocol/resume.ts"),
    material: () => import("./commands/protocol/material.ts"),
  },
};

const SESSION: Group = {
  description: "Keep an interactive agent in tmux, working on a Run",
  examples: ["session start --agent claude", "session resume add-a-csv-export --work-dir ../export"],
  commands: {
    start: () => import("./commands/session/start.ts"),
    resume: () => import("./commands/session/resume.ts"),
    fork: () => import("./commands/session/fork.ts"),
    list: () => import("./commands/session/list.ts"),
    attach: () => import("./commands/session/attach.ts"),
    send: () => import("./commands/session/send.ts"),
    capture: () => import("./commands/session/capture.ts"),
    stop: () => import("./commands/session/stop.ts"),
  },
};

const USAGE: Group = {
  description: "Show and record the tokens that Runs used, and their estimated cost",
  examples: ["usage", "usage add-a-csv-export"],
  otherwise: () => import("./commands/usage/report.ts"),
  commands: {
    sync: () => import("./commands/usage/sync.ts"),
    record: () => import("./commands/usage/record.ts"),
  },
};

const SECTIONS: Record<string, Group["commands"]> = {
  "SET UP": {
    record: () => import("./commands/record.ts"),
    import: () => import("./commands/import.ts"),
    install: () => import("./commands/install.ts"),
    uninstall: () => import("./commands/uninstall.ts"),
    list: () => import("./commands/list.ts"),
    doctor: () => import("./commands/doctor.ts"),
    guide: () => import("./commands/guide.ts"),
    completions: () => import("./commands/completions.ts"),
  },
  "RECORD A RUN": {
    run: () => import("./commands/run.ts"),
    done: () => import("./commands/done.ts"),
    ask: () => import("./commands/ask.ts"),
    answer: () => import("./commands/answer.ts"),
    skip: () => import("./commands/skip.ts"),
    check: () => import("./commands/check.ts"),
    declare: () => import("./commands/declare.ts"),
    status: () => import("./commands/status.ts"),
    stop: () => import("./commands/stop.ts"),
    resume: () => import("./commands/resume.ts"),
    protocol: PROTOCOL,
  },
  "RUN THE AGENT": {
    drive: () => import("./commands/drive.ts"),
    session: SESSION,
  },
  REPORT: {
    ui: () => import("./commands/ui.ts"),
    history: () => import("./commands/history.ts"),
    search: () => import("./commands/search.ts"),
    show: () => import("./commands/show.ts"),
    diff: () => import("./commands/diff.ts"),
    verify: () => import("./commands/verify.ts"),
    why: () => import("./commands/why.ts"),
    blame: () => import("./commands/blame.ts"),
    usage: USAGE,
    stats: () => import("./commands/stats.ts"),
    log: () => import("./commands/log.ts"),
    mcp: () => import("./commands/mcp.ts"),
  },
  SHARE: {
    share: () => import("./commands/share.ts"),
    attest: () => import("./commands/attest.ts"),
    archive: () => import("./commands/archive.ts"),
    push: () => import("./commands/push.ts"),
    fetch: () => import("./commands/fetch.ts"),
  },
  "RECOVER AND TIDY": {
    undo: () => import("./commands/undo.ts"),
    checkpoint: () => import("./commands/checkpoint.ts"),
    relocate: () => import("./commands/relocate.ts"),
    fork: () => import("./commands/fork.ts"),
    repair: () => import("./commands/repair.ts"),
    redact: () => import("./commands/redact.ts"),
    migrate: () => import("./commands/migrate.ts"),
    prune: () => import("./commands/prune.ts"),
  },
};

export const SLIPWAY: Group = {
  description: "A crash-safe, resumable, auditable record of an AI coding agent's work on a Git repository",
  examples: ["install", 'run -- "Add a CSV export"', "status"],
  commands: Object.assign({}, ...Object.values(SECTIONS)),
  sections: SECTIONS,
};

/** Loads them all. `path` is the words that name one. */
export async function everyCommand(
  entry: Loader | Group = SLIPWAY,
  path: string[] = [],
): Promise<{ path: string[]; command: Command }[]> {
  if (!isGroup(entry)) return [{ path, command: (await entry()).default }];
  const below = Object.entries(entry.commands).map(([word, each]) => everyCommand(each, [...path, word]));
  return (
    await Promise.all([...(entry.otherwise ? [everyCommand(entry.otherwise, path)] : []), ...below])
  ).flat();
}
