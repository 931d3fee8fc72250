// Splits source code into coloured pieces. lowlight gives a tree, so no markup is ever parsed.
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import markdown from "highlight.js/lib/languages/markdown";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";

/** A longer line is generated, and can take a grammar seconds. */
const MAX_LINE = 1000;

const GRAMMARS = {
  bash,
  c,
  cpp,
  csharp,
  css,
  go,
  ini,
  java,
  javascript,
  json,
  kotlin,
  markdown,
  php,
  python,
  ruby,
  rust,
  sql,
  swift,
  typescript,
  xml,
  yaml,
};

/** Made at its first use, which the first screen does not wait for. */
let highlighter: ReturnType<typeof createLowlight> | undefined;

type Node = ReturnType<NonNullable<typeof highlighter>["highlight"]>["children"][number];

export interface Token {
  text: string;
  /** highlight.js's names for it. */
  classes?: string;
}

/** The tokens of each line. The grammars know the usual extensions of their files. */
export function highlightLines(path: string, lines: string[]): Token[][] {
  const language = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
  const plain = lines.map((text) => [{ text }]);
  highlighter ??= createLowlight(GRAMMARS);
  if (!highlighter.registered(language) || lines.some(({ length }) => length > MAX_LINE)) return plain;
  const tokens: Token[][] = [[]];
  function walk(node: Node, classes?: string): void {
    if (node.type === "element") {
      for (const child of node.children) walk(child, [node.properties.className].flat().join(" "));
    } else if (node.type === "text") {
      for (const [index, text] of node.value.split("\n").entries()) {
        if (index > 0) tokens.push([]);
        if (text) tokens.at(-1)?.push({ text, classes });
      }
    }
  }
  for (const node of highlighter.highlight(language, lines.join("\n")).children) walk(node);
  return tokens;
}
