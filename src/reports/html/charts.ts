// Charts as rows of SVG measured in percent, beside labels that are ordinary text and so wrap and scale.
import { type Html, html } from "./html.ts";

export interface Bar {
  label: string;
  /** Null is unknown, and gets no bar. */
  value: number | null;
  /** The value in words. */
  text: string;
  /** A class of the style sheet: an Action's kind, or a tone. */
  colour?: string;
}

export interface Span {
  /** Fractions of the whole width. */
  from: number;
  to: number;
  colour: string;
  /** Shown on hovering. */
  title: string;
}

export interface Lane {
  label: string;
  spans: Span[];
  text: string;
}

const MIN_WIDTH = 0.004;

const percent = (fraction: number): string => `${(fraction * 100).toFixed(2)}%`;

function rectangle({ from, to, colour, title }: Span): Html {
  const width = Math.max(to - from, MIN_WIDTH);
  const x = percent(Math.min(from, 1 - width));
  return html`<rect class="${colour}" x="${x}" width="${percent(width)}" y="3" height="16" rx="3"><title>${title}</title></rect>`;
}

/** Spans on one shared axis, whose two ends `axis` names. */
export function laneChart(caption: string, lanes: Lane[], axis?: [start: string, end: string]): Html {
  const rows = lanes.map(
    ({ label, spans, text }) =>
      html`<span>${label}</span><svg role="img" aria-label="${label}: ${text}">${spans.map(rectangle)}</svg><span class="number">${text}</span>\n`,
  );
  const ends = axis && html`<span class="axis"><span>${axis[0]}</span><span>${axis[1]}</span></span>`;
  return html`<figure><figcaption>${caption}</figcaption><div class="chart">${rows}${ends}</div></figure>`;
}

export function barChart(caption: string, bars: Bar[]): Html {
  const largest = bars.reduce((most, { value }) => Math.max(most, value ?? 0), 0);
  const lane = ({ label, value, text, colour = "accent" }: Bar): Lane => ({
    label,
    text,
    spans: value ? [{ from: 0, to: value / largest, colour, title: `${label}: ${text}` }] : [],
  });
  return laneChart(caption, bars.map(lane));
}
