// The protocol's limits. Sizes are UTF-8 bytes.

const KIB = 1024;
const MIB = 1024 * KIB;

export const MAX_GOAL = 256 * KIB;
export const MAX_ANSWER = 256 * KIB;
export const MAX_OUTCOME = MIB;
export const MAX_BRIEF = 8 * KIB;
export const MAX_CONTEXT = 128 * KIB;
/** An Action as JSON, with its line feed. */
export const MAX_ACTION = 256 * KIB;
export const MAX_SUMMARY = 64 * KIB;
export const MAX_RECORD = 4 * MIB;

export const MAX_ENVELOPE = 16 * MIB;
export const MAX_MANIFEST = 256 * KIB;
export const MAX_CHAPTER = 256 * KIB;
export const MAX_ALL_CHAPTERS = 4 * MIB;
export const MAX_URL_ALIASES = 64;

/** How much of the dirty files one Git observation reads. */
export const MAX_CONTENT_HASHED = 64 * MIB;

export const DEFAULT_BUDGET = 8;
export const MAX_BUDGET = 1000;

// The rest apply to a check, whether the configuration or the command line defines it.
export const CHECK_NAME_RULE =
  "up to 64 letters, digits, dots, colons, slashes, dashes and underscores, starting with a letter or digit";

export const isCheckName = (name: string): boolean =>
  /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._:/-]{0,63}$/u.test(name);

/** A week, which is well within what a timer can count. */
export const MAX_CHECK_TIMEOUT_SEC = 7 * 24 * 3600;

/** Items in order, in groups of at most `limit` bytes. One that is larger is a group by itself. */
export function inGroups<Item>(
  items: readonly Item[],
  sizeOf: (item: Item) => number,
  limit: number,
): Item[][] {
  const groups: Item[][] = [];
  let room = -1;
  for (const item of items) {
    const size = sizeOf(item);
    if (size > room) {
      groups.push([]);
      room = limit;
    }
    groups.at(-1)?.push(item);
    room -= size;
  }
  return groups;
}
