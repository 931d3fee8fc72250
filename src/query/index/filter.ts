// The filters that `history` and `search` share, as SQL.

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

// A plus before a column keeps SQLite from looking rows up by it. Rows are read in the order of time instead, which
// needs no sorting and can stop at the end of a page.
const COLUMNS = {
  journals: { time: "updated_at", owner: "+key", changer: "+key", changerOfPath: "owner" },
  passages: { time: "at", owner: "+owner", changer: "+id", changerOfPath: "id" },
};

export function conditionsOf(table: keyof typeof COLUMNS, filter: HistoryFilter): (Condition | false)[] {
  const { time, owner, changer, changerOfPath } = COLUMNS[table];
  const { since, path } = filter;
  const labelled = (name: "agent" | "branch"): Condition | false =>
    filter[name] !== undefined && [
      `${owner} IN (SELECT owner FROM labels WHERE name = '${name}' AND value = ?)`,
      filter[name],
    ];
  // "0" is the character after the slash.
  const [within, ...bounds]: Condition = path
    ? ["(path = ? OR path > ? AND path < ?)", path, `${path}/`, `${path}0`]
    : ["TRUE"];
  return [
    since !== undefined && [`${time} >= ?`, since],
    labelled("agent"),
    labelled("branch"),
    path !== undefined && [
      `${changer} IN (SELECT ${changerOfPath} FROM paths WHERE NOT is_outside AND ${within})`,
      ...bounds,
    ],
  ];
}
