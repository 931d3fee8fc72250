// `stats --html`.
import { SHORT_ID } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import type { StatsReport, StatsRow } from "../stats/report.ts";
import {
  FIGURE_HEADINGS,
  figureCells,
  outcomeWords,
  secondsWords,
  statsNotes,
  summaryFigures,
} from "../stats/words.ts";
import { costWords } from "../words.ts";
import { barChart } from "./charts.ts";
import { type Content, figures, html, htmlTable, page, section } from "./html.ts";

const MAX_BARS = 12;

export function statsPage(report: StatsReport): string {
  const { runs, unavailable } = report;
  const period = [...new Set([runs[0]?.date, runs.at(-1)?.date])].join(" to ");
  const problems = unavailable.map(({ detail }) => html`<li>${detail}</li>`);
  return page("Statistics", [
    html`<small>${plural(runs.length, "Run")}${period && `, ${period}`}</small><h1>Statistics</h1>`,
    figures(summaryFigures(report)),
    ranking("Cost", runs, "cost_usd", costWords),
    ranking("Duration", runs, "duration_sec", (row) => secondsWords(row.duration_sec)),
    runs.length > 0 && section("Runs", runTable(runs)),
    problems.length > 0 && section("Unavailable", html`<ul class="bad">${problems}</ul>`),
    html`<footer>${statsNotes(report).join(" ")}</footer>`,
  ]);
}

function ranking(
  title: string,
  runs: StatsRow[],
  key: "cost_usd" | "duration_sec",
  words: (row: StatsRow) => string,
): Content {
  const known = runs.filter((row) => row[key] !== null);
  const bars = known
    .map((row) => ({ label: row.slug, value: row[key] as number, text: words(row) }))
    .sort((a, b) => b.value - a.value)
    .slice(0, MAX_BARS);
  const share = bars.length < known.length ? `The highest ${bars.length} of the` : "The";
  const caption = `${share} ${plural(known.length, "Run")} whose ${title.toLowerCase()} is known.`;
  return bars.length > 0 && section(title, barChart(caption, bars));
}

function runTable(runs: StatsRow[]): Content {
  const headings = ["Run", "Date", "State", "Outcome"];
  const rows = runs.map((row) => [
    html`${row.slug} <code class="faint" title="${row.id}">${row.id.slice(0, SHORT_ID)}</code>`,
    html`<span class="number">${row.date}</span>`,
    row.state,
    outcomeWords(row.outcome),
    ...figureCells(row),
  ]);
  return htmlTable([...headings, ...FIGURE_HEADINGS], rows, headings.length);
}
