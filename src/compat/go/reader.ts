// Reads a journal of the Go tool's as records of ours, one line at a time.
import type { RunEvent } from "../../run/events.ts";
import { HistoryError, type Run } from "../../run/run.ts";
import { projectionOf, type RunProjection } from "../../store/held.ts";
import { type Bytes, damageAt, JournalError, LINE_FEED, lines } from "../../store/journal.ts";
import type { JournalRecord } from "../../store/record.ts";
import { type GoRecord, parseGoRecord } from "./record.ts";
import { GoTranslator } from "./translate.ts";

/** Iterate it once. Damage is thrown as a `JournalError`, after all the records before it. */
export class GoReader implements Iterable<JournalRecord<RunEvent>> {
  readonly #file: Bytes;
  readonly #id: string;
  readonly #translator = new GoTranslator();
  /** How many of the Go tool's records have been read. */
  count = 0;

  constructor(file: Bytes, id: string) {
    this.#file = file;
    this.#id = id;
  }

  /** For run.json, once all is read. */
  get projection(): RunProjection {
    return projectionOf(this.#translator.run as Run);
  }

  *[Symbol.iterator](): Generator<JournalRecord<RunEvent>> {
    const size = this.#file.size();
    let [number, end] = [0, 0];
    for (const line of lines(this.#file, size)) {
      number++;
      end += line.length;
      const isCut = line.at(-1) !== LINE_FEED;
      if (isCut && end < size) throw damaged(number, "is too long");
      const text = line.toString();
      if (text.trim() === "") continue;
      const record = parseGoRecord(text);
      if (typeof record !== "string") yield* this.#translate(record, number);
      // As in the Go tool, a last line that lacks its line feed and is not a whole record is ignored.
      else if (!isCut) throw damaged(number, record);
    }
    if (this.count === 0) throw damaged(1, "is incomplete");
  }

  #translate(record: GoRecord, line: number): JournalRecord<RunEvent>[] {
    if (record.data.run_id !== this.#id) throw damaged(line, "belongs to another Run");
    if (record.sequence !== this.count + 1)
      throw damaged(line, `holds record ${record.sequence}: records were removed, repeated or reordered`);
    try {
      const records = this.#translator.translate(record);
      this.count++;
      return records;
    } catch (error) {
      throw error instanceof HistoryError ? damaged(line, error.message) : error;
    }
  }
}

function damaged(line: number, problem: string): JournalError {
  const damage = damageAt(line, problem);
  return new JournalError(damage.message, damage);
}
