// slipway's hooks among a user's own, in the text of an agent's settings. Nothing here reads or writes a file.
import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Refuse } from "../../config/load.ts";
import { appendItem, isHollow, removeItem, replaceNode, sourceOf } from "./json-edit.ts";

/**
 * The empty things that the user had before hooks went into them, as they were written: the whole `file`, or a
 * container by its path, such as `hooks.Stop`. They are put back when the hooks go; anything else that is left empty was ours, and goes too.
 */
export type Placeholders = Record<string, string>;

const FILE = "file";
const NEW_FILE = "{}\n";
const isEmptyFile = (text: string): boolean => /^(\{\s*\})?$/.test(text.trim());

export class SharedFileText {
  /** Undefined for no file. */
  text: string | undefined;
  readonly #command: string;
  readonly #refuse: Refuse;

  constructor(text: string | undefined, command: string, refuse: Refuse) {
    this.text = text;
    this.#command = command;
    this.#refuse = refuse;
  }

  /** The events that have our hook. */
  events(): string[] {
    return [...new Set(this.#ourHooks().map(({ event }) => event))];
  }

  /** Whether a hook of the user's comes after one of ours. */
  isFollowed(): boolean {
    const isLast = (node: Node) => node.parent?.children?.at(-1) === node;
    return this.#ourHooks().some(({ group, hook }) => !isLast(group) || !isLast(hook));
  }

  /** Appends, since codex trusts the user's own hooks by their position. One that is there already is left as it is. */
  add(timeouts: Record<string, number>): Placeholders {
    const placeholders: Placeholders = {};
    const present = this.events();
    if (this.text !== undefined && isEmptyFile(this.text)) placeholders[FILE] = this.text;
    if (!this.text?.trim()) this.text = NEW_FILE;

    const append = (path: string[], value: unknown, key?: string) => {
      const [text, container] = [this.text as string, this.#find(path) as Node];
      if (this.text !== NEW_FILE && isHollow(text, container))
        placeholders[path.join(".")] = sourceOf(text, container);
      this.text = appendItem(text, container, value, key);
    };
    for (const [event, timeout] of Object.entries(timeouts)) {
      if (present.includes(event)) continue;
      const group = { hooks: [{ type: "command", command: this.#command, timeout }] };
      const groups = this.#find(["hooks", event]);
      if (groups && groups.type !== "array") throw this.#refuse(`is wrong: hooks.${event} must be a list`);
      if (groups) append(["hooks", event], group);
      else if (this.#find(["hooks"])) append(["hooks"], [group], event);
      else append([], { [event]: [group] }, "hooks");
    }
    return placeholders;
  }

  remove(placeholders: Placeholders): void {
    if (this.events().length === 0) return;
    for (let [found] = this.#ourHooks(); found; [found] = this.#ourHooks()) {
      const { event, group, hook } = found;
      this.text = removeItem(this.text as string, hook.parent?.children?.length === 1 ? group : hook);
      for (const path of [["hooks", event], ["hooks"]]) this.#tidy(path, placeholders[path.join(".")]);
    }
    if (isEmptyFile(this.text as string)) this.text = placeholders[FILE];
    else if (placeholders[""]) this.#tidy([], placeholders[""]);
  }

  #tidy(path: string[], placeholder: string | undefined): void {
    const [text, node] = [this.text as string, this.#find(path)];
    if (!node || !isHollow(text, node)) return;
    this.text = placeholder ? replaceNode(text, node, placeholder) : removeItem(text, node.parent as Node);
  }

  #ourHooks(): { event: string; group: Node; hook: Node }[] {
    const itemsOf = (node: Node | undefined) => (node?.type === "array" ? (node.children ?? []) : []);
    return (this.#find(["hooks"])?.children ?? []).flatMap(({ children: [key, groups] = [] }) =>
      itemsOf(groups).flatMap((group) =>
        itemsOf(findNodeAtLocation(group, ["hooks"]))
          .filter((hook) => findNodeAtLocation(hook, ["command"])?.value === this.#command)
          .map((hook) => ({ event: key?.value, group, hook })),
      ),
    );
  }

  #find(path: string[]): Node | undefined {
    return this.text?.trim() ? findNodeAtLocation(parse(this.text, this.#refuse), path) : undefined;
  }
}

function parse(text: string, refuse: Refuse): Node {
  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    // A space in place of a byte order mark keeps every offset.
    root = parseTree(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
  } catch (error) {
    throw error instanceof RangeError ? refuse("is nested too deeply") : error;
  }
  const [first] = errors;
  if (first) {
    const problem = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw refuse(`is not valid JSON: ${problem} on line ${text.slice(0, first.offset).split("\n").length}`);
  }
  if (root?.type !== "object") throw refuse("is wrong: the top level must be an object");
  const hooks = findNodeAtLocation(root, ["hooks"]);
  if (hooks && hooks.type !== "object") throw refuse("is wrong: hooks must be an object");
  // The agent would read the last of two, and we would edit the first.
  const keysOf = (node: Node | undefined): string[] =>
    (node?.children ?? []).map(({ children }) => children?.[0]?.value);
  const seen = new Set<string>();
  for (const key of [
    ...keysOf(root).filter((each) => each === "hooks"),
    ...keysOf(hooks).map((each) => `hooks.${each}`),
  ]) {
    if (seen.has(key)) throw refuse(`is wrong: ${key} is given twice`);
    seen.add(key);
  }
  return root;
}
