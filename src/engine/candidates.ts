// The Runs that the selector chooses among. It opens as few journals as it can, and waits for no lock.
import { expectBulkWork } from "../platform/runtime.ts";
import { SlipwayError } from "../protocol/errors.ts";
import type { Run } from "../run/run.ts";
import { type EndedRun, tagOf } from "../store/ended-hint.ts";
import { localTo, peekRun } from "./load.ts";
import type { Repository } from "./repository.ts";

/** Fewer ended Runs than this cost less to open than a hint is worth. */
const WORTH_A_HINT = 8;
const MANY_RUNS = 50;

interface Rank {
  id: string;
  /** It is this worktree's. True of a damaged Run unless that can be ruled out. */
  local: boolean;
  updatedAt: number;
}

export type Candidate = Rank & {
  isEnded: boolean;
  /** Undefined if too little of the Run is left to tell. */
  hasSlug(slug: string): boolean | undefined;
} & ({ run: Run; problem?: undefined } | { run?: undefined; problem: SlipwayError });

/** This worktree's Run before another's, then the latest updated. */
export const byRank = (a: Rank, b: Rank): number =>
  Number(b.local) - Number(a.local) || b.updatedAt - a.updatedAt || (a.id < b.id ? -1 : 1);

const unsavedHints = new WeakMap<Repository["store"], () => void>();

/** Keeps what choosing a Run found out. It is for a command that has changed a Run, since readers never write. */
export function saveHint({ store }: Repository): void {
  unsavedHints.get(store)?.();
  unsavedHints.delete(store);
}

export class Candidates {
  readonly repository: Repository;
  /** Of every Run in the store. */
  readonly ids: string[];
  #sorted: Promise<{ opened: Candidate[]; ended: EndedRun[] }> | undefined;
  #all: Promise<Candidate[]> | undefined;

  constructor(repository: Repository) {
    this.repository = repository;
    this.ids = repository.store.ids();
  }

  async unfinished(): Promise<Candidate[]> {
    return (await this.#sort()).opened.filter(({ isEnded }) => !isEnded);
  }

  all(): Promise<Candidate[]> {
    this.#all ??= this.#sort().then(async ({ opened, ended }) => [
      ...opened,
      ...(await this.#open(ended.map(({ id }) => id))),
    ]);
    return this.#all;
  }

  /** The first `byRank` of those that have `slug`; without one, of this worktree's. */
  async first(slug?: string): Promise<Candidate | undefined> {
    const { opened, ended } = await this.#sort();
    const accepts = (each: Candidate) => (slug === undefined ? each.local : each.hasSlug(slug));
    let [first] = opened.filter(accepts).sort(byRank);
    const beatsFirst = (rank: Rank) => !first || byRank(rank, first) < 0;

    const [here, tag] = [tagOf(this.repository.workspace.id), slug && tagOf(slug.normalize())];
    const rivals = ended
      .filter((each) => (slug === undefined ? each.workspace === here : each.slug === tag))
      .map(({ id, workspace, updatedAt }) => ({ id, local: workspace === here, updatedAt }))
      .filter(beatsFirst)
      .sort(byRank);
    // A hint gives the best rank that a Run can have. Its journal gives the one that it has.
    for (const rival of rivals) {
      if (!beatsFirst(rival)) break;
      const [found] = await this.#open([rival.id]);
      if (found && accepts(found) && beatsFirst(found)) first = found;
    }
    return first;
  }

  /** Opens every Run that the hint does not vouch for. */
  #sort() {
    this.#sorted ??= (async () => {
      const unknown = new Set(this.ids);
      if (unknown.size <= WORTH_A_HINT) return { opened: await this.#open(this.ids), ended: [] };
      const ended = this.repository.endedHint.read().filter(({ id }) => unknown.delete(id));
      // Before the journals are read, so that a change in between spoils the entry.
      const stamps = new Map([...unknown].map((id) => [id, this.repository.endedHint.stampOf(id)]));
      const opened = await this.#open([...unknown]);
      const found = opened.flatMap(({ id, run, updatedAt }): EndedRun[] => {
        const stamp = stamps.get(id);
        if (run?.state !== "ended" || !stamp) return [];
        const [workspace, slug] = [tagOf(run.workspace.id), tagOf(run.slug.normalize())];
        return [{ id, size: stamp.size, ctimeMs: stamp.ctimeMs, updatedAt, workspace, slug }];
      });
      if (found.length >= WORTH_A_HINT)
        unsavedHints.set(this.repository.store, () => this.repository.endedHint.write([...ended, ...found]));
      return { opened, ended };
    })();
    return this.#sorted;
  }

  async #open(ids: string[]): Promise<Candidate[]> {
    if (ids.length > MANY_RUNS) expectBulkWork();
    const { repository } = this;
    const isLocal = localTo(repository);
    const open = async (id: string): Promise<Candidate[]> => {
      try {
        const run = await peekRun({ ...repository, lockWait: undefined }, id);
        const [updatedAt, isEnded] = [Date.parse(run.updatedAt), run.state === "ended"];
        const hasSlug = (slug: string) => run.slug.normalize() === slug.normalize();
        return [{ id, run, local: isLocal(run), updatedAt, isEnded, hasSlug }];
      } catch (error) {
        if (!(error instanceof SlipwayError)) throw error;
        // It was pruned after the store was listed.
        if (error.code === "run_not_found") return [];
        const { remainsOf } = await import("./damaged-runs.ts");
        return [{ id, problem: error, ...(await remainsOf(repository, id)) }];
      }
    };
    return (await Promise.all(ids.map(open))).flat();
  }
}
