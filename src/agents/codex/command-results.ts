// codex's payloads have no exit codes. Its rollout has a command's by the time that the hook runs.
import { constants, readSync } from "node:fs";
import { openRegularFile } from "../../platform/files.ts";
import { jsonObjectIn } from "../../platform/lines.ts";
import { isSystemError } from "../../platform/system-error.ts";
import { countIn, fieldsIn, stringIn, type ToolResult } from "../hook-event.ts";

/** How far back from the rollout's end to look: first a little, since the line is nearly always the last. */
const REACHES = [64 * 1024, 4 * 1024 * 1024];
const LINE_FEED = 0x0a;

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
      const [startedAt, endedAt] = [countIn(payload.started_at_ms), countIn(payload.completed_at_ms)];
      const { secs, nanos } = fieldsIn(item.duration);
      const durationMs =
        startedAt && endedAt ? endedAt - startedAt : Number(secs) * 1e3 + Number(nanos) / 1e6;
      // codex gives -1 to a command that it killed, which is no exit code.
      return {
        exitCode: countIn(item.exit_code),
        durationMs: countIn(durationMs),
        output: stringIn(item.aggregated_output),
      };
    }
    at = lines.subarray(0, start).lastIndexOf(JSON.stringify(id));
  }
  return undefined;
}
