// Adds a table to a TOML text, or takes it out, and leaves every other byte alone. The text is edited by lines, and
// then parsed again to prove that nothing else has changed.
import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import type { Refuse } from "../../config/load.ts";
import { messageOf } from "../../platform/system-error.ts";
import type { Placeholders } from "./shared-file.ts";

type Tables = Record<string, Record<string, unknown> | undefined>;

export class TomlText {
  /** Undefined for no file. */
  text: string | undefined;
  readonly #path: [parent: string, name: string];
  readonly #refuse: Refuse;

  constructor(text: string | undefined, path: [parent: string, name: string], refuse: Refuse) {
    this.text = text;
    this.#path = path;
    this.#refuse = refuse;
  }

  value(): unknown {
    try {
      return this.#split(this.text).table;
    } catch (error) {
      // Only the first line: the rest quotes the file, which may hold a key.
      throw this.#refuse(`cannot be read: ${messageOf(error).split("\n")[0]}`);
    }
  }

  /** One line end goes before it whatever the text ends with, so that `remove` need not know how that was. */
  add(entry: Record<string, unknown>): Placeholders {
    const table = `[${this.#path.join(".")}]\n${stringify(entry).trimEnd()}\n`;
    const lineEnd = this.text?.includes("\r\n") ? "\r\n" : "\n";
    const added = this.text === undefined ? table : this.text + `\n${table}`.replaceAll("\n", lineEnd);
    this.#change(added, true);
    return {};
  }

  /** With its subtables. Comments after its last setting are about what follows, and stay. */
  remove(): void {
    const header = String.raw`\[${this.#path.join("\\.")}(?:\.[^\n]*)?\]`;
    const setting = String.raw`(?:[ \t]*(?:#[^\n]*|\r)?\n)*[ \t]*[^\s#[][^\n]*(?:\n|$)`;
    const table = new RegExp(String.raw`(^|\r?\n)${header}[^\n]*(?:\n|$)(?:${setting})*`);
    let text = this.text ?? "";
    const isAllOurs = table.exec(text)?.[1] === "";
    for (let found = table.exec(text); found; found = table.exec(text)) {
      const [before, after] = [text.slice(0, found.index), text.slice(found.index + found[0].length)];
      const endsLine = after !== "" && before !== "" && !before.endsWith("\n");
      text = before + (endsLine ? found[1] : "") + after;
    }
    this.#change(isAllOurs && text === "" ? undefined : text, false);
  }

  #change(text: string | undefined, hasTable: boolean): void {
    let isSound = false;
    try {
      const { table, rest } = this.#split(text);
      isSound = (table !== undefined) === hasTable && isDeepStrictEqual(rest, this.#split(this.text).rest);
    } catch {
      // As when the parent is an inline table, which nothing can be added to.
    }
    if (!isSound)
      throw this.#refuse(
        `is laid out so that slipway cannot ${hasTable ? "add" : "remove"} ${this.#path.join(".")}. Do that by hand`,
      );
    this.text = text;
  }

  #split(text = "") {
    const [parent, name] = this.#path;
    // trim() takes a byte order mark too.
    const { [parent]: tables, ...others } = parse(text.trim(), { integersAsBigInt: true }) as Tables;
    const { [name]: table, ...siblings } = tables ?? {};
    return { table, rest: [others, siblings] };
  }
}
