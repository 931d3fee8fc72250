// Finds a name and its value, however a configuration file, an environment or a connection string
// spells the pair. Whether the two make a secret is for setting-rules.ts to say.
import type { Credential } from "./credential.ts";
import { isSecretValue, type Setting, sensitivityOf } from "./setting-rules.ts";

/** A whole name that has one of the words in it. */
const NAME =
  /(?<![\w.-])(?=[\w.-]{0,80}?(?:pass|pw|secret|token|key|auth|credential|_pat))[\w.-]{2,100}(?![\w.-])/gi;

/** How far around a name the text is looked at, so that the time taken stays linear. */
const REACH = 256;

/** What lies between a name and its value. The first that fits counts. JSON within JSON has `\"` for `"`. */
const JOINTS: { before?: RegExp; after: RegExp; isElement?: true }[] = [
  // <password>…<, <entry key="password">…<, and a property list's <key>Password</key><string>…<
  { before: /<(?:\w+:)?$/, after: /^(?: [^<>\n]*[^<>/\n])?>\s*(?:<!\[CDATA\[)?/, isElement: true },
  { before: /\b(?:name|key)=["']$/, after: /^["']>\s*(?:<value>)?/, isElement: true },
  { before: /<key>$/, after: /^<\/key>\s*<string>/, isElement: true },
  // The name is itself a value, as in Kubernetes, ECS and .NET: name: DB_PASS, value: …
  {
    before: /(?:name|key)\\?["']? ?[:=] ?\\?["']?$/i,
    after: /^\\?["']?,?\s+\\?["']?\w{0,9}value\\?["']? ?[:=] ?|^\\?",\\?"value\\?":/i,
  },
  // define("DB_PASS", …) and its like
  { before: /\b(?:define|[sp][eu]t_?[eE]nv|setProperty)\( ?["']$/, after: /^["'], ?(?=["'])/ },
  // A Dockerfile, csh and fish
  { before: /\b(?:ENV|setenv|setx|set -\w+) +$/, after: /^ +/ },
  // A YAML block, which starts on the next line
  { after: /^: +[|>][+-]?\r?\n +/ },
  {
    after:
      /^(?:\\?["']\]?)?(?:: ?(?:str|string|String|&str) (?==))?[ \t]*(?:=>(?= *["'])|[:?]=|=(?![=>~])|:(?![:/]|\d+:))[ \t]*/,
  },
];

export function* secretSettings(text: string): Generator<Credential> {
  let taken = 0;
  for (const { 0: name, index } of text.matchAll(NAME)) {
    const sensitivity = index >= taken && sensitivityOf(name);
    if (!sensitivity) continue;
    const before = text.slice(Math.max(index - REACH, 0), index);
    const after = text.slice(index + name.length, index + name.length + REACH);
    const form = JOINTS.find((each) => each.after.test(after) && (each.before?.test(before) ?? true));
    const joint = form?.after.exec(after)?.[0];
    if (!form || joint === undefined) continue;

    const at = index + name.length + joint.length;
    const valueIn = (rest: string) => (form.isElement ? elementText(rest) : readValue(rest, before, joint));
    const near = text.slice(at, at + REACH);
    const { offset, value } = valueIn(near);
    const setting: Setting = {
      name,
      sensitivity,
      value,
      joint,
      isQuoted: offset > 0 || form.isElement === true,
      startsLine: form.before !== undefined || /(?:^|\n)[ \t>+#-]*$/.test(before),
      after: near.slice(offset + value.length),
    };
    if (!isSecretValue(setting)) continue;
    // It was judged by its start, and is taken whole.
    taken = at + offset + (offset + value.length < REACH - 1 ? value : valueIn(text.slice(at)).value).length;
    if (/[|>][+-]?\r?\n/.test(joint) && !form.isElement) taken = endOfBlock(text, at, joint);
    yield { rule: "secret-setting", start: at + offset, end: taken };
  }
}

interface Value {
  /** The length of its opening quote. */
  offset: number;
  value: string;
}

const upTo = (text: string, end: RegExp): string => text.slice(0, end.exec(text)?.index);

/** Without a closing tag, `<password>` is a placeholder in a manual. */
const elementText = (rest: string): Value => ({
  offset: 0,
  value:
    /^([^<\r\n]*)(?:\s*<\/|(?<=.{200})$)/
      .exec(rest)?.[1]
      ?.replace(/\]\]>$/, "")
      .trimEnd() ?? "",
});

const CLOSING: Record<string, RegExp> = {
  '"""': /"""|[\r\n]/,
  '\\"': /\\"|[\r\n]/,
  '"': /(?<!(?<!\\)\\)"|[\r\n]/,
  "'": /(?<!['\\])'(?!')|[\r\n]/,
};

function readValue(rest: string, before: string, joint: string): Value {
  for (const [quote, closing] of Object.entries(CLOSING)) {
    if (rest.startsWith(quote))
      return { offset: quote.length, value: upTo(rest.slice(quote.length), closing) };
  }
  // A query and a connection string go on after the value. Elsewhere it may have `&` and `;` in it.
  if (/[?&]$/.test(before)) return { offset: 0, value: upTo(rest, /[\s"'`&#<>)\\]/) };
  if (/; ?$/.test(before) && joint === "=") {
    const braced = /^\{[^\s{}]{1,250}\}(?=;)/.exec(rest)?.[0];
    return braced ? { offset: 1, value: braced.slice(1, -1) } : { offset: 0, value: upTo(rest, /[\s"'`;]/) };
  }
  return {
    offset: 0,
    value: upTo(rest, /[\s"'`]|\\[nr"]|[;&,]\w{1,20}[= ]|,\w{1,30}:|[,;)}\]][,;:)}\]]{0,3}(?:\s|\\n|$)/),
  };
}

/** Where the lines end that are indented as far as the block's first. */
function endOfBlock(text: string, start: number, joint: string): number {
  const indent = joint.slice(joint.indexOf("\n") + 1);
  return start + upTo(text.slice(start), new RegExp(`\\r?\\n(?!${indent})`)).length;
}
