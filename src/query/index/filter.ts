// The filters that `history` and `search` share, as SQL.
import type { Index } from "./database.ts";

export interface HistoryFilter {
  /** In milliseconds. */
  since?: number;
  agent?: string;
  /** One that it was on at any time. */
  branch?: string;
  /** A file or directory that it changed, from the root of the worktree. The empty string is the whole of it. */
  path?: string;
}

/** Part of a WHERE clause, with the values of its parameters. */
export type Condition = [sql: string, ...values: (string | number)[]];

export function allOf(conditions: (Condition | false)[]): Condition {
  const given = conditions.filter((condition) => condition !== false);
  return [given.map(([sql]) => sql).join(" AND ") || "TRUE", ...given.flatMap(([, ...values]) => values)];
}

type Table = "journals" | "passages";

/** A path with this many changes is in so many rows that looking at the latest finds a page of them sooner. */
const MANY_CHANGES = 2000;

// A plus before a column keeps SQLite from looking rows up by it. Rows are read in the order of time instead, which
// needs no sorting and can stop at the end of a page.
export function conditionsOf(index: Index, table: Table, filter: HistoryFilter): (Condition | false)[] {
  const [time, owner] = table === "journals" ? ["updated_at", "key"] : ["at", "owner"];
  const labelled = (name: "agent" | "branch"): Condition | false =>
    filter[name] !== undefined && [
      `+${owner} IN (SELECT owner FROM labels WHERE name = '${name}' AND value = ?)`,
      filter[name],
    ];
  return [
    filter.since !== undefined && [`${time} >= ?`, filter.since],
    labelled("agent"),
    labelled("branch"),
    filter.path !== undefined && hasChanged(index, table, filter.path),
  ];
}

function hasChanged(index: Index, table: Table, path: string): Condition {
  // "0" is the character after the slash.
  const [where, ...values] = allOf([
    ["NOT is_outside"],
    path !== "" && ["(path = ? OR path > ? AND path < ?)", path, `${path}/`, `${path}0`],
  ]);
  const isCommon =
    index.all(`SELECT 1 FROM paths WHERE ${where} LIMIT 1 OFFSET ${MANY_CHANGES}`, ...values).length > 0;
  if (!isCommon) {
    const [column, ofPath] = table === "journals" ? ["key", "owner"] : ["id", "id"];
    return [`+${column} IN (SELECT ${ofPath} FROM paths WHERE ${where})`, ...values];
  }
  const isOwn = table === "journals" ? "owner = journals.key" : "owner = passages.owner AND id = passages.id";
  return [
    `EXISTS (SELECT 1 FROM paths INDEXED BY paths_by_owner WHERE ${isOwn} AND ${where} LIMIT 1)`,
    ...values,
  ];
}
