// `--since WHEN`, which several commands share.
import { usageError } from "../../protocol/errors.ts";

const HOURS: Record<string, number> = { h: 1, d: 24, w: 168 };
const MOMENT = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

/** The time that `--since` names, in milliseconds. A day begins in UTC, as the reports' dates do. */
export function parseSince(text: string, now: number): number {
  const [, amount, unit = ""] = /^(\d{1,6})([hdw])$/.exec(text) ?? [];
  if (amount) return now - Number(amount) * (HOURS[unit] as number) * 3_600_000;
  const day = MOMENT.exec(text)?.[1];
  // Date.parse would take 30 February for a day in March.
  if (day && Number.isFinite(Date.parse(text)) && new Date(day).toISOString().startsWith(day))
    return Date.parse(text);
  throw usageError(
    "invalid_usage",
    "--since takes a day (2026-07-01), a time with its zone (2026-07-01T09:00Z) or an age (12h, 7d, 4w).",
  );
}
