// What the schemas of events are made of, in every kind of journal.
import * as v from "valibot";

// These two mark a field whose value could hold a secret, or reveal one. The journal seals only a commitment
// to such a value. The mark is a property, so that it survives the copy that `v.pipe` makes of a schema.
export const freeText = Object.assign(v.string(), { freeText: "string" });
export const freeTextList = Object.assign(v.array(v.string()), { freeText: "list" });

/** An ID, path, digest or other string that stays in the sealed part for ever. */
export const sealed = v.string();
export const flag = v.boolean();

// Anyone can seal a journal, and reports compute with what it holds. These admit nothing that could
// make a sum infinite, or a difference NaN.
export const count = v.custom<number>(
  (value) => typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER,
);
export const time = v.custom<string>(
  (value) => typeof value === "string" && !Number.isNaN(Date.parse(value)),
);

export function event<const Type extends string, Entries extends v.ObjectEntries>(
  type: Type,
  entries: Entries,
) {
  return v.strictObject({ type: v.literal(type), ...entries });
}
