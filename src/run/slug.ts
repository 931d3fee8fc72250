// A Run's name for people, in whatever script its goal is written.

const MAX_MADE = 40;

// These patterns are inside functions because compiling their Unicode classes at load would slow every command.
export const isSlug = (text: string): boolean => /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u.test(text);

const wordsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .normalize()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];

/** All of `text`, spelled as a slug would spell it. */
export const slugWords = (text: string): string => wordsOf(text).join("-");

/** As many of the goal's first words as fit. A script without spaces is cut between characters. */
export function slugFrom(goal: string): string {
  let slug: string[] = [];
  for (const word of wordsOf(goal)) {
    if (slug.length === 0) slug = [...word.slice(0, 2 * MAX_MADE)].slice(0, MAX_MADE);
    else if (slug.length + 1 + word.length <= MAX_MADE) slug.push("-", ...word);
    else break;
  }
  return slug.join("") || "run";
}
