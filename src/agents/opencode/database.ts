// opencode keeps all its conversations in one SQLite file. Here each is read as a transcript with a line for each
// message, whose path is the file's with the session's ID after it.
import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { type FileLine, jsonObjectIn } from "../../platform/lines.ts";
import { messageOf, systemError } from "../../platform/system-error.ts";

/** What each message counts as in a transcript's size and offsets, so that reading on needs no earlier message. */
const MESSAGE_BYTES = 4096;
const PAGE = 64;

export const isSessionPath = (path: string): boolean => /\.db[\\/]ses_\w+$/.test(path);

function query<T>(file: string, read: (database: DatabaseSync) => T): T {
  if (!existsSync(file)) throw systemError("ENOENT", `${file} does not exist`);
  let database: DatabaseSync | undefined;
  try {
    database = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(file, { readOnly: true });
    database.exec("PRAGMA busy_timeout = 500; PRAGMA trusted_schema = OFF");
    return read(database);
  } catch (cause) {
    // As a system error, which every reader of transcripts expects of a file that it cannot read.
    throw systemError("EIO", `${file} cannot be read: ${messageOf(cause)}`);
  } finally {
    database?.close();
  }
}

const column = (file: string, sql: string, ...values: string[]): string[] =>
  query(file, (database) => database.prepare(sql).all(...values)).map(({ value }) => String(value));

export const rootSessions = (file: string): string[] =>
  column(file, "SELECT id AS value FROM session WHERE parent_id IS NULL");

/** Its subagents' sessions, and theirs. */
export const sessionsUnder = (path: string): string[] =>
  column(
    dirname(path),
    `WITH RECURSIVE under (value) AS (
       SELECT id FROM session WHERE parent_id = ? UNION SELECT id FROM session JOIN under ON parent_id = value)
     SELECT value FROM under`,
    basename(path),
  );

export const sessionDirectory = (path: string): string | undefined =>
  column(dirname(path), "SELECT directory AS value FROM session WHERE id = ?", basename(path))[0];

const objectIn = (data: unknown) => jsonObjectIn(Buffer.from(String(data)));

/** The last message is left out while opencode is still writing it. */
function countMessages(database: DatabaseSync, session: string): number {
  const last = database
    .prepare(
      `SELECT (SELECT count(*) FROM message WHERE session_id = :session) AS count,
         CASE data ->> 'role' WHEN 'user' THEN EXISTS (SELECT 1 FROM part WHERE message_id = message.id)
           ELSE data ->> '$.time.completed' IS NOT NULL END AS is_whole
       FROM message WHERE session_id = :session ORDER BY time_created DESC, id DESC LIMIT 1`,
    )
    .get({ ":session": session });
  return last ? Number(last.count) - (last.is_whole ? 0 : 1) : 0;
}

export const sessionSize = (path: string): number =>
  query(dirname(path), (database) => countMessages(database, basename(path))) * MESSAGE_BYTES;

/** A subagent's brief is given the `turn` of the person's prompt before it. */
const MESSAGES = `
  WITH RECURSIVE above (id, parent_id) AS (
    SELECT id, parent_id FROM session WHERE id = :session
    UNION SELECT session.id, session.parent_id FROM session JOIN above ON session.id = above.parent_id)
  SELECT message.id, message.time_created AS at, data, directory, session.time_created AS began,
    CASE WHEN session.parent_id IS NOT NULL THEN (
      SELECT prompt.id FROM message AS prompt
      WHERE prompt.session_id = (SELECT id FROM above WHERE parent_id IS NULL)
        AND prompt.time_created <= message.time_created AND prompt.data ->> 'role' = 'user'
      ORDER BY prompt.time_created DESC LIMIT 1) END AS turn
  FROM message JOIN session ON session.id = message.session_id
  WHERE message.session_id = :session ORDER BY message.time_created, message.id LIMIT :count OFFSET :first`;

function readMessages(database: DatabaseSync, session: string, first: number, count: number): string[] {
  const parts = database.prepare("SELECT data FROM part WHERE message_id = ? ORDER BY id");
  const rows = database.prepare(MESSAGES).all({ ":session": session, ":first": first, ":count": count });
  return rows.map(({ id, at, data, directory, began, turn }) =>
    JSON.stringify({
      id,
      turn,
      // A fork's copies keep their times.
      isCopy: Number(at) < Number(began),
      timestamp: new Date(Number(at)),
      message: objectIn(data),
      parts: parts.all(String(id)).map((part) => objectIn(part.data)),
      cwd: directory,
    }),
  );
}

export function* sessionLines(path: string, from: number): Generator<FileLine> {
  const size = sessionSize(path);
  for (let offset = Math.ceil(from / MESSAGE_BYTES) * MESSAGE_BYTES; offset < size; ) {
    const [first, count] = [offset / MESSAGE_BYTES, Math.min((size - offset) / MESSAGE_BYTES, PAGE)];
    const lines = query(dirname(path), (database) => readMessages(database, basename(path), first, count));
    if (lines.length === 0) return;
    for (const line of lines) {
      yield { offset, end: offset + MESSAGE_BYTES, bytes: Buffer.from(line), isEnded: true };
      offset += MESSAGE_BYTES;
    }
  }
}
