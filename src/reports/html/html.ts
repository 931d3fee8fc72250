// Markup that is built only from templates, so that any other string stays text.

/** Safe to put in a page as it is. */
export class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

/** `false`, `null` and `undefined` stand for nothing. */
export type Content = Html | string | number | false | null | undefined | Content[];

const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

/** Markup, then controls other than tab and line feed, then the marks that reorder what is shown. */
const UNSAFE = /[&<>"']|[^\P{Cc}\t\n]|[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

const escapeCharacter = (character: string): string =>
  ENTITIES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

function render(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === null || content === undefined) return "";
  return String(content).replaceAll("\r\n", "\n").replace(UNSAFE, escapeCharacter);
}

/** Escapes each value for element content or a quoted attribute. None belongs in a URL, a style or a script. */
export const html = (parts: TemplateStringsArray, ...values: Content[]): Html =>
  new Html(parts.reduce((markup, part, index) => markup + render(values[index - 1]) + part));
