import { usageError } from "../../protocol/errors.ts";

export const TIMEZONE_FLAG = {
  type: "string",
  valueHint: "ZONE",
  description:
    "The zone of days and times, such as Europe/Paris or local; without it, local, and UTC with --json",
} as const;

/** The zone's IANA name. */
export function readTimezone(flag: string | undefined, isJson: boolean): string {
  if (flag === undefined && isJson) return "UTC";
  try {
    const timeZone = flag === "local" ? undefined : flag;
    return new Intl.DateTimeFormat("en-US", { timeZone }).resolvedOptions().timeZone;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw usageError(
      "invalid_usage",
      "--timezone takes an IANA zone such as Europe/Paris, or UTC, or local.",
    );
  }
}
