import { expect, test } from "bun:test";
import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import { codeBlock, codeSpan } from "../../src/cli/prose/markdown.ts";
import { AttestationError, dsseEnvelope } from "../../src/protocol/dsse.ts";
import { parseAttestation } from "../../src/share/attestation/statement.ts";
import { forAll } from "../support/properties.ts";
import { Sandbox } from "../support/sandbox.ts";

const PIECES = [
  "`",
  "``",
  "```",
  "~~~",
  "\n",
  "\r",
  "\n\n",
  " ",
  "\t",
  "\\",
  "@all",
  "#1",
  "<!--",
  "<b>",
  "[a](b)",
  "|",
  "- ",
  "é",
  "\u202e",
  "\0",
  "a",
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 40 }).map((pieces) => pieces.join(""));
const markdown = new MarkdownIt({ html: true, linkify: true });

test("any text in a code span stays one code span, within its limit, and names no bot", () =>
  forAll([hostile, fc.integer({ min: 10, max: 200 })], (text, limit) => {
    const span = codeSpan(text, limit);
    const tokens = markdown.parse(`- a ${span} b ${span} c`, {}).filter(({ type }) => type === "inline");
    expect(tokens.map(({ children }) => children.map(({ type }) => type).join())).toEqual([
      "text,code_inline,text,code_inline,text",
    ]);
    expect(Buffer.byteLength(tokens[0].children[1].content)).toBeLessThanOrEqual(limit);
    expect(span).not.toMatch(/(?<![a-z0-9])@all|[\p{Cc}\u202e]/u);
  }));

test("any text in a code block stays in it, wherever it is cut", () =>
  forAll([hostile, fc.integer({ min: 10, max: 200 })], (text, limit) => {
    const types = markdown.parse(`# a\n\n${codeBlock(`x${text}`, limit)}\n\n# b`, {}).map(({ type }) => type);
    expect(types.slice(3, -3)).toEqual(["code_block"]);
  }));

test("a code block that is cut at any byte of a margin keeps its ellipsis inside", () => {
  for (let limit = 8; limit < 20; limit++) expect(codeBlock("a\nb\nc\nd", limit)).not.toMatch(/^ {0,3}\S/m);
});

test("an envelope with one changed character is refused, or has another message or signature", async () => {
  const box = new Sandbox();
  box.start();
  const payload = Buffer.from(box.ok(["attest"]).stdout);
  const text = JSON.stringify(dsseEnvelope(payload, Buffer.from("a signature.~")));
  const signed = ({ message, signatures }) => Buffer.concat([message, ...signatures]).toString("hex");
  const original = signed(parseAttestation(text));
  // The ends hold the keys, the padding and the spare bits. `-` and `_` would only change the alphabet.
  const place = fc.oneof(
    fc.nat(text.length - 1),
    fc.nat(80),
    fc.nat(80).map((back) => text.length - 1 - back),
  );
  await forAll(
    [place, fc.constantFrom(...'ABQghz09+/= "{!é')],
    (at, character) => {
      fc.pre(text[at] !== character);
      let parsed = null;
      try {
        parsed = parseAttestation(text.slice(0, at) + character + text.slice(at + 1));
      } catch (error) {
        return expect(error).toBeInstanceOf(AttestationError);
      }
      expect(signed(parsed)).not.toBe(original);
    },
    1000,
  );
});
