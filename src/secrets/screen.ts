import { findCredentials } from "./scanner.ts";

export { mayHoldCredential } from "./scanner.ts";

/** Looks for credentials in the texts of one command, and remembers which rules found any. */
export class Screen {
  readonly #rules = new Set<string>();

  get rules(): string[] {
    return [...this.#rules].sort();
  }

  /** `text` with `[REDACTED:rule]` for each credential, and all around it intact. */
  async redact(text: string, { isCommand = false } = {}): Promise<string> {
    let clean = "";
    let copied = 0;
    for (const { rule, start, end } of await findCredentials(text, { isCommand })) {
      this.#rules.add(rule);
      clean += `${text.slice(copied, start)}[REDACTED:${rule}]`;
      copied = end;
    }
    return clean + text.slice(copied);
  }

  /** `redact` for every string in a JSON value. `name` is its key in the object that holds it. */
  async redactAll<T>(value: T, name?: string): Promise<T> {
    if (typeof value === "string") return (await this.redact(value, { isCommand: name === "command" })) as T;
    if (typeof value !== "object" || value === null) return value;
    const copy = (Array.isArray(value) ? [] : {}) as T;
    for (const key in value) copy[key] = await this.redactAll(value[key], key);
    return copy;
  }
}
