// Runs side by side, and what they come to. The report is printed as JSON just as it is.
import { costOf, priceSources, roundUsd } from "../usage/cost.ts";
import type { PriceSource, Prices } from "../usage/prices.ts";
import type { Measures, Outcome } from "./measures.ts";

export interface StatsRow {
  id: string;
  slug: string;
  /** The UTC day of its creation. */
  date: string;
  state: string;
  duration_sec: number | null;
  active_sec: number | null;
  convergence: number | null;
  cost_usd: number | null;
  cost_complete: boolean;
  unpriced_models: string[];
  outcome: Outcome;
}

type Figure = "cost_usd_total" | "cost_usd_median" | "duration_sec_median" | "convergence_mean";

/** Each figure leaves out the Runs in which it is null, and is null if that is all of them. */
export interface Summary extends Record<Figure, number | null> {
  run_count: number;
  /** Whether every Run could be read, and its cost is complete. */
  cost_complete: boolean;
  /** How many Runs each figure is over. */
  denominators: Record<Figure, number>;
}

export interface Unavailable {
  id: string;
  code: string;
  detail: string;
}

export interface StatsReport {
  runs: StatsRow[];
  unavailable: Unavailable[];
  summary: Summary;
  price_sources: PriceSource[];
}

export function statsReport(measured: Measures[], unavailable: Unavailable[], prices: Prices): StatsReport {
  const runs = measured.map((each) => rowOf(each, prices));
  const entries = measured.flatMap(({ ledger }) => ledger.entries);
  return {
    runs,
    unavailable,
    summary: summarize(runs, unavailable),
    price_sources: priceSources(entries, prices),
  };
}

const seconds = (milliseconds: number | null) => (milliseconds === null ? null : milliseconds / 1000);

function rowOf(measures: Measures, prices: Prices): StatsRow {
  const { id, slug, state, convergence, outcome } = measures;
  const { cost_usd, cost_complete, unpriced_models } = costOf(measures.ledger, prices);
  return {
    id,
    slug,
    date: new Date(measures.createdAt).toISOString().slice(0, 10),
    state,
    duration_sec: seconds(measures.durationMs),
    active_sec: seconds(measures.activeMs),
    convergence,
    cost_usd,
    cost_complete,
    unpriced_models,
    outcome,
  };
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const mean = (values: number[]): number => sum(values) / values.length;

function median(values: number[]): number {
  const { length } = values;
  return mean(values.toSorted((a, b) => a - b).slice((length - 1) >> 1, (length >> 1) + 1));
}

const over = (values: number[], figure: (values: number[]) => number): number | null =>
  values.length === 0 ? null : figure(values);

/** Hides the noise of binary fractions, and keeps the half that a median can add. */
const tidy = (value: number): number => Number(value.toFixed(7));

function summarize(runs: StatsRow[], unavailable: Unavailable[]): Summary {
  const costs = runs.flatMap((row) => row.cost_usd ?? []);
  const durations = runs.flatMap((row) => row.duration_sec ?? []);
  const reviews = runs.flatMap((row) => row.convergence ?? []);
  return {
    run_count: runs.length,
    cost_usd_total: over(costs, (all) => roundUsd(sum(all))),
    cost_usd_median: over(costs, (all) => tidy(median(all))),
    duration_sec_median: over(durations, (all) => tidy(median(all))),
    convergence_mean: over(reviews, mean),
    cost_complete: runs.length > 0 && unavailable.length === 0 && runs.every((row) => row.cost_complete),
    denominators: {
      cost_usd_total: costs.length,
      cost_usd_median: costs.length,
      duration_sec_median: durations.length,
      convergence_mean: reviews.length,
    },
  };
}
