// Finds a name and its value, however a configuration file, an environment or a connection string spells
// the pair, and tells a secret setting from the code, prose and test output that use the same words.
import type { Credential } from "./patterns.ts";

/** A whole name that has one of the words in it. */
const NAME =
  /(?<![\w.-])(?=[\w.-]{0,80}?(?:pass|pw|secret|token|key|auth|credential|_pat))[\w.-]{2,100}(?![\w.-])/gi;

/** How far around a name the text is looked at, so that the time taken stays linear. */
const REACH = 256;

/** What lies between a name and its value. The first that fits counts. JSON within JSON has `\"` for `"`. */
const SEPARATORS: { before?: RegExp; after: RegExp; isElement?: true }[] = [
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
    const form = SEPARATORS.find((each) => each.after.test(after) && (each.before?.test(before) ?? true));
    const separator = form?.after.exec(after)?.[0];
    if (!form || separator === undefined) continue;

    const at = index + name.length + separator.length;
    const valueIn = (rest: string) =>
      form.isElement ? elementText(rest) : readValue(rest, before, separator);
    const near = text.slice(at, at + REACH);
    const { offset, value } = valueIn(near);
    const setting: Setting = {
      name,
      sensitivity,
      value,
      separator,
      isQuoted: offset > 0 || form.isElement === true,
      startsLine: form.before !== undefined || /(?:^|\n)[ \t>+#-]*$/.test(before),
      after: near.slice(offset + value.length),
    };
    if (!isSecretValue(setting)) continue;
    // A long value was judged by its first REACH characters, but all of it is redacted.
    taken = at + offset + (offset + value.length < REACH - 1 ? value : valueIn(text.slice(at)).value).length;
    if (/[|>][+-]?\r?\n/.test(separator) && !form.isElement) taken = endOfBlock(text, at, separator);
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

function readValue(rest: string, before: string, separator: string): Value {
  for (const [quote, closing] of Object.entries(CLOSING)) {
    if (rest.startsWith(quote))
      return { offset: quote.length, value: upTo(rest.slice(quote.length), closing) };
  }
  // A query and a connection string go on after the value. Elsewhere it may have `&` and `;` in it.
  if (/[?&]$/.test(before)) return { offset: 0, value: upTo(rest, /[\s"'`&#<>)\\]/) };
  if (/; ?$/.test(before) && separator === "=") {
    const braced = /^\{[^\s{}]{1,250}\}(?=;)/.exec(rest)?.[0];
    return braced ? { offset: 1, value: braced.slice(1, -1) } : { offset: 0, value: upTo(rest, /[\s"'`;]/) };
  }
  return {
    offset: 0,
    value: upTo(rest, /[\s"'`]|\\[nr"]|[;&,]\w{1,20}[= ]|,\w{1,30}:|[,;)}\]][,;:)}\]]{0,3}(?:\s|\\n|$)/),
  };
}

/** Where the lines end that are indented as far as the block's first. */
function endOfBlock(text: string, start: number, separator: string): number {
  const indent = separator.slice(separator.indexOf("\n") + 1);
  return start + upTo(text.slice(start), new RegExp(`\\r?\\n(?!${indent})`)).length;
}

/**
 * What a name says of its value. A `password` may be any word. A `token` is made by a machine, and
 * parsers have tokens too. A mere `key` is a secret only if it is long and looks random.
 */
type Sensitivity = "password" | "token" | "key";

interface Setting {
  name: string;
  sensitivity: Sensitivity;
  /** What stands between the name and the value, such as `=` or `": `. */
  separator: string;
  value: string;
  isQuoted: boolean;
  startsLine: boolean;
  /** The text that follows the value. */
  after: string;
}

/** These match a name's words, in lower case and joined by `_`. */
const VARIANT =
  /(?:_(?:\d+|prod|production|staging|dev|test|live|old|new|base|value|data|b64|base64|hex))+$|\d+$/;
const HARMLESS =
  /(?:^|_)(?:public|pub|publishable|page|next|continuation|cancellation|csrf|xsrf|is|has|use|no|show|ask|require|existing)_(?:key|token|pass|password|secret)$|bypass|compass|oldpwd/;
const NAMES: [Sensitivity, RegExp][] = [
  ["password", /(?:password|passwd|passphrase|passcode|secret|secret_?key)$/],
  [
    "password",
    /(?:db|database|sql|pg|postgres|mongo|redis|rabbitmq|smtp|mail|ftp|ldap|ssh|proxy|admin|root|user|auth|store|key|default)_?(?:pass|pwd?)$/,
  ],
  ["token", /(?:^|_)(?:pass|pwd?|auth|credentials?)$|token$|_pat$/],
  [
    "token",
    /(?:api|access|private|signing|encryption|master|account|client|license|app|auth|hmac|subscription|shared)_?key$/,
  ],
  ["key", /_key$/],
];

const wordsOf = (text: string): string =>
  text
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[.-]/g, "_")
    .toLowerCase();

const isVariable = (name: string): boolean => /^[A-Z][A-Z\d_]*$/.test(name);

function sensitivityOf(name: string): Sensitivity | undefined {
  const words = wordsOf(name).replace(VARIANT, "");
  if (HARMLESS.test(words)) return undefined;
  if (isVariable(name) && /_(?:pass|pwd?)$/.test(words)) return "password";
  const sensitivity = NAMES.find(([, pattern]) => pattern.test(words))?.[0];
  // Code has keys of caches, maps and tables.
  if (sensitivity === "key" && (!isVariable(name) || /cache|idempotency|gpg/.test(words))) return undefined;
  return sensitivity;
}

/** A variable, template, path, address or mask: it says where the secret is, or that it is hidden. */
const REFERENCE =
  /^(?:\$(?![\d\w]{1,8}\$)|[<{[(\\]|%[\w(]|#\{|!\w+$|[*&][a-z_-]+$|(?:~|\.\.?)?\/[a-z\d_.-]+(?:\/|$)|[A-Z]:\\|\w+:\/\/|arn:|ENC[[(])|\$[{(]|\{\{|REDACTED|\*{3}|[xX]{4}|\.{3}|…|\.(?:pem|key|json|txt|[jt]s|py)$/;
/** A type, a keyword, a state, or a default that every manual prints. */
const COMMON_WORD =
  /^(?:string|number|boolean|bool|bytes|object|symbol|unknown|never|void|null|none|undefined|true|false|text|value|data|input|self|this|await|async|function|typeof|required|optional|missing|invalid|empty|unset|hidden|masked|filtered|default|enabled|disabled|inherit|read|write|passed|failed|skipped|error|test|example|dummy|changeme|changeit|postgres|mysql|root|admin|guest|user)$/i;
/** Words alone, of which one is the kind of thing itself: a label, an identifier or a placeholder. */
const ABOUT_A_SECRET = /^(?=.*(?:pass|pwd|secret|token|key|credential|your|example))[\p{L} _.:/-]+[?!]?$/iu;
const SENTENCE =
  /^\p{Lu}?\p{Ll}*[^ -~]|^\p{Lu}\p{Ll}* |\b(?:is|are|be|must|the|an?|not|to|of|for|and|or|in|too)\b|[(){}=+]/u;
/** A call, an index, a member or an operator. */
const EXPRESSION =
  /^[!+~@&*-]*[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::|->)[A-Za-z_$#][\w$]*)*(?:[([<]|\|\||&&|\?[?.])|^[!@]?[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::|->)[A-Za-z_$#][A-Za-z_$]*(?:\d{1,5}(?:[A-Z][a-z]{2,})*)?)+!?(?:$|[,;)}]|-1)/;
/** A regular expression, a small constant, or minified code. */
const CODE_LITERAL = /^(?:qr)?\/.*[\\[(]|^0x[\dA-Fa-f]{1,8}$|^(?:![01]|null|void|this|\w)[,;)}]/;
const VERSION = /^[~^v]?\d+\.\d+\.\d+(?:$|-)/;
/** Whole words, with perhaps a number among them: `utf8Decoder`, `sha256_digest`. */
const IDENTIFIER =
  /^_*(?:[A-Za-z][a-z]+|[A-Z]{2,})(?:\d{1,3})?(?:(?:[A-Z][a-z]{2,}|[_-][a-z]+|_[A-Z]+)(?:\d{1,3})?)+$/;

/** Letters with digits, or so many changes of case that they are no words. */
const looksRandom = (value: string, length: number): boolean =>
  value.length >= length &&
  !/\s/.test(value) &&
  ((/\d/.test(value) && /[a-z]/i.test(value)) ||
    (value.match(/[a-z][A-Z]/g)?.length ?? 0) * 4 >= value.length);

function isSecretValue(setting: Setting): boolean {
  const { name, sensitivity, separator, value, isQuoted, startsLine, after } = setting;
  if (value.length < 4 || !/[\p{L}\d]/u.test(value)) return false;
  if (REFERENCE.test(value) || COMMON_WORD.test(value) || ABOUT_A_SECRET.test(value)) return false;
  // A dependency, such as "jsonwebtoken": "9.0.0-rc1".
  if (VERSION.test(value)) return false;
  // Go, automake and others report a test as `PASS: name`.
  if (/^pass$/i.test(name) && separator.startsWith(":") && !(name === "pass" && (isQuoted || startsLine)))
    return false;

  const isEnvironment = separator === "=" && isVariable(name);
  if (!isQuoted && !isEnvironment && (EXPRESSION.test(value) || CODE_LITERAL.test(value))) return false;
  // No format puts a bare token straight after a colon, but packed data does.
  if (sensitivity !== "password" && separator === ":" && !isQuoted) return false;
  if (sensitivity === "key") return looksRandom(value, 20) && !IDENTIFIER.test(value);
  if (sensitivity === "token") return looksRandom(value, 8) && (isEnvironment || !IDENTIFIER.test(value));

  if (isQuoted) return !(value.includes(" ") && SENTENCE.test(value)) && /[!-~]/.test(value);
  // A count of tests, as in `NUM_PASS=1200`.
  if (/^\d{1,5}$/.test(value)) return /password$/i.test(name);
  if (isEnvironment) return true;
  const endsLine = /^[ \t]*(?:[\r\n]|$| [#;])/.test(after);
  if (looksRandom(value, 6)) return !IDENTIFIER.test(value) || (startsLine && endsLine);
  // A plain word is a value only where code would not put one.
  if (separator === "=")
    return !/^[,)]/.test(after) && !IDENTIFIER.test(value) && !/^\w{1,3}[,;=]/.test(value);
  return startsLine && endsLine && !IDENTIFIER.test(value);
}
