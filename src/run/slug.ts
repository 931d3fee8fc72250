// A Run's name for people, in whatever script its goal is written.

const MAX_MADE = 40;
const SLUG = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u;
const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu;

export const isSlug = (text: string): boolean => SLUG.test(text);

/** All of `text`, spelled as a slug would spell it. */
export const slugWords = (text: string): string =>
  text.toLowerCase().normalize().match(WORD)?.join("-") ?? "";

/** As many of the goal's first words as fit. A script without spaces is cut between characters. */
export function slugFrom(goal: string): string {
  let slug: string[] = [];
  for (const [word] of goal.toLowerCase().normalize().matchAll(WORD)) {
    if (slug.length === 0) slug = [...word.slice(0, 2 * MAX_MADE)].slice(0, MAX_MADE);
    else if (slug.length + 1 + word.length <= MAX_MADE) slug.push("-", ...word);
    else break;
  }
  return slug.join("") || "run";
}
