// What it means for a text to have a search's words, and the excerpt that shows them.

export type SearchField =
  | "prompt"
  | "reply"
  | "command"
  | "path"
  | "goal"
  | "decision"
  | "finding"
  | "summary";
export type FieldText = [field: SearchField, text: string];

/** `request` is what a person asked for: a prompt, or a Run's goal. */
export type SearchScope = "request" | "all";

/** From `start` up to `end`, in UTF-16 code units. */
export type Span = [start: number, end: number];

export interface Excerpt {
  field: SearchField;
  /** One line. An ellipsis stands where it was cut. */
  excerpt: string;
  /** Where the words are in it, in order. */
  marks: Span[];
}

const BEFORE_FIRST_MARK = 30;
const EXCERPT_LENGTH = 200;

/** Case, width and composition make no difference. SQLite would take a NUL for the end of the text. */
const comparable = (text: string): string =>
  text.toWellFormed().normalize("NFKC").toLowerCase().replaceAll("ς", "σ").replaceAll("\0", " ");

export const searchWords = (query: string): string[] => [...new Set(comparable(query).match(/\S+/g))];

const inScope = (texts: FieldText[], scope: SearchScope): FieldText[] =>
  scope === "all" ? texts : texts.filter(([field]) => field === "prompt" || field === "goal");

export const searchedText = (texts: FieldText[], scope: SearchScope): string =>
  comparable(
    inScope(texts, scope)
      .map(([, text]) => text)
      .join("\n"),
  );

export function hasWords(texts: FieldText[], scope: SearchScope, words: string[]): boolean {
  const text = searchedText(texts, scope);
  return words.every((word) => text.includes(word));
}

/** From the first of `texts` that has the most of `words`. There must be one. */
export function excerptOf(texts: FieldText[], words: string[]): Excerpt {
  const counts = texts
    .map(([, text]) => comparable(text))
    .map((text) => words.filter((word) => text.includes(word)).length);
  const most = counts.reduce((a, b) => Math.max(a, b));
  const [field, whole] = texts[counts.indexOf(most)] as FieldText;
  const text = whole.replace(/\s+/g, " ").trim();
  const first = marksIn(text, words)[0]?.[0] ?? 0;

  const earliest = Math.max(first - BEFORE_FIRST_MARK, 0);
  const start = earliest === 0 ? 0 : earliest + text.slice(earliest, first).indexOf(" ") + 1;
  const end = start + EXCERPT_LENGTH;
  // A cut may fall inside a surrogate pair.
  const kept = text.slice(start, end).replace(/^\p{Cs}|\p{Cs}$/gu, "");
  const excerpt = `${start > 0 ? "…" : ""}${kept}${end < text.length ? "…" : ""}`;
  return { field, excerpt, marks: marksIn(excerpt, words) };
}

/** A character with those that normalising may join to it: marks, half-width voicing signs and Hangul's jamo. */
const CLUSTER = /.[\p{M}\uff9e\uff9f\u1160-\u11ff]*/gsu;

function marksIn(text: string, words: string[]): Span[] {
  const compared = comparable(text);
  const original = originalSpans(text, compared);
  const found: Span[] = [];
  for (const word of words)
    for (let at = compared.indexOf(word); at >= 0; at = compared.indexOf(word, at + word.length))
      found.push([original(at)[0], original(at + word.length - 1)[1]]);

  const marks: Span[] = [];
  for (const span of found.sort((a, b) => a[0] - b[0])) {
    const last = marks.at(-1);
    if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
    else marks.push(span);
  }
  return marks;
}

/** Gives the part of `text` from which a code unit of `compared` came. */
function originalSpans(text: string, compared: string): (at: number) => Span {
  if (compared.length === text.length && compared === text.toLowerCase()) return (at) => [at, at + 1];
  const spans = [...text.matchAll(CLUSTER)].flatMap(({ 0: cluster, index }) =>
    Array<Span>(comparable(cluster).length).fill([index, index + cluster.length]),
  );
  return (at) => spans[at] ?? [text.length, text.length];
}
