// Narrows a search to the passages that may have its words. Whether they do is decided by reading them.
import { expectBulkWork } from "../../platform/runtime.ts";
import { type SearchScope, searchedText } from "../../reports/matching.ts";
import type { Index } from "./database.ts";

const TABLES: Record<SearchScope, string> = { request: "request_trigrams", all: "all_trigrams" };

/** Words in more passages than this are so common that reading the latest passages finds a page of them sooner. */
const MAX_CANDIDATES = 5000;
const BATCH = 5000;
const MAX_TRIGRAMS = 24;
const LAST_CHARACTER = "\u{10ffff}";

/** Takes in the passages that were added since the last search. No other reader needs them, so none waits for this. */
export function updateTrigrams(index: Index): void {
  while (index.hasTrigrams) {
    // A new passage has a higher key than all others.
    const passages = index.all<{ key: number; texts: string }>(
      `SELECT key, texts FROM passages WHERE key > (SELECT ifnull(max(id), 0) FROM ${TABLES.all}_docsize)
       ORDER BY key LIMIT ${BATCH}`,
    );
    if (passages.length === 0) return;
    if (passages.length === BATCH) expectBulkWork();
    index.write(index.revision, () => {
      for (const [scope, table] of Object.entries(TABLES))
        for (const { key, texts } of passages) {
          // Two more characters let the last two of the text begin a trigram.
          const text = `${searchedText(JSON.parse(texts), scope as SearchScope)}\n\n`;
          index.run(`INSERT INTO ${table} (rowid, text) VALUES (?, ?)`, key, text);
        }
    });
  }
}

export function removeTrigrams(index: Index, key: number): void {
  if (!index.hasTrigrams) return;
  for (const table of Object.values(TABLES)) index.run(`DELETE FROM ${table} WHERE rowid = ?`, key);
}

/** The keys of the passages that may have all of `words`. Undefined if any passage may. */
export function candidateKeys(index: Index, scope: SearchScope, words: string[]): number[] | undefined {
  if (!index.hasTrigrams) return undefined;
  const table = TABLES[scope];
  const few = (select: string, ...values: string[]) => {
    const sql = `SELECT json_group_array(key) AS keys, count(*) AS count FROM (${select} LIMIT ${MAX_CANDIDATES})`;
    return index
      .all<{ keys: string; count: number }>(sql, ...values)
      .find(({ count }) => count < MAX_CANDIDATES)?.keys;
  };

  const trigrams = [...new Set(words.flatMap(trigramsOf))].slice(0, MAX_TRIGRAMS);
  const quoted = trigrams.map((trigram) => `"${trigram.replaceAll('"', '""')}"`).join(" ");
  let keys = quoted ? few(`SELECT rowid AS key FROM ${table} WHERE ${table} MATCH ?`, quoted) : undefined;
  // A word of one or two characters has no trigram, but begins one wherever it stands.
  for (const word of words.filter((each) => [...each].length < 3))
    keys ??= few(
      `SELECT doc AS key FROM ${table}_terms WHERE term >= ? AND term <= ?`,
      word,
      word + LAST_CHARACTER.repeat(2),
    );
  return keys === undefined ? undefined : JSON.parse(keys);
}

function trigramsOf(word: string): string[] {
  const characters = [...word];
  return characters.slice(2).map((_, at) => characters.slice(at, at + 3).join(""));
}
