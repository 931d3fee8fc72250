// What the agents' tokens would cost: by day, and by whom and what. Each chart has its figures in a table.
import { barChart } from "chartist";
import { useEffect, useRef } from "preact/hooks";
import { costWords, thousands } from "../../../reports/words.ts";
import type { CostRow } from "../../answers/cost.ts";
import { useAnswer } from "../answers.ts";
import { FigureTable } from "../parts/document.tsx";
import { PERIODS, Picker } from "../parts/filters.tsx";
import { Answered, Title, Unreadable } from "../parts/page.tsx";
import { localTime } from "../parts/text.tsx";
import { linkTo, type Parameters } from "../route.ts";

const DAY_MS = 86_400_000;
const MAX_DAYS = 366;
const MAX_BARS = 12;
const LABEL_WIDTH = 80;

export function CostScreen({ parameters: { days } }: { parameters: Parameters }) {
  const answer = useAnswer("cost", { days, timezone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  return (
    <div class="stack">
      <div class="heading-row">
        <Title>Cost</Title>
        <div class="filters">
          <Picker
            label="Period"
            none="All time"
            value={days}
            options={PERIODS}
            onPick={(days) => location.assign(linkTo("cost", { days }))}
          />
        </div>
      </div>
      <Answered answer={answer} isMain>
        {({ total, byDay, breakdowns, notes, unavailable }) => (
          <div class="stack">
            <Unreadable journals={unavailable} />
            {byDay.length === 0 ? (
              <p class="faint">
                No usage is recorded {days ? "in this period" : "yet"}. It comes from{" "}
                <code>slipway record</code>, <code>slipway import</code> and{" "}
                <code>slipway run --track-usage</code>.
              </p>
            ) : (
              <>
                <section class="card panel">
                  <div class="totals">
                    <Figure
                      label={total.cost_complete ? "Estimated" : "Estimated, at least"}
                      text={costWords(total)}
                    />
                    {Object.entries(total.totals).map(
                      ([kind, count]) =>
                        kind in TOKENS &&
                        count !== null && (
                          <Figure key={kind} label={TOKENS[kind] as string} text={thousands(count)} />
                        ),
                    )}
                  </div>
                  <h2>By day</h2>
                  <DayChart rows={byDay} />
                  <Figures name="Day" rows={byDay.toReversed()} />
                </section>
                <div class="breakdowns">
                  {breakdowns.map(({ by, rows }) => (
                    <Breakdown key={by} by={by} rows={rows} />
                  ))}
                </div>
              </>
            )}
            <section class="card panel">
              <h2>What is not covered</h2>
              <ul class="notes">
                {notes.map((note) => (
                  <li key={note}>{note}</li>
                ))}
              </ul>
            </section>
          </div>
        )}
      </Answered>
    </div>
  );
}

const TOKENS: Record<string, string> = {
  input: "Input tokens",
  output: "Output tokens",
  cache_read: "Cache reads",
  cache_write: "Cache writes",
};

function Figure({ label, text }: { label: string; text: string }) {
  return (
    <p>
      <span class="faint">{label}</span> <b>{text}</b>
    </p>
  );
}

const nameOf = ({ key }: CostRow): string => key ?? "(not known)";

function Figures({ name, rows }: { name: string; rows: CostRow[] }) {
  const count = (tokens: number | undefined) => (tokens === undefined ? "-" : thousands(tokens));
  const cells = rows.map((row) => [
    nameOf(row),
    count(row.tokens?.input),
    count(row.tokens?.output),
    costWords(row),
  ]);
  return (
    <details>
      <summary>As a table</summary>
      <FigureTable headings={[name, "Input", "Output", "Cost"]} rows={cells} />
    </details>
  );
}

/** `rows` are in the order of time. A day without work keeps its place. */
function DayChart({ rows }: { rows: CostRow[] }) {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = ref.current;
    if (!element) return undefined;
    const costs = new Map(rows.map(({ key, cost_usd }) => [Date.parse(key ?? ""), cost_usd]));
    const [first = 0, last = 0] = [rows[0], rows.at(-1)].map((row) => Date.parse(row?.key ?? ""));
    const length = Math.min(Math.max((last - first) / DAY_MS + 1, 7), MAX_DAYS);
    const days = Array.from({ length }, (_, index) => last - (length - 1 - index) * DAY_MS);
    const isLabelled = (index: number) =>
      index % Math.ceil((length * LABEL_WIDTH) / element.clientWidth) === 0;
    element.style.setProperty("--days", String(length));
    const chart = barChart(
      element,
      {
        labels: days.map((day) => localTime(day, "date").replaceAll(" ", "\u00a0")),
        series: [days.map((day) => costs.get(day) ?? 0)],
      },
      {
        labels: "svg",
        low: 0,
        axisX: {
          showGrid: false,
          offset: 20,
          labelInterpolationFnc: (label, index) => (isLabelled(index) ? label : null),
        },
        axisY: {
          scaleMinSpace: 36,
          labelInterpolationFnc: (usd) => `$${Number(Number(usd).toPrecision(4))}`,
        },
      },
    );
    return () => chart.destroy();
  }, [rows]);
  return (
    <div ref={ref} class="day-chart" role="img" aria-label="Cost by day. The table below has its figures." />
  );
}

function Breakdown({ by, rows }: { by: string; rows: CostRow[] }) {
  const sorted = rows.toSorted((a, b) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0));
  const most = sorted[0]?.cost_usd || 1;
  return (
    <section class="card panel">
      <h2>By {by}</h2>
      <ul class="shares">
        {sorted.slice(0, MAX_BARS).map((row) => (
          <li key={row.key}>
            <span class="title" title={nameOf(row)}>
              {nameOf(row)}
            </span>
            <span class="share" style={{ width: `${((row.cost_usd ?? 0) / most) * 100}%` }} />
            <span>{costWords(row)}</span>
          </li>
        ))}
      </ul>
      {sorted.length > MAX_BARS && <p class="faint">The table has {sorted.length - MAX_BARS} more.</p>}
      <Figures name={by.replace(/^./, (letter) => letter.toUpperCase())} rows={sorted} />
    </section>
  );
}
