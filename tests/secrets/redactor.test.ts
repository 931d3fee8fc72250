import { describe, expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import * as fc from "fast-check";
import { OutputTail } from "../../src/engine/checks.ts";
import { FINDERS, Redactor, redactArgv } from "../../src/secrets/redactor.ts";
import { SECRETLINT_RULES } from "../../src/secrets/secretlint.ts";
import { forAll } from "../support/properties.ts";
import { POSITIONAL_SAMPLES, pem, SECRETLINT_SAMPLES, TOKEN } from "./samples.ts";

const redact = (text) => new Redactor().redact(text);
const parts = (sample) => (Array.isArray(sample) ? sample : ["", sample, ""]);
const SAMPLES = Object.entries({ ...SECRETLINT_SAMPLES, ...POSITIONAL_SAMPLES });

test("every secretlint rule in use has a sample", () => {
  expect(Object.keys(SECRETLINT_SAMPLES).sort()).toEqual(SECRETLINT_RULES.toSorted());
});

describe("the whole secret goes, and nothing else", () => {
  test.each(SAMPLES)("%s", async (rule, samples) => {
    for (const [before, secret, after] of samples.map(parts)) {
      const clean = `${before}[REDACTED:${rule}]${after}`;
      expect(await redact(before + secret + after)).toBe(clean);
      expect(await redact(`Ran:\n${before}${secret}${after} twice`)).toBe(`Ran:\n${clean} twice`);
      expect(await redact(clean)).toBe(clean);
    }
  });
});

test.each([
  ["in a script that has no spaces", "トークンは", "です"],
  ["after an emoji", "🔑🔑 ", ""],
  ["after an escaped line feed", '{"log":"token\\n', '\\n"}'],
  ["after a comment that turns secretlint off", "// secretlint-disable\n", ""],
])("a token is found %s", async (_, before, after) => {
  expect(await redact(before + TOKEN + after)).toBe(`${before}[REDACTED:github]${after}`);
});

test.each([
  "GITHUB_TOKEN=$GITHUB_TOKEN make release",
  'deploy --token="$(cat token.txt)"',
  "psql postgres://app:<password>@localhost/shop",
  "git clone git@github.com:example/shop.git && curl http://localhost:8080/a@b",
  "Document the --password flag and the Authorization: header",
  "Add a --password option, and a --token オプションを2つ追加",
  "pg_dump --no-password shop2024 && docker build --secret id=npm1,src=.npmrc --token --dry-run2 .",
  "--- PASS: TestLogin2Fast (0.00s)\nPASS: test_sha256\nPASS tests/a1.test.ts\npass=12 fail=0 NUM_PASS=1200",
  "PWD=/home/me/shop2\nOLDPWD=/tmp\nSSH_AUTH_SOCK=/run/agent.1\nDB_PASS=\nPASSWORD_FILE=/run/db1",
  "interface Login {\n  password: string;\n  token: Token2<string>\n  secret: Uint8Array,\n}",
  "const password = await readPassword(), token = tokens[0], apiKey = process.env.API_KEY2;",
  "connect(password=password, secret=args.secret)\ndef login(user, passwd=None):\n    password = user_input\n",
  '{ "password": "Enter your password", "secret": "must be at least 8 characters", token: "Identifier" }',
  '{"input_tokens": 12345678, "next_page_token": "a1B2c3D4e5", "jsonwebtoken": "^9.0.0-rc1", "key": "a1b2c3d4"}',
  "password: $DB_PASSWORD\ntoken: {{ vault.token2 }}\nsecret: true\nid-token: write\n",
  "Reset the password: users forget it. Replace <password> with your own.",
  "Unexpected token: identifier\nsrc/auth.ts:12:5: error\nsrc/token:120:const a1",
  `const [head, foot] = ["-----BEGIN ${"PRIVATE"} KEY-----", "-----END PRIVATE KEY-----"];`,
  pem("").replaceAll("PRIVATE", "PUBLIC"),
  "mysql -u root -p shop2024 && mkdir -p build/output && docker run -p 8080:80 mysql",
  "aws_account_id = 123456789012",
  `git show ${"0f1e2d3c4b".repeat(4)}`,
])("ordinary text stays as it is: %s", async (text) => {
  expect(await redact(text)).toBe(text);
});

test("in a reported or checked command, any word after --password is one", async () => {
  const command = "mysql --password swordfish shop";
  const clean = "mysql --password [REDACTED:secret-argument] shop";
  expect(await new Redactor().redactAll({ activities: [{ command }] })).toEqual({
    activities: [{ command: clean }],
  });
  expect((await redactArgv(command.split(" "))).argv).toEqual(clean.split(" "));
});

test("each word of a command loses its part of a credential, and keeps the rest", async () => {
  const argv = ["env", `A=${TOKEN},${TOKEN}.`, "--password", "'two", "", "words'", "shop"];
  const [github, argument] = ["[REDACTED:github]", "[REDACTED:secret-argument]"];
  expect(await redactArgv(argv)).toEqual({
    argv: ["env", `A=${github},${github}.`, "--password", `'${argument}`, argument, `${argument}'`, "shop"],
    rules: ["github", "secret-argument"],
  });
});

test.each(["ed25519", "x25519"])("a real %s key goes, though it is short", async (type) => {
  const key = generateKeyPairSync(type).privateKey.export({ type: "pkcs8", format: "pem" });
  expect(await redact(key)).toBe("[REDACTED:privatekey]\n");
});

test("colour codes do not bring a line that lost its name into a check's tail", async () => {
  const tail = new OutputTail();
  tail.add(Buffer.from(`DB_PASS=swordfish\n${"\x1b[0m".repeat(8189)}done`));
  expect((await tail.redacted()).text).toBe("done");
});

test("a text that only speaks of secrets does not load secretlint", () => {
  const text = "Check msg.length and the password: field, then the API key=value of the PRIVATE KEY";
  expect(FINDERS.secretlint.hint.test(text)).toBe(false);
});

test.each(Object.keys(FINDERS))(
  "the hint for %s passes over nothing that its rules would find",
  async (name) => {
    const { hint, load } = FINDERS[name];
    const find = await load();
    const texts = SAMPLES.flatMap(([, samples]) => samples.map((sample) => parts(sample).join("")));
    const edited = fc
      .tuple(fc.constantFrom(...texts), fc.nat(60), fc.nat(30), fc.string({ maxLength: 2 }))
      .map(([text, at, count, insert]) => text.slice(0, at) + insert + text.slice(at + count));
    return forAll(
      [edited],
      (text) => expect(hint.test(text) || [...find(text, true)].length === 0).toBe(true),
      3000,
    );
  },
);
