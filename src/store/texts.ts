// Moves the free text of events out of the sealed part of a record.
import type * as v from "valibot";
import { framed } from "../protocol/digest.ts";

/** What stands in the sealed part for a text. `items` is the length of a list. */
export interface Commitment {
  $text: string;
  items?: number;
}

export interface SaltedText {
  /** 16 random bytes, in hex. */
  salt: string;
  /** The text as JSON, exactly as it is stored. */
  json: string | Uint8Array;
}

export const commitmentTo = ({ salt, json }: SaltedText): string => framed(salt, json);

type Schema = v.GenericSchema;
type VariantOption = Schema & { entries: Record<string, { literal?: unknown }> };

/** The kinds of valibot schema that an event may be built from. A leaf can hold no text. */
export type Shape =
  | { is: "text"; isList: boolean }
  | { is: "object"; entries: Record<string, Schema> }
  | { is: "array"; item: Schema }
  | { is: "wrapper"; wrapped: Schema }
  | { is: "variant"; key: string; options: VariantOption[] }
  | { is: "leaf" };

interface SchemaFields extends Schema {
  freeText?: string;
  pipe?: Schema[];
  entries: Record<string, Schema>;
  item: Schema;
  wrapped: Schema;
  key: string;
  options: VariantOption[];
}

const LEAVES = new Set(["string", "number", "boolean", "literal", "picklist", "null", "custom"]);

/** Throws on any other kind of schema: a text inside it would be sealed, and could never be redacted. */
export function shapeOf(schema: Schema): Shape {
  const { type, freeText, pipe, entries, item, wrapped, key, options } = schema as SchemaFields;
  if (pipe?.slice(1).some(({ kind }) => kind === "schema"))
    throw new TypeError("Texts cannot be found in a pipe of several schemas");
  if (freeText) return { is: "text", isList: freeText === "list" };
  if (LEAVES.has(type)) return { is: "leaf" };
  if (type === "object" || type === "strict_object") return { is: "object", entries };
  if (type === "array") return { is: "array", item };
  if (type === "optional" || type === "nullable") return { is: "wrapper", wrapped };
  if (type === "variant") return { is: "variant", key, options };
  if (type === "union" && options.every((option) => shapeOf(option).is === "leaf")) return { is: "leaf" };
  throw new TypeError(`Texts cannot be found in a schema of type ${type}`);
}

export const optionFor = ({ key, options }: Shape & { is: "variant" }, tag: unknown) =>
  options.find(({ entries }) => entries[key]?.literal === tag);

/** A copy of `value` with a commitment for each text that `schema` marks. Those are added to `texts`. */
export function extractTexts(schema: Schema, value: unknown, texts: SaltedText[]): unknown {
  const shape = shapeOf(schema);
  if (value === null || value === undefined) return value;
  const fields = value as Record<string, unknown>;
  switch (shape.is) {
    case "leaf":
      return value;
    case "text": {
      if (!shape.isList) return commit(value, texts);
      const items = (value as string[]).length;
      return items === 0 ? value : { ...commit(value, texts), items };
    }
    case "wrapper":
      return extractTexts(shape.wrapped, value, texts);
    case "array":
      return (value as unknown[]).map((each) => extractTexts(shape.item, each, texts));
    case "object":
      return Object.fromEntries(
        Object.entries(shape.entries).map(([name, field]) => [
          name,
          extractTexts(field, fields[name], texts),
        ]),
      );
    case "variant": {
      const option = optionFor(shape, fields[shape.key]);
      if (!option) throw new TypeError(`No schema has the ${shape.key} ${fields[shape.key]}`);
      return extractTexts(option, value, texts);
    }
  }
}

function commit(text: unknown, texts: SaltedText[]): Commitment {
  const salt = Buffer.from(crypto.getRandomValues(new Uint8Array(16))).toString("hex");
  const salted = { salt, json: JSON.stringify(text) };
  texts.push(salted);
  return { $text: commitmentTo(salted) };
}
