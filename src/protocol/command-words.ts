/** A command with its words kept apart, as they would be for a shell. */
export const commandWords = (argv: readonly string[]): string =>
  argv
    .map((word) => (/^[^\s"'`$&|;<>()*?\\]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
