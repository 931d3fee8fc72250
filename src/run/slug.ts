// A slug is a Run's readable name. It may be in any writing system, as the goal may.

const MAX_GENERATED_LENGTH = 40;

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
    if (slug.length === 0) slug = [...word.slice(0, 2 * MAX_GENERATED_LENGTH)].slice(0, MAX_GENERATED_LENGTH);
    else if (slug.length + 1 + word.length <= MAX_GENERATED_LENGTH) slug.push("-", ...word);
    else break;
  }
  return slug.join("") || "run";
}
