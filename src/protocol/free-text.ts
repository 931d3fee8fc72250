// The two marks that an event's schema puts on a field whose value could hold a secret, or reveal one.
// The journal seals only a commitment to such a value. The mark is a property, so that it survives the
// copy that `v.pipe` makes of a schema.
import * as v from "valibot";

export const freeText = Object.assign(v.string(), { freeText: "string" });
export const freeTextList = Object.assign(v.array(v.string()), { freeText: "list" });
