// Private keys in armour, of any kind: also indented, quoted or behind a log's prefix, and with one end missing.
import type { Credential } from "./credential.ts";

const EDGE = /-{4,5} ?(BEGIN|END) ?[A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+/g;
const BASE64 = /[A-Za-z\d+/]{32,}={0,2}/g;
/** The last line of a key may be of any length. */
const LAST_LINE = /^(?:\r?\n|(?:\\r)?\\n)[ \t]*[A-Za-z\d+/]+={0,2}(?=[\r\n"\\]|$)/;

/** Between an edge and the key there may be headers, such as `DEK-Info`. */
const MAX_HEADERS = 300;
/** Between two lines of the key there may be quotes, a line number or a time. */
const MAX_GAP = 100;

interface Body {
  start: number;
  end: number;
}

export function* privateKeys(text: string): Generator<Credential> {
  const edges = [...text.matchAll(EDGE)];
  const endOf = (edge: RegExpExecArray | undefined) => (edge ? edge.index + edge[0].length : 0);
  // Each stretch between two edges, and those before the first and after the last.
  for (let index = 0; index <= edges.length; index++) {
    const [before, after] = [edges[index - 1], edges[index]];
    const [opens, closes] = [before && before[1] !== "END", after?.[1] === "END"];
    if (!opens && !closes) continue;
    const [from, to] = [endOf(before), after?.index ?? text.length];
    const bodies = bodiesIn(text, from, to);
    const [first, last] = [bodies[0], bodies.at(-1)];
    const start = opens && first && first.start - from <= MAX_HEADERS ? before?.index : undefined;
    const end = closes && last && to - last.end <= 2 * MAX_GAP ? endOf(after) : undefined;
    const rule = "privatekey";
    if (first && start !== undefined) {
      const rest = LAST_LINE.exec(text.slice(first.end, first.end + MAX_GAP))?.[0] ?? "";
      yield { rule, start, end: end ?? first.end + rest.length };
    } else if (last && end !== undefined) {
      yield { rule, start: last.start, end };
    }
  }
}

/** The blocks of Base64. Code that only mentions the armour has none, though it has long names and hashes. */
function bodiesIn(text: string, from: number, to: number): Body[] {
  const bodies: Body[] = [];
  for (const { 0: line, index } of text.slice(from, to).matchAll(BASE64)) {
    const [start, end] = [from + index, from + index + line.length];
    const last = bodies.at(-1);
    if (last && start - last.end <= MAX_GAP) last.end = end;
    else if (/[A-Z]/.test(line) && /[a-z]/.test(line) && /\d/.test(line)) bodies.push({ start, end });
  }
  return bodies;
}
