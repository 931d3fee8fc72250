// Adds an item to a JSON text, or takes one out, and leaves every other byte alone. jsonc-parser's own `modify`
// reformats the lines around an edit, so that adding and then removing would not give the same text.
import { applyEdits, createScanner, type Node } from "jsonc-parser";

const COMMENTS = /\/\*[\s\S]*?\*\/|\/\/.*/g;

const endOf = ({ offset, length }: Node): number => offset + length;
const inside = (text: string, container: Node): string =>
  text.slice(container.offset + 1, endOf(container) - 1);

/** Whether an object or an array holds nothing, not even a comment. */
export const isHollow = (text: string, container: Node): boolean => inside(text, container).trim() === "";

export const sourceOf = (text: string, node: Node): string => text.slice(node.offset, endOf(node));

export const replaceNode = (text: string, { offset, length }: Node, content: string): string =>
  applyEdits(text, [{ offset, length, content }]);

/** Makes `value` the last item of an array, or with `key` of an object, laid out like the rest of the text. */
export function appendItem(text: string, container: Node, value: unknown, key?: string): string {
  const last = container.children?.at(-1);
  const isEmpty = isHollow(text, container);
  const model = isEmpty ? text.trim() : inside(text, container);
  const isOneLine = !model.includes("\n") && !(isEmpty && !container.parent);
  const step = isOneLine ? "" : (/^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ");
  const newLine = isOneLine ? "" : (text.includes("\r\n") ? "\r\n" : "\n") + marginAt(text, container.offset);
  const json = `${key === undefined ? "" : `${JSON.stringify(key)}: `}${JSON.stringify(value, null, step)}`;
  const item = `\n${json}`.replaceAll("\n", newLine + step);

  const start = container.offset + 1;
  if (isEmpty)
    return applyEdits(text, [{ offset: start, length: container.length - 2, content: item + newLine }]);
  // After any comment, which is about the item before it.
  const end = start + inside(text, container).trimEnd().length;
  const insert = (at: number, content: string, into = text) => into.slice(0, at) + content + into.slice(at);
  if (!last) return insert(end, item);
  return commaAfter(text, last) === undefined
    ? insert(endOf(last), ",", insert(end, item))
    : insert(end, `${item},`);
}

/** Undoes `appendItem`, for an item or a property anywhere in its container. */
export function removeItem(text: string, item: Node): string {
  const siblings = item.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(item) - 1];
  const comma = commaAfter(text, item) ?? (previous && commaAfter(text, previous));
  const gapStart = previous ? endOf(previous) : (item.parent?.offset ?? 0);
  const gap = text.slice(gapStart, item.offset).trimEnd();
  // The white space before it goes too, unless that is all that ends a comment.
  const endsComment =
    gap.replace(COMMENTS, (comment) => (comment.startsWith("//") ? "#" : "")).endsWith("#") &&
    !/^,?[ \t]*\r?\n/.test(text.slice(endOf(item)));
  const offset = endsComment ? item.offset : gapStart + gap.length;
  return applyEdits(text, [
    { offset, length: endOf(item) - offset, content: "" },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: "" }]),
  ]);
}

/** The white space that begins the line of `offset`. */
const marginAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
