// The turns that `diff` and `undo` work on, and what those turns did to each file.
import { pathOf } from "../changes/findings.ts";
import type { Edit } from "../changes/replay.ts";
import type { Changes, Conversation, Turn } from "../conversation/conversation.ts";
import { coversPath } from "../conversation/path-filter.ts";
import { isUndone } from "../conversation/undos.ts";
import { openConversations, readConversation } from "../engine/conversations.ts";
import type { Repository } from "../engine/repository.ts";
import { type ByteString, toByteString, toText } from "../git/file-names.ts";
import { latestChangingTurns, unavailableJournals } from "./index/lookups.ts";
import { withIndex } from "./index/open.ts";
import { readSubject, type Subject } from "./subject.ts";

const PAGE = 200;

export interface TurnIn {
  conversation: Conversation;
  turn: Turn;
}

/** Where and when a change was made. */
export type ChangeSite = Pick<Changes, "worktree" | "head" | "branch" | "at">;

export interface TurnEdit extends Edit {
  path: ByteString;
  site: ChangeSite;
  isAmbiguous: boolean;
  isUndone: boolean;
  /** The file was there before the call, under a name that is not recorded. */
  isOlder: boolean;
  movedFrom: ByteString | undefined;
}

export interface ChangeFilter {
  /** As for `coversPath`. */
  paths: string[];
  includesAmbiguous: boolean;
}

/** Something that a diff does not show, or an undo does not touch. */
export interface Omission {
  /** `ambiguous`, or the reason of a gap. */
  reason: string;
  path: string | null;
}

/** Oldest first, and without `outside` changes. For an undo, they are what it planned. */
export function editsOf({ conversation, turn }: TurnIn): TurnEdit[] {
  const { undo, id: turnId } = turn;
  const batches = undo
    ? [{ ...undo, at: turn.startedAt, origin: "undo" }]
    : turn.changes.filter(({ origin }) => origin === "agent" || origin === "ambiguous");
  return batches.flatMap((site) =>
    site.files.map((file) => {
      const [path, isAmbiguous] = [pathOf(file), site.origin === "ambiguous"];
      return {
        path,
        before: file.before,
        after: file.after,
        site,
        isAmbiguous,
        isUndone: isUndone(conversation.undos, { turnId, path: toText(path), at: site.at, isAmbiguous }),
        isOlder: file.is_older === true,
        movedFrom: file.moved_from === undefined ? undefined : toByteString(file.moved_from),
      };
    }),
  );
}

/** By path, in Git's order. `ambiguous` are the edits that the filter leaves out for being so. */
export function editsByFile(edits: TurnEdit[], { paths, includesAmbiguous }: ChangeFilter) {
  const order = (a: string, b: string) => (a < b ? -1 : Number(a > b));
  const covered = edits
    .filter(({ path }) => paths.length === 0 || coversPath(paths, toText(path)))
    .sort((a, b) => order(a.path, b.path) || order(a.site.at, b.site.at))
    // Each candidate for an ambiguous change has a copy of it.
    .filter((edit, index, all) => !isCopy(edit, all[index - 1]));
  const isTaken = ({ isAmbiguous }: TurnEdit) => includesAmbiguous || !isAmbiguous;
  return {
    files: Map.groupBy(covered.filter(isTaken), ({ path }) => path),
    ambiguous: covered.filter((edit) => !isTaken(edit)),
  };
}

const isCopy = (edit: TurnEdit, other: TurnEdit | undefined): boolean =>
  edit.isAmbiguous &&
  other?.isAmbiguous === true &&
  other.path === edit.path &&
  other.site.at === edit.site.at;

/** The turns' gaps and `others`, each once. */
export function omissionsOf(turns: TurnIn[], { paths }: ChangeFilter, others: Omission[]): Omission[] {
  const gaps = turns
    .flatMap(({ turn }) => turn.gaps)
    .flatMap(({ reason, paths }) => (paths ?? [null]).map((path) => ({ reason, path })))
    .filter(({ path }) => path === null || coversPath(paths, path));
  const explained = new Set(gaps.map(({ path }) => path));
  const all = [
    ...others.filter(({ reason, path }) => reason !== "not_recorded" || !explained.has(path)),
    ...gaps,
  ];
  return [...new Map(all.map((each) => [`${each.reason}\n${each.path}`, each])).values()];
}

/** A turn, or all that the agent took in a conversation. */
export async function turnsOf(
  repository: Repository,
  subject: Exclude<Subject, { kind: "run" }>,
): Promise<TurnIn[]> {
  const { conversation, turn } = await readSubject(repository, subject);
  const turns = turn ? [turn] : conversation.turns.filter(({ undo }) => !undo);
  return turns.map((turn) => ({ conversation, turn }));
}

/** The turns that changed a file in this worktree, the latest change first. Refuses to pass a damaged journal. */
export async function* changingTurns(repository: Repository): AsyncGenerator<TurnIn> {
  const { worktree_root: root, git_common_dir: commonDir } = repository.workspace;
  const store = openConversations(repository.disk, commonDir);
  const read = new Map<string, { conversation: Conversation; turns: Map<string, Turn> }>();
  for (let offset = 0; ; offset += PAGE) {
    const [page, unavailable] = await withIndex(
      repository,
      (index) => [latestChangingTurns(index, root, PAGE, offset), unavailableJournals(index)] as const,
    );
    const damaged = unavailable.filter(({ kind }) => kind === "conversation").map(({ id }) => id);
    const requireNoneSince = async (time: number) => {
      for (const id of store.writtenSince(damaged, time)) await readConversation(store, id);
    };
    for (const { conversationId, turnId } of page) {
      if (!read.has(conversationId)) {
        const conversation = await readConversation(store, conversationId);
        read.set(conversationId, {
          conversation,
          turns: new Map(conversation.turns.map((turn) => [turn.id, turn])),
        });
      }
      const { conversation, turns } = read.get(conversationId) ?? {};
      const turn = turns?.get(turnId);
      if (!conversation || !turn) continue;
      await requireNoneSince(Date.parse(lastChangeAt(turn)));
      yield { conversation, turn };
    }
    if (page.length < PAGE) return requireNoneSince(0);
  }
}

export const lastChangeAt = ({ changes, gaps, startedAt }: Turn): string =>
  changes.findLast(({ origin }) => origin !== "outside")?.at ?? gaps.at(-1)?.at ?? startedAt;

/** The latest turn of this worktree that has not been undone, or an undo that was killed. */
export async function defaultTurn(
  repository: Repository,
  { paths, includesAmbiguous }: ChangeFilter,
): Promise<TurnIn | undefined> {
  for await (const found of changingTurns(repository)) {
    const { conversation, turn } = found;
    if (turn.undo) {
      if (turn.undo.isUnfinished && paths.length === 0) return found;
      continue;
    }
    const wasUndone = isUndone(conversation.undos, { turnId: turn.id, path: "", at: "", isAmbiguous: false });
    const edits = editsOf(found);
    // An undo has listed the ambiguous changes that it left, so they do not keep the next from going further back.
    const isPending = ({ isUndone, isAmbiguous }: TurnEdit) =>
      !isUndone && (!isAmbiguous || includesAmbiguous || !wasUndone);
    if (edits.length === 0 ? !wasUndone : edits.some(isPending)) return found;
  }
  return undefined;
}
