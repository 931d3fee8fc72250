// codex's payloads have no exit codes. Its rollout has a command's by the time that the hook runs.
import { constants, readSync } from "node:fs";
import { openRegularFile } from "../../platform/files.ts";
import { jsonObjectIn } from "../../platform/lines.ts";
import { isSystemError } from "../../platform/system-error.ts";
import { countIn, fieldsIn, type Payload, stringIn, type ToolResult } from "../hook-event.ts";

/** How far back from the rollout's end to look: first a little, since the line is nearly always the last. */
const REACHES = [64 * 1024, 4 * 1024 * 1024];
const LINE_FEED = 0x0a;
/** codex gives a command this long to exit at once, and only then starts its clock. */
const UNCOUNTED_MS = 150;

export function commandResultsIn(rollout: string, callIds: string[]): Map<string, ToolResult> {
  const results = new Map<string, ToolResult>();
  try {
    using file = openRegularFile(rollout, constants.O_RDONLY);
    const { size } = file.stats;
    for (const reach of REACHES) {
      const buffer = Buffer.allocUnsafe(Math.min(reach, size));
      const end = buffer.subarray(0, readSync(file.fd, buffer, 0, buffer.length, size - buffer.length));
      for (const id of callIds) {
        const result = results.get(id) ?? resultIn(end, id);
        if (result) results.set(id, result);
      }
      if (results.size === callIds.length || reach >= size) break;
    }
  } catch (error) {
    if (!isSystemError(error)) throw error;
  }
  return results;
}

function resultIn(lines: Buffer, id: string): ToolResult | undefined {
  for (let at = lines.lastIndexOf(JSON.stringify(id)); at >= 0; ) {
    const [start, end] = [lines.lastIndexOf(LINE_FEED, at) + 1, lines.indexOf(LINE_FEED, at)];
    const payload = fieldsIn(jsonObjectIn(lines.subarray(start, end < 0 ? undefined : end))?.payload);
    const item = fieldsIn(payload.item);
    if (payload.type === "item_completed" && item.type === "CommandExecution" && item.id === id) {
      // codex gives -1 to a command that it killed, which is no exit code.
      return {
        exitCode: countIn(item.exit_code),
        durationMs: durationOf(payload),
        endedAt: countIn(payload.completed_at_ms),
        output: stringIn(item.aggregated_output),
      };
    }
    at = lines.subarray(0, start).lastIndexOf(JSON.stringify(id));
  }
  return undefined;
}

/** The item's own two times include any wait for permission. Its `duration` does not. */
function durationOf({ item, started_at_ms, completed_at_ms }: Payload): number | undefined {
  const { secs, nanos } = fieldsIn(fieldsIn(item).duration);
  const bounds = [
    Number(completed_at_ms ?? Number.NaN) - Number(started_at_ms ?? Number.NaN),
    Number(secs) * 1e3 + Number(nanos) / 1e6 + UNCOUNTED_MS,
  ];
  return countIn(Math.min(...bounds.filter((bound) => bound >= 0)));
}
