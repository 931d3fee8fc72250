// Checks a stored event against its schema and puts its texts back, in place and in one pass. Every command
// does this to every event, which leaves no time for valibot's copies or for a second walk.
import * as v from "valibot";
import { freeText, freeTextList } from "../protocol/free-text.ts";
import type { Commitment, Container } from "./texts.ts";

/** Gives the text for a commitment under `key`. It is called in stored order. */
export type Reveal = (commitment: Commitment, key: string) => unknown;

/** Returns `value` with its texts, or throws a `ShapeError`. */
export type Reader = (value: unknown, key: string, reveal: Reveal) => unknown;

export class ShapeError extends Error {
  /** A key or word that a later version may have added. */
  readonly isUnknown: boolean;

  constructor(key: string, isUnknown = false) {
    super(key);
    this.isUnknown = isUnknown;
  }
}

export function readerFor(schema: v.GenericSchema): Reader {
  if (schema === freeText || schema === freeTextList) return textReader(schema === freeTextList);
  const { entries, item, wrapped, key, options } = schema as Container;
  if (entries) return objectReader(entries);
  if (item) return arrayReader(readerFor(item));
  if (key && options) return variantReader(key, options);
  if (wrapped) {
    const [read, isNullable] = [readerFor(wrapped), schema.type === "nullable"];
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
    const text =
      isObject(value) && isString(value.$text) ? reveal(value as unknown as Commitment, key) : null;
    if (isList ? Array.isArray(text) && text.every(isString) : isString(text)) return text;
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
      if (revealed !== stored) value[key] = revealed;
      count++;
    }
    if (count < fields.size) for (const key of required) if (!(key in value)) throw new ShapeError(key);
    return value;
  };
}

function arrayReader(read: Reader): Reader {
  return (value, key, reveal) => {
    if (!Array.isArray(value)) throw new ShapeError(key);
    for (let index = 0; index < value.length; index++) value[index] = read(value[index], key, reveal);
    return value;
  };
}

/** Each option's reader is made when it is first needed, since a journal uses few of them. */
function variantReader(key: string, options: NonNullable<Container["options"]>): Reader {
  const readers = new Map<unknown, Reader>();
  return (value, name, reveal) => {
    const tag = isObject(value) ? value[key] : undefined;
    let read = readers.get(tag);
    if (!read) {
      const option = options.find(({ entries }) => entries[key]?.literal === tag);
      if (!option) throw new ShapeError(name, isString(tag));
      read = readerFor(option);
      readers.set(tag, read);
    }
    return read(value, name, reveal);
  };
}
