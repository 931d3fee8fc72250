// The Runs that the selector chooses among. It opens as few journals as it can, and waits for no lock.
import { expectBulkWork } from "../platform/runtime.ts";
import { SlipwayError } from "../protocol/errors.ts";
import type { Run } from "../run/run.ts";
import { type EndedRun, tagOf } from "../store/ended-hint.ts";
import { localTo, peekRun } from "./load.ts";
import type { Repository } from "./repository.ts";

/** With fewer ended Runs than this, opening their journals is cheaper than keeping the hint file that lists them. */
const MIN_RUNS_FOR_HINT = 8;
const MANY_RUNS = 50;

interface Rank {
  id: string;
  /** It is this worktree's. True of a damaged Run unless that can be ruled out. */
  local: boolean;
  updatedAt: number;
}

export type Candidate = Rank & {
  isEnded: boolean;
  /** Undefined if the Run is too damaged to tell. */
  hasSlug(slug: string): boolean | undefined;
} & ({ run: Run; problem?: undefined } | { run?: undefined; problem: SlipwayError });

/** This worktree's Run before another's, then the latest updated. */
export const byRank = (a: Rank, b: Rank): number =>
  Number(b.local) - Number(a.local) || b.updatedAt - a.updatedAt || (a.id < b.id ? -1 : 1);

const unsavedHints = new WeakMap<Repository["store"], () => void>();

/**
 * Writes the hint file of ended Runs that were found while choosing a Run. Call it only after changing a Run, since
 * commands that read never write.
 */
export function saveHint({ store }: Repository): void {
  unsavedHints.get(store)?.();
  unsavedHints.delete(store);
}

export class Candidates {
  readonly repository: Repository;
  /** Of every Run in the store. */
  readonly ids: string[];
  #loaded: Promise<{ opened: Candidate[]; ended: EndedRun[] }> | undefined;
  #all: Promise<Candidate[]> | undefined;

  constructor(repository: Repository) {
    this.repository = repository;
    this.ids = repository.store.ids();
  }

  async unfinished(): Promise<Candidate[]> {
    return (await this.#load()).opened.filter(({ isEnded }) => !isEnded);
  }

  all(): Promise<Candidate[]> {
    this.#all ??= this.#load().then(async ({ opened, ended }) => [
      ...opened,
      ...(await this.#open(ended.map(({ id }) => id))),
    ]);
    return this.#all;
  }

  /** The best-ranked Run with this `slug`. Without a slug, the best-ranked Run of this worktree. */
  async first(slug?: string): Promise<Candidate | undefined> {
    const { opened, ended } = await this.#load();
    const accepts = (each: Candidate) => (slug === undefined ? each.local : each.hasSlug(slug));
    let [first] = opened.filter(accepts).sort(byRank);
    const beatsFirst = (rank: Rank) => !first || byRank(rank, first) < 0;

    const [here, tag] = [tagOf(this.repository.workspace.id), slug && tagOf(slug.normalize())];
    const rivals = ended
      .filter((each) => (slug === undefined ? each.workspace === here : each.slug === tag))
      .map(({ id, workspace, updatedAt }) => ({ id, local: workspace === here, updatedAt }))
      .filter(beatsFirst)
      .sort(byRank);
    // The hint's one-byte tags can match by chance, so a rival's rank is only an upper bound until its journal is read.
    for (const rival of rivals) {
      if (!beatsFirst(rival)) break;
      const [found] = await this.#open([rival.id]);
      if (found && accepts(found) && beatsFirst(found)) first = found;
    }
    return first;
  }

  /** Opens every Run that the hint file does not list as ended, and returns those beside the hint's entries. */
  #load() {
    this.#loaded ??= (async () => {
      const unknown = new Set(this.ids);
      if (unknown.size <= MIN_RUNS_FOR_HINT) return { opened: await this.#open(this.ids), ended: [] };
      const ended = this.repository.endedHint.read().filter(({ id }) => unknown.delete(id));
      // Take the stamps before reading, so that a journal which changes in between invalidates its hint entry.
      const stamps = new Map([...unknown].map((id) => [id, this.repository.endedHint.stampOf(id)]));
      const opened = await this.#open([...unknown]);
      const found = opened.flatMap(({ id, run, updatedAt }): EndedRun[] => {
        const stamp = stamps.get(id);
        if (run?.state !== "ended" || !stamp) return [];
        const [workspace, slug] = [tagOf(run.workspace.id), tagOf(run.slug.normalize())];
        return [{ id, size: stamp.size, ctimeMs: stamp.ctimeMs, updatedAt, workspace, slug }];
      });
      if (found.length >= MIN_RUNS_FOR_HINT)
        unsavedHints.set(this.repository.store, () => this.repository.endedHint.write([...ended, ...found]));
      return { opened, ended };
    })();
    return this.#loaded;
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
        const { inspectDamagedRun } = await import("./damaged-runs.ts");
        return [{ id, problem: error, ...(await inspectDamagedRun(repository, id)) }];
      }
    };
    return (await Promise.all(ids.map(open))).flat();
  }
}
