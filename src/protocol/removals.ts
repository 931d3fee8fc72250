// What the store must understand of events: which texts and materials were taken out, and what stands in for them.

export interface RemovedText {
  commitment: string;
  /** A copy without the secret. A list of texts has `cleaned_list` instead. */
  cleaned?: string;
  cleaned_list?: string[];
}

export interface ReplacedMaterial {
  material_sha256: string;
  cleaned_sha256: string;
}

/** The fields by which an event amends earlier records. The store reads them on an event of any type. */
export interface Amendment {
  type: string;
  removed_texts?: RemovedText[];
  replaced_materials?: ReplacedMaterial[];
  /** What run.json acknowledged before the journal was replaced by one that lacks that record. */
  supersedes?: { sequence: number; hash: string } | null;
}

/** What a cleaned copy has in place of the secret. */
export const REDACTED = "[REDACTED]";
export const REMOVED_TEXT = "[removed]";
const REMOVED_DIGEST = `sha256:${"0".repeat(64)}`;

export const unlessRemoved = (text: string | undefined) => (text === REMOVED_TEXT ? undefined : text);

/** Whether a field holds a digest of the texts beside and below it, from which a removed secret could be guessed. */
export const isDigestKey = (key: string): boolean => key.endsWith("_sha256");

/** What is read in place of a text that is gone. `items` is the length of a list. */
export function standIn(key: string, items: number | undefined, removal?: RemovedText): string | string[] {
  if (items !== undefined) return removal?.cleaned_list ?? [REMOVED_TEXT];
  return isDigestKey(key) ? REMOVED_DIGEST : (removal?.cleaned ?? REMOVED_TEXT);
}

/** Each material that was replaced, with the last of its cleaned copies. */
export function materialReplacements(events: Amendment[]): Map<string, string> {
  const latest = new Map<string, string>();
  const newestFirst = events.flatMap(({ replaced_materials = [] }) => replaced_materials).reverse();
  for (const { material_sha256: original, cleaned_sha256: copy } of newestFirst) {
    if (!latest.has(original)) latest.set(original, latest.get(copy) ?? copy);
  }
  return latest;
}
