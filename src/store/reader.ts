// Checks a stored event against its schema and puts its texts back, in place and in one pass. Every command
// does this to every event, which leaves no time for valibot's copies or for a second walk.
import * as v from "valibot";
import { type Commitment, optionFor, type Shape, shapeOf } from "./texts.ts";

/** Gives the text for a commitment under `key`. It is called in stored order. */
export type Reveal = (commitment: Commitment, key: string) => unknown;

/** Returns `value` with its texts, or throws a `ShapeError`. */
export type Reader = (value: unknown, key: string, reveal: Reveal) => unknown;

/** A text that is decoded from its line each time that it is used, so that memory does not hold it twice. */
export class LazyText {
  readonly decode: () => unknown;

  constructor(decode: () => unknown) {
    this.decode = decode;
  }
}

const decoded = (value: unknown): unknown => (value instanceof LazyText ? value.decode() : value);

export class ShapeError extends Error {
  /** A key or word that a later version may have added. */
  readonly isUnknown: boolean;

  constructor(key: string, isUnknown = false) {
    super(key);
    this.isUnknown = isUnknown;
  }
}

export function readerFor(schema: v.GenericSchema): Reader {
  const shape = shapeOf(schema);
  if (shape.is === "text") return textReader(shape.isList);
  if (shape.is === "object") return objectReader(shape.entries);
  if (shape.is === "array") return arrayReader(readerFor(shape.item));
  if (shape.is === "variant") return variantReader(shape);
  if (shape.is === "wrapper") {
    const [read, isNullable] = [readerFor(shape.wrapped), schema.type === "nullable"];
    return (value, name, reveal) => (value === null && isNullable ? null : read(value, name, reveal));
  }
  const accepts = testFor(schema as Leaf);
  return (value, name) => {
    if (accepts(value)) return value;
    throw new ShapeError(name, schema.type === "picklist" && isString(value));
  };
}

type Leaf = v.GenericSchema & { literal?: unknown; options?: unknown[]; check?: (value: unknown) => boolean };

function testFor(schema: Leaf): (value: unknown) => boolean {
  const { type, literal, options = [], check } = schema;
  if (check) return check;
  if (type === "string") return isString;
  if (type === "number" || type === "boolean") return (value) => typeof value === type;
  if (type === "literal") return (value) => value === literal;
  if (type === "picklist") return (value) => options.includes(value);
  return (value) => v.is(schema, value);
}

const isString = (value: unknown): boolean => typeof value === "string";

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function textReader(isList: boolean): Reader {
  return (value, key, reveal) => {
    if (isList && Array.isArray(value) && value.length === 0) return value;
    const revealed =
      isObject(value) && isString(value.$text) ? reveal(value as unknown as Commitment, key) : null;
    const text = decoded(revealed);
    if (isList ? Array.isArray(text) && text.every(isString) : isString(text)) return revealed;
    throw new ShapeError(key);
  };
}

function objectReader(entries: Record<string, v.GenericSchema>): Reader {
  const fields = new Map(Object.entries(entries).map(([key, field]) => [key, readerFor(field)]));
  const required = Object.keys(entries).filter((key) => entries[key]?.type !== "optional");
  return (value, name, reveal) => {
    if (!isObject(value)) throw new ShapeError(name);
    let count = 0;
    for (const key in value) {
      const read = fields.get(key);
      if (!read) throw new ShapeError(key, true);
      const stored = value[key];
      const revealed = read(stored, key, reveal);
      if (revealed instanceof LazyText) Object.defineProperty(value, key, { get: revealed.decode });
      else if (revealed !== stored) value[key] = revealed;
      count++;
    }
    if (count < fields.size) for (const key of required) if (!(key in value)) throw new ShapeError(key);
    return value;
  };
}

function arrayReader(read: Reader): Reader {
  return (value, key, reveal) => {
    if (!Array.isArray(value)) throw new ShapeError(key);
    for (let index = 0; index < value.length; index++)
      value[index] = decoded(read(value[index], key, reveal));
    return value;
  };
}

/** Each option's reader is made when it is first needed, since a journal uses few of them. */
function variantReader(shape: Shape & { is: "variant" }): Reader {
  const readers = new Map<unknown, Reader>();
  return (value, name, reveal) => {
    const tag = isObject(value) ? value[shape.key] : undefined;
    let read = readers.get(tag);
    if (!read) {
      const option = optionFor(shape, tag);
      if (!option) throw new ShapeError(name, isString(tag));
      read = readerFor(option);
      readers.set(tag, read);
    }
    return read(value, name, reveal);
  };
}

/** A test for an event whose type `schema`, a variant, does not have. */
export function unknownTypeTest(schema: v.GenericSchema): (event: unknown) => boolean {
  const shape = shapeOf(schema);
  if (shape.is !== "variant") throw new TypeError("Only a variant can have unknown types");
  return (event) => isObject(event) && isString(event[shape.key]) && !optionFor(shape, event[shape.key]);
}

/** Puts back the texts of a value that has no schema, by the look of their commitments. */
export const readUnknown: Reader = (value, name, reveal) => {
  if (typeof value !== "object" || value === null) return value;
  const fields = value as Record<string, unknown>;
  if (isString(fields.$text)) return decoded(reveal(value as Commitment, name));
  for (const key of Object.keys(fields)) fields[key] = readUnknown(fields[key], key, reveal);
  return value;
};
