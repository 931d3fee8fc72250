// Wording that the terminal and the HTML page share. Nothing here is escaped.

/** Such as `340 ms`, `12.4 s` or `1 h 05 min`. */
export function durationWords(milliseconds: number): string {
  const ms = Math.max(Math.round(milliseconds), 0);
  if (ms < 1000) return `${ms} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const pair = (total: number, large: string, small: string) =>
    `${Math.floor(total / 60)} ${large} ${String(total % 60).padStart(2, "0")} ${small}`;
  return seconds < 3600 ? pair(seconds, "min", "s") : pair(Math.round(seconds / 60), "h", "min");
}

/** A record's time, to the second. */
export const timeWords = (at: string): string => at.replace(/T(\d\d:\d\d:\d\d)(\.\d+)?Z$/, " $1 UTC");

/** Enough of a digest or a Git ID to tell it from another. */
export const shortHash = (hash: string): string => hash.replace(/^sha256:/, "").slice(0, 12);

export const hashWords = ({ sha256, reason }: { sha256: string | null; reason: string | null }): string =>
  sha256 === null ? `no hash: ${reason?.replace("_", " ")}` : shortHash(sha256);

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB"];

/** Such as `1.5 KiB`. */
export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${SIZE_UNITS[power]}`;
}

const TIME_UNITS: [suffix: string, seconds: number][] = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
];

/** A length of time in its largest whole unit, such as `3h`. */
export function roughly(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [suffix, size] = TIME_UNITS.find(([, each]) => seconds >= each) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${suffix}`;
}
