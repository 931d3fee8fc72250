// What secretlint misses: more shapes of token, secrets that their position gives away, and private keys.

export interface Credential {
  /** The name of the rule that found it, such as `github`. */
  rule: string;
  start: number;
  end: number;
}

/** What a shell would pass: all between the quotes, or one word. */
const VALUE = /["']?(?![\s$<{[])((?<=")[^"\n]{6,256}(?=")|(?<=')[^'\n]{6,256}(?=')|[^\s"']{6,})/;
const valueAfter = (...lead: RegExp[]) =>
  new RegExp([...lead, VALUE].map(({ source }) => source).join(""), "dg");
const assignedTo = (name: RegExp) => valueAfter(name, /=/);

/** `--no-password` takes no value, and `--secret` alone usually takes the name of one. */
const FLAG_AND_SPACE =
  /--(?!no-|ask-|with-|(?:must|first|second|single|one|two|multi)-pass|pass )(?:[a-z]{1,20}-){0,3}(?:password|passwd|passphrase|pass|token|(?:api|access|secret)-?key|client-secret) {1,8}(?!-)/;

/** A short option means a password only to certain programs. */
const PASSWORD_OPTION =
  /\b(?:(?:mysql|mariadb)[\w-]{0,8}(?= )[^\n|;&]{0,200}? -p|(?:sshpass|(?:(?:docker|podman|az) login|mongosh)(?= )[^\n|;&]{0,200}?) -p ?|redis-cli(?= )[^\n|;&]{0,200}? -a )/;
/** Prose speaks of "a --password option", so there the value must be quoted or have a digit. */
const NOT_A_WORD = /(?=["']|[!-~]{0,256}\d)/;

// The one group is the secret. `$NAME` and `<placeholder>` are not secrets.
const BY_POSITION: Record<string, RegExp> = {
  "url-password": /:\/\/[^\s:/@[]{0,256}:(?![$<{[]|x-oauth-basic@)([^\s/]{1,256})@(?=[\w[])/dg,
  "url-token": /:\/\/(?![$<{[])([^\s:/@]{1,256}):x-oauth-basic@/dg,
  "authorization-header":
    /\b(?:authorization\\?["']?(?::| ?=>?) ?\\?["']?(?:bearer|basic|token)|x-api-key:) (?![$<{[])([\w.~+/=-]{8,})/dgi,
  "secret-flag": assignedTo(/--(?:[a-z]{1,20}-){0,3}(?:password|token|secret|api-key)/),
  "secret-variable": assignedTo(/(?:PASSWORD|TOKEN|SECRET|(?:API|SECRET|ACCESS)_KEY|_authToken)/),
  "curl-user": /\bcurl\b[^\n]{0,200}? (?:-u|--user) ["']?[^\s:]{1,255}:(?![$<{[])([^\s"']+)/dg,
  aws: /secret_?access_?key["']?\s{0,32}(?::|=>?)\s{0,32}["']?([a-z\d/+]{40})(?![\w/+])/dgi,
  // secretlint knows Anthropic's API keys of one length, but not its OAuth or admin tokens.
  anthropic: /\b(sk-ant-[a-z]{2,8}\d\d-[\w-]{40,})/dg,
  google: /\b(AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{40,})/dg,
  jwt: /(?<![\w-])(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,})/dg,
  age: /\b(AGE-SECRET-KEY-1[A-Z\d]{58})/dg,
  "url-signature": /[?&;](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/=-]{32,})/dg,
  cookie:
    /\b(?:set-)?cookie\\?["']?: ?\\?["']?(?=[\w.-]{1,64}=[^\r\n"']{0,256}?[\w%+/-]{16})([^\r\n"'\\]+)/dgi,
  "sql-password":
    /\b(?:identified (?:with \w{1,40} )?by|(?:with|login|encrypted|(?:user|role) \w{1,64}) password) '(?![$<{[%:?*])([^'\n]{4,256})'/dgi,
  netrc: /\bmachine\s{1,16}\S{1,255}\s{1,16}login\s{1,16}\S{1,255}\s{1,16}password {1,16}(?![$<{[])(\S+)/dg,
  pgpass: /^[\w.*-]{1,255}:(?:[56]\d{3}|\*):[a-z_*][\w-]{0,63}:[a-z_*][\w-]{0,63}:(?![$<{[])(\S{4,256})$/dgm,
  "redis-password": valueAfter(/\b(?:requirepass|masterauth) {1,8}/, NOT_A_WORD),
  "password-option": valueAfter(PASSWORD_OPTION),
};

const IN_COMMAND = { ...BY_POSITION, "secret-argument": valueAfter(FLAG_AND_SPACE) };
const IN_PROSE = { ...BY_POSITION, "secret-argument": valueAfter(FLAG_AND_SPACE, NOT_A_WORD) };

export function* byPattern(text: string, isCommand: boolean): Generator<Credential> {
  for (const [rule, pattern] of Object.entries(isCommand ? IN_COMMAND : IN_PROSE)) {
    for (const match of text.matchAll(pattern)) {
      const [start, end] = match.indices?.[1] ?? [0, 0];
      yield { rule, start, end };
    }
  }
}

/** The line that opens or closes a private key. */
const EDGE = /-{4,5} ?(BEGIN|END) ?[A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+/g;
const BASE64 = /[A-Za-z\d+/]{32,}={0,2}/g;
/** The last line of a key may be of any length. */
const LAST_LINE = /^(?:\r?\n|(?:\\r)?\\n)[ \t]*[A-Za-z\d+/]+={0,2}(?=[\r\n"\\]|$)/;

/** Between an edge and the key there may be headers, such as `DEK-Info`. */
const MAX_HEADERS = 300;
/** Between two lines of the key there may be quotes, a line number or a time. */
const MAX_GAP = 100;

interface Body {
  start: number;
  end: number;
}

/** Armoured private keys of any kind: also indented, quoted or behind a log's prefix, and with one end missing. */
export function* privateKeys(text: string): Generator<Credential> {
  const edges = [...text.matchAll(EDGE)];
  const endOf = (edge: RegExpExecArray | undefined) => (edge ? edge.index + edge[0].length : 0);
  // Each stretch between two edges, and those before the first and after the last.
  for (let index = 0; index <= edges.length; index++) {
    const [before, after] = [edges[index - 1], edges[index]];
    const [opens, closes] = [before && before[1] !== "END", after?.[1] === "END"];
    if (!opens && !closes) continue;
    const [from, to] = [endOf(before), after?.index ?? text.length];
    const bodies = bodiesIn(text, from, to);
    const [first, last] = [bodies[0], bodies.at(-1)];
    const start = opens && first && first.start - from <= MAX_HEADERS ? before?.index : undefined;
    const end = closes && last && to - last.end <= 2 * MAX_GAP ? endOf(after) : undefined;
    const rule = "privatekey";
    if (first && start !== undefined) {
      const rest = LAST_LINE.exec(text.slice(first.end, first.end + MAX_GAP))?.[0] ?? "";
      yield { rule, start, end: end ?? first.end + rest.length };
    } else if (last && end !== undefined) {
      yield { rule, start: last.start, end };
    }
  }
}

/** The blocks of Base64. Code that only mentions the armour has none, though it has long names and hashes. */
function bodiesIn(text: string, from: number, to: number): Body[] {
  const bodies: Body[] = [];
  for (const { 0: line, index } of text.slice(from, to).matchAll(BASE64)) {
    const [start, end] = [from + index, from + index + line.length];
    const last = bodies.at(-1);
    if (last && start - last.end <= MAX_GAP) last.end = end;
    else if (/[A-Z]/.test(line) && /[a-z]/.test(line) && /\d/.test(line)) bodies.push({ start, end });
  }
  return bodies;
}
