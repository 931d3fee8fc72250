// What `prune` and `redact` removed is still in the agents' transcripts, so they leave a marker file that stops
// `import` from bringing it back. A marker holds only a time. It is outside the journal, so that it survives a deletion
// or a repair.
import { dirname, join } from "node:path";
import type { ConversationEvent } from "../conversation/events.ts";
import { type Disk, readSmallFile, replaceFile, whenLocked } from "../platform/disk.ts";
import { during, writeFailure } from "../store/failures.ts";
import { storePaths } from "../store/kind.ts";

/** Folders of the store, with a file for each conversation. */
export const MARK_FOLDERS = ["pruned", "redacted"] as const;
type MarkKind = (typeof MARK_FOLDERS)[number];

const MAX_MARK = 64;

/** Every `id` must be a valid conversation ID. */
export class Forgotten {
  readonly #disk: Disk;
  readonly #store: string;

  constructor(disk: Disk, commonDir: string) {
    this.#disk = disk;
    this.#store = storePaths(commonDir).store;
  }

  /** Durable when it returns. Call it before anything is taken out. */
  async mark(kind: MarkKind, id: string, at: string): Promise<void> {
    const [disk, folder] = [this.#disk, join(this.#store, kind)];
    const failed = writeFailure(this.#store);
    during("create", failed, () => {
      for (const directory of [this.#store, folder]) disk.ensureDirectory(directory);
    });
    using _ = await whenLocked(disk, folder, "exclusive", (lock) => lock, Number.POSITIVE_INFINITY);
    during("create", failed, () => {
      replaceFile(disk, join(folder, id), Buffer.from(`${at}\n`));
      for (const directory of [folder, dirname(folder)]) disk.syncDirectory(directory);
    });
  }

  isPruned(id: string): boolean {
    return this.#disk.kind(join(this.#store, "pruned", id)) !== "missing";
  }

  prunedIds(): string[] {
    const folder = join(this.#store, "pruned");
    return this.#disk.kind(folder) === "directory" ? this.#disk.list(folder) : [];
  }

  /** Nothing says what the secret was, so every text from before the conversation's latest redaction is left out. */
  withoutOlderTexts(id: string, events: ConversationEvent[]): ConversationEvent[] {
    const path = join(this.#store, "redacted", id);
    if (this.#disk.kind(path) === "missing") return events;
    const redactedAt = Date.parse(String(readSmallFile(this.#disk, path, MAX_MARK)).trim());
    return events.map((event, index) => {
      // A `place_observed` event has no time, so it takes that of the prompt which follows it.
      const timed = event.type === "place_observed" ? events[index + 1] : event;
      const at = timed && "at" in timed && timed.at;
      // A mark that cannot be read gives NaN, and no time is later than that.
      return !at || Date.parse(at) > redactedAt ? event : withoutText(event);
    });
  }
}

function withoutText(event: ConversationEvent): ConversationEvent {
  switch (event.type) {
    case "place_observed":
      return { ...event, branch: null, person: null };
    case "prompt_submitted":
      return { ...event, text: null };
    case "turn_ended":
      return { ...event, reply: null };
    case "call_began":
      return { ...event, command: undefined };
    case "call_ended":
      return { ...event, output_tail: undefined };
    default:
      return event;
  }
}
