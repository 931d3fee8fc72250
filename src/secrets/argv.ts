import { findCredentials } from "./scanner.ts";

/** Redacts a command as one line, since a word such as `--user` is what gives away the next. */
export async function redactArgv(argv: readonly string[]): Promise<{ argv: string[]; rules: string[] }> {
  const line = argv.join(" ");
  const found = await findCredentials(line, { isCommand: true });
  let end = -1;
  // The first credential that does not end before the word. They are in order, and never overlap.
  let next = 0;
  const clean = argv.map((word) => {
    const start = end + 1;
    end = start + word.length;
    let kept = "";
    let copied = start;
    for (let credential = found[next]; credential && credential.start < end; credential = found[++next]) {
      if (credential.end <= start) continue;
      kept += `${line.slice(copied, Math.max(copied, credential.start))}[REDACTED:${credential.rule}]`;
      copied = Math.min(credential.end, end);
      if (credential.end > end) break;
    }
    return kept + line.slice(copied, end);
  });
  return { argv: clean, rules: [...new Set(found.map(({ rule }) => rule))].sort() };
}
