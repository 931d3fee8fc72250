// Some agents' hooks give a turn no ID, so slipway makes one up. Their transcripts have an ID of their own for the same
// turn, and only the time says that the two are one.

/** As `turnKeyOf` makes them: a tag, and the time of the prompt. */
const MADE_UP_KEY = /^[0-9a-f]{3}-\d{4}-\d\d-\d\dT/;

/** The turn with a made-up key that was under way at a time. */
export const madeUpTurnAt = <Turn extends { key: string; startedAt: string; endedAt: string | null }>(
  turns: Turn[],
  at: string,
): Turn | undefined =>
  turns.findLast(
    ({ key, startedAt, endedAt }) => startedAt <= at && at <= (endedAt ?? at) && MADE_UP_KEY.test(key),
  );
