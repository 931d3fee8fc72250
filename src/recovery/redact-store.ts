// Removes a secret from one conversation or from the whole store, and says where it may remain.
import type { Conversation } from "../conversation/conversation.ts";
import { appendEvents, conversationJournal } from "../engine/append-conversation.ts";
import { openConversations, readConversation } from "../engine/conversations.ts";
import { Forgotten } from "../engine/forgotten.ts";
import type { Repository } from "../engine/repository.ts";
import type { Disk } from "../platform/disk.ts";
import { SlipwayError } from "../protocol/errors.ts";
import { plural } from "../protocol/text.ts";
import { purgeIndex } from "../query/index/open.ts";
import type { KnownSecret } from "../secrets/known-secret.ts";
import { Snapshots } from "../snapshots/snapshots.ts";
import { removeFromConversation } from "./conversation-redaction.ts";
import { failingAs } from "./errors.ts";
import {
  fileHolds,
  type JournalRemovals,
  joinFirst,
  journalsHolding,
  type OutOfReach,
  placesThatApply,
} from "./journal-redaction.ts";
import { type RunRemovals, removeFromRun } from "./redact.ts";
import { gapsForBans, pathsByDigest, searchSnapshots } from "./snapshot-redaction.ts";
import { visitWorkingFiles } from "./working-files.ts";

export interface StoreRedactionRequest {
  /** Undefined for every Run, conversation and snapshot. */
  conversationId: string | undefined;
  secret: KnownSecret;
  dryRun: boolean;
  /** The conversations whose transcripts hold the secret where `import` has not read yet. */
  unimported: string[];
}

type Named<Removals> = Removals & { id: string };

export interface StoreRedaction {
  /** Only those in which it was found. */
  runs: Named<RunRemovals>[];
  conversations: Named<JournalRemovals>[];
  /** `paths` is empty for one that only a worktree's last look refers to. */
  snapshots: { sha256: string; paths: string[] }[];
  /** Deleted whole. By their paths in the store. */
  workingFiles: string[];
  /** The journals that hold it, or may, and could not be changed. */
  failures: { id: string; code: string; detail: string }[];
  outOfReach: OutOfReach[];
}

const failed = failingAs(
  "redact_failed",
  (cause) => `The secret may remain in the store: ${cause}. Repeat the command to finish.`,
);

export const redactStore = (
  repository: Repository,
  request: StoreRedactionRequest,
): Promise<StoreRedaction> => new StoreRedactor(repository, request).redact().catch(failed);

const wasFound = ({ texts, files, sealedLines }: JournalRemovals): boolean =>
  texts.length + files.length + sealedLines.length > 0;

class StoreRedactor {
  readonly #disk: Disk;
  readonly #repository: Repository;
  readonly #request: StoreRedactionRequest;
  readonly #commonDir: string;
  readonly #conversations;
  readonly #failures: StoreRedaction["failures"] = [];
  /** Every journal that was searched. */
  readonly #searched: Named<JournalRemovals>[] = [];

  constructor(repository: Repository, request: StoreRedactionRequest) {
    this.#repository = repository;
    this.#disk = repository.disk;
    this.#request = request;
    this.#commonDir = repository.workspace.git_common_dir;
    this.#conversations = openConversations(this.#disk, this.#commonDir);
  }

  async redact(): Promise<StoreRedaction> {
    const { conversationId, dryRun, unimported } = this.#request;
    const isAll = conversationId === undefined;
    try {
      if (!dryRun) for (const id of unimported) await this.#markRedacted(id);
      // First, since the events in them are on their way to the journals.
      const workingFiles = isAll ? await this.#clearWorkingFiles() : [];
      const conversations = await this.#clearConversations(
        isAll ? this.#conversations.ids() : [conversationId],
      );
      const runs = isAll ? await this.#clearRuns() : [];
      const { snapshots, others } = await this.#clearSnapshots();
      return {
        runs: runs.filter((run) => wasFound(run) || run.materials.length > 0),
        conversations: conversations.filter(wasFound),
        snapshots,
        workingFiles,
        failures: this.#failures,
        outOfReach: await this.#outOfReach(runs, others),
      };
    } finally {
      if (!dryRun) await purgeIndex(this.#repository);
    }
  }

  #markRedacted(id: string): Promise<void> {
    return new Forgotten(this.#disk, this.#commonDir).mark("redacted", id, this.#repository.now());
  }

  async #clearWorkingFiles(): Promise<string[]> {
    const names: string[] = [];
    await visitWorkingFiles(this.#disk, this.#commonDir, (path, name) => {
      if (!fileHolds(this.#disk, path, this.#request.secret)) return;
      names.push(name);
      if (!this.#request.dryRun) this.#disk.remove(path);
    });
    return names;
  }

  async #clearConversations(ids: string[]): Promise<Named<JournalRemovals>[]> {
    const { secret, dryRun } = this.#request;
    const pass = (id: string, isDry: boolean) =>
      this.#conversations.hold(id, isDry ? "shared" : "exclusive", (held) =>
        removeFromConversation(held, secret, isDry, this.#repository.now()),
      );
    const holders = (id: string) => journalsHolding(this.#conversations, [id], secret);
    return this.#eachJournal(ids, holders, async (id) => {
      // Searching does not hold up a hook for as long, and the mark must be there before any text goes.
      const found = await pass(id, true);
      if (dryRun || (!wasFound(found) && (await holders(id)).length === 0)) return found;
      await this.#markRedacted(id);
      return pass(id, false);
    });
  }

  #clearRuns(): Promise<Named<RunRemovals>[]> {
    const { secret, dryRun } = this.#request;
    const { store } = this.#repository;
    return this.#eachJournal(
      store.ids(),
      (id) => journalsHolding(store, [id], secret),
      (id) =>
        store.hold(id, dryRun ? "shared" : "exclusive", (held) =>
          removeFromRun(held, secret, dryRun, this.#repository.now()),
        ),
    );
  }

  /** Over the whole store, one journal's failure does not stop the others. */
  async #eachJournal<Removals extends JournalRemovals>(
    ids: string[],
    holders: (id: string) => Promise<string[]>,
    clear: (id: string) => Promise<Removals>,
  ): Promise<Named<Removals>[]> {
    const cleared: Named<Removals>[] = [];
    for (const id of ids) {
      try {
        cleared.push({ ...(await clear(id)), id });
      } catch (error) {
        if (!(error instanceof SlipwayError) || this.#request.conversationId !== undefined) throw error;
        if (!error.code.endsWith("_not_found") && (await holders(id)).length > 0)
          this.#failures.push({ id, code: error.code, detail: error.message });
      }
    }
    this.#searched.push(...cleared);
    return cleared;
  }

  /** `others` counts those that hold it, and are not the named conversation's. */
  async #clearSnapshots(): Promise<Pick<StoreRedaction, "snapshots"> & { others: number }> {
    const { conversationId, secret, dryRun } = this.#request;
    const store = new Snapshots(this.#disk, this.#commonDir);
    const own =
      conversationId !== undefined &&
      pathsByDigest(await readConversation(this.#conversations, conversationId));
    const isChosen = (sha256: string) => !own || own.has(sha256);
    const { holding, unreadable } = searchSnapshots(store, secret);
    const chosen = new Map(holding.filter(isChosen).map((sha256) => [sha256, new Set<string>()]));
    if (!dryRun) {
      for (const sha256 of chosen.keys()) store.ban(sha256);
      for (const sha256 of unreadable.filter(isChosen)) store.remove(sha256);
      store.removeDrafts();
    }

    // Any conversation may share a snapshot.
    const banned = new Set(store.banned());
    for (const id of chosen.size + banned.size > 0 ? this.#conversations.ids() : []) {
      const conversation = await this.#readIfIntact(id);
      if (!conversation) continue;
      for (const [sha256, paths] of pathsByDigest(conversation))
        for (const path of paths) chosen.get(sha256)?.add(path);
      const gaps = dryRun ? [] : gapsForBans(conversation, (sha256) => banned.has(sha256));
      if (gaps.length > 0) await appendEvents(conversationJournal(this.#disk, this.#commonDir, id), gaps);
    }
    const snapshots = Array.from(chosen, ([sha256, paths]) => ({ sha256, paths: [...paths] }));
    return { snapshots, others: holding.length - chosen.size };
  }

  #readIfIntact(id: string): Promise<Conversation | undefined> {
    return readConversation(this.#conversations, id).catch((error) => {
      if (error instanceof SlipwayError) return undefined;
      throw error;
    });
  }

  /** What a redaction of one conversation leaves for `--all`. */
  async #restOfStore(conversationId: string, snapshots: number): Promise<string[]> {
    const { store } = this.#repository;
    const others = this.#conversations.ids().filter((id) => id !== conversationId);
    const counts = {
      Run: (await journalsHolding(store, store.ids(), this.#request.secret)).length,
      conversation: (await journalsHolding(this.#conversations, others, this.#request.secret)).length,
      snapshot: snapshots,
    };
    return Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : []));
  }

  async #outOfReach(runs: Named<RunRemovals>[], otherSnapshots: number): Promise<OutOfReach[]> {
    const { conversationId } = this.#request;
    const rest = conversationId === undefined ? [] : await this.#restOfStore(conversationId, otherSnapshots);
    const sealed = this.#searched.filter(({ sealedLines }) => sealedLines.length > 0).map(({ id }) => id);
    const originals = this.#searched.flatMap(({ id, originals }) => originals.map((name) => `${id}/${name}`));
    const checkpointed = runs.filter(({ run }) => run.checkpoints.length > 0).map(({ id }) => id);
    return placesThatApply([
      [
        "sealed_fields",
        sealed.length > 0,
        `It is in a path or name that is sealed for ever, and goes only if you prune ${joinFirst(sealed, ", ")}.`,
      ],
      ["rest_of_store", rest.length > 0, `It is also in ${rest.join(" and ")}: slipway redact --all`],
      [
        "checkpoints",
        checkpointed.length > 0,
        `Checkpoints hold file content, and were not searched. They are under refs/slipway/checkpoints/, for ${joinFirst(checkpointed, ", ")}.`,
      ],
      [
        "damaged_originals",
        originals.length > 0,
        `A damaged spelling of it cannot be recognised in ${joinFirst(originals, ", ")}, which you may delete.`,
      ],
      ["digests", true, "Digests of files stay, and can confirm a guess at what those held."],
      ["worktree", true, "Files and commits stay, and a file with it is stored again once it changes."],
      ["transcripts", true, "The agents' transcripts stay, and an agent that knows it can repeat it."],
      ["copies", true, "Evidence that was shared, archived or pushed stays."],
    ]);
  }
}
