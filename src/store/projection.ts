// The projection is a small file beside a journal, such as run.json. It names the last record that was
// acknowledged, which reveals a journal that lost its end. It is never a source of state.
import { DIGEST_PATTERN } from "../protocol/digest.ts";
import type { JournalRef } from "./kind.ts";
import { FORMAT_VERSION, type Head } from "./record.ts";

export const MAX_PROJECTION = 64 * 1024;

/** What a Run's projection tells someone who looks through the store by hand. It holds no free text. */
export interface Glance {
  state: string;
  updated_at: string;
}

/** What a kind of journal adds to its projection. */
export type ProjectionFields = Glance | { summary?: unknown };

export function encodeProjection({ kind, id }: JournalRef, head: Head, fields: ProjectionFields): Buffer {
  return Buffer.from(`${JSON.stringify({ format: FORMAT_VERSION, [kind.idKey]: id, ...head, ...fields })}\n`);
}

/** Empty for a projection that is absent or is not JSON. */
export function parseProjection(projection: Uint8Array | undefined): Record<string, unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(projection)) ?? {};
  } catch {
    return {};
  }
}

/** Undefined for a projection that is absent or garbage: it then acknowledges nothing. */
export function acknowledgedHead(projection: Uint8Array | undefined): Head | undefined {
  const { sequence, hash } = parseProjection(projection);
  if (typeof sequence !== "number" || !Number.isInteger(sequence) || sequence < 1) return undefined;
  return typeof hash === "string" && DIGEST_PATTERN.test(hash) ? { sequence, hash } : undefined;
}

export const glanceAt = (run: { state: string; updatedAt: string }): Glance => ({
  state: run.state,
  updated_at: run.updatedAt,
});
