/**
 * Every path to a key in `value`, and the type there: `.runs[].id: string`. Objects in a list that have a `type`
 * are kept apart by it. A null says only that its key exists, since a later release may know the value.
 */
export function shapeOf(value, path = "") {
  if (value === null) return [path];
  const own = [path, `${path}: ${Array.isArray(value) ? "array" : typeof value}`];
  if (Array.isArray(value))
    return [...own, ...value.flatMap((each) => shapeOf(each, `${path}[${each?.type ?? ""}]`))];
  if (typeof value !== "object") return own;
  return [...own, ...Object.entries(value).flatMap(([key, each]) => shapeOf(each, `${path}.${key}`))];
}

/** What a program that read `before` would not find in `after`. */
export const lostFrom = (before, after) => [...new Set(shapeOf(before)).difference(new Set(shapeOf(after)))];
