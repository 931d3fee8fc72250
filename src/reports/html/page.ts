// One self-contained page: no script, and nothing to fetch.
import { type Content, Html, html } from "./html.ts";
import STYLE from "./page.css" with { type: "text" };

/** Even if some text did escape, it could neither run nor reach the network. */
const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

export const page = (title: string, body: Content): string =>
  html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${new Html(STYLE)}</style>
</head>
<body><main>${body}</main></body>
</html>
`.markup;

export const section = (title: string, body: Content): Html =>
  html`<section id="${anchorOf(title)}"><h2>${title}</h2>${body}</section>\n`;

export const anchorOf = (title: string): string => title.toLowerCase().replace(/\W+/g, "-");

export interface Figure {
  label: string;
  value: string;
  note?: string;
  tone?: string;
}

/** A row of headline figures. */
export const figures = (all: Figure[]): Html =>
  html`<div class="figures">${all.map(
    ({ label, value, note, tone }) =>
      html`<div><span>${label}</span><strong class="${tone}">${value}</strong><small>${note}</small></div>`,
  )}</div>`;

/** The columns from `firstNumeric` on are set flush right. */
export function table(headings: string[], rows: Content[][], firstNumeric = headings.length): Html {
  const kind = (column: number) => (column >= firstNumeric ? "number" : "");
  const head = headings.map((heading, column) => html`<th class="${kind(column)}">${heading}</th>`);
  const body = rows.map(
    (row) => html`<tr>${row.map((cell, column) => html`<td class="${kind(column)}">${cell}</td>`)}</tr>\n`,
  );
  return html`<div class="scrolls"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}
