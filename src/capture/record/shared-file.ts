// slipway's entries among a user's own, in the JSON of an agent's settings. Nothing here reads or writes a file.
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { Refuse } from "../../config/load.ts";
import { appendItem, isHollow, removeItem, replaceNode, sourceOf } from "./json-edit.ts";

/**
 * The empty things that the user had before our entries went into them, as they were written: the whole `file`, or a
 * container by its path, such as `hooks.Stop`. They are put back when those go; anything else that is left empty was ours, and goes too.
 */
export type Placeholders = Record<string, string>;

const FILE = "file";
const NEW_FILE = "{}\n";
const isEmptyFile = (text: string): boolean => /^(\{\s*\})?$/.test(text.trim());

/** The edits that hooks and MCP servers share. All of ours lie under one top-level key. */
class SharedJson {
  /** Undefined for no file. */
  text: string | undefined;
  protected readonly refuse: Refuse;
  readonly #key: string;

  constructor(text: string | undefined, key: string, refuse: Refuse) {
    this.text = text;
    this.refuse = refuse;
    this.#key = key;
  }

  /** Makes sure of an object to add to. The result goes to each `append`. */
  protected beginAdding(): Placeholders {
    const placeholders: Placeholders = {};
    if (this.text !== undefined && isEmptyFile(this.text)) placeholders[FILE] = this.text;
    if (!this.text?.trim()) this.text = NEW_FILE;
    return placeholders;
  }

  protected append(placeholders: Placeholders, path: string[], value: unknown, key?: string): void {
    const [text, container] = [this.text as string, this.find(path) as Node];
    if (this.text !== NEW_FILE && isHollow(text, container))
      placeholders[path.join(".")] = sourceOf(text, container);
    this.text = appendItem(text, container, value, key);
  }

  protected tidy(path: string[], placeholders: Placeholders): void {
    const [text, node, placeholder] = [this.text as string, this.find(path), placeholders[path.join(".")]];
    if (!node || !isHollow(text, node)) return;
    this.text = placeholder ? replaceNode(text, node, placeholder) : removeItem(text, node.parent as Node);
  }

  protected finishRemoving(placeholders: Placeholders): void {
    if (isEmptyFile(this.text as string)) this.text = placeholders[FILE];
    else if (placeholders[""]) this.tidy([], placeholders);
  }

  protected find(path: string[]): Node | undefined {
    return this.text?.trim() ? findNodeAtLocation(parse(this.text, this.#key, this.refuse), path) : undefined;
  }
}

/** One named entry, as `TomlText` is for TOML. */
export class JsonText extends SharedJson {
  readonly #path: [parent: string, name: string];

  constructor(text: string | undefined, path: [parent: string, name: string], refuse: Refuse) {
    super(text, path[0], refuse);
    this.#path = path;
  }

  value(): unknown {
    const node = this.find(this.#path);
    return node && getNodeValue(node);
  }

  add(entry: Record<string, unknown>): Placeholders {
    const [placeholders, [parent, name]] = [this.beginAdding(), this.#path];
    if (this.find([parent])) this.append(placeholders, [parent], entry, name);
    else this.append(placeholders, [], { [name]: entry }, parent);
    return placeholders;
  }

  remove(placeholders: Placeholders): void {
    this.text = removeItem(this.text as string, this.find(this.#path)?.parent as Node);
    this.tidy([this.#path[0]], placeholders);
    this.finishRemoving(placeholders);
  }
}

export class SharedFileText extends SharedJson {
  readonly #command: string;

  constructor(text: string | undefined, command: string, refuse: Refuse) {
    super(text, "hooks", refuse);
    this.#command = command;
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
    const present = this.events();
    const placeholders = this.beginAdding();
    for (const [event, timeout] of Object.entries(timeouts)) {
      if (present.includes(event)) continue;
      const group = { hooks: [{ type: "command", command: this.#command, timeout }] };
      const groups = this.find(["hooks", event]);
      if (groups && groups.type !== "array") throw this.refuse(`is wrong: hooks.${event} must be a list`);
      if (groups) this.append(placeholders, ["hooks", event], group);
      else if (this.find(["hooks"])) this.append(placeholders, ["hooks"], [group], event);
      else this.append(placeholders, [], { [event]: [group] }, "hooks");
    }
    return placeholders;
  }

  remove(placeholders: Placeholders): void {
    if (this.events().length === 0) return;
    for (let [found] = this.#ourHooks(); found; [found] = this.#ourHooks()) {
      const { event, group, hook } = found;
      this.text = removeItem(this.text as string, hook.parent?.children?.length === 1 ? group : hook);
      for (const path of [["hooks", event], ["hooks"]]) this.tidy(path, placeholders);
    }
    this.finishRemoving(placeholders);
  }

  #ourHooks(): { event: string; group: Node; hook: Node }[] {
    const itemsOf = (node: Node | undefined) => (node?.type === "array" ? (node.children ?? []) : []);
    return (this.find(["hooks"])?.children ?? []).flatMap(({ children: [key, groups] = [] }) =>
      itemsOf(groups).flatMap((group) =>
        itemsOf(findNodeAtLocation(group, ["hooks"]))
          .filter((hook) => findNodeAtLocation(hook, ["command"])?.value === this.#command)
          .map((hook) => ({ event: key?.value, group, hook })),
      ),
    );
  }
}

function parse(text: string, ourKey: string, refuse: Refuse): Node {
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
  const ours = findNodeAtLocation(root, [ourKey]);
  if (ours && ours.type !== "object") throw refuse(`is wrong: ${ourKey} must be an object`);
  // The agent would read the last of two, and we would edit the first.
  const keysOf = (node: Node | undefined): string[] =>
    (node?.children ?? []).map(({ children }) => children?.[0]?.value);
  const seen = new Set<string>();
  for (const key of [
    ...keysOf(root).filter((each) => each === ourKey),
    ...keysOf(ours).map((each) => `${ourKey}.${each}`),
  ]) {
    if (seen.has(key)) throw refuse(`is wrong: ${key} is given twice`);
    seen.add(key);
  }
  return root;
}
