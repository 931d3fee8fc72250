// Made-up credentials in the shapes that each rule knows. They are put together here, so that no
// scanner takes this file for a leak.
const fill = (length, alphabet = "aB3dE5gH7jK9mN1pQ") => alphabet.repeat(length).slice(0, length);
const hex = (length) => fill(length, "0f1e2d3c4b5a");
const each = (prefixes, rest) => prefixes.split(" ").map((prefix) => prefix + rest);
const OPENAI_MARK = btoa("OpenAI");

export const pem = (kind) =>
  ["BEGIN", "END"]
    .map((edge) => `-----${edge} ${kind}PRIVATE KEY-----`)
    .join(`\nMI${fill(62)}\n${fill(64)}\n`);

/** By rule: each form that it matches, as the secret alone or as [before, secret, after]. */
export const SECRETLINT_SAMPLES = {
  aws: [
    ...each("AKIA ASIA AGPA AIDA AROA AIPA ANPA ANVA A3TX", fill(16, "Q7W2")),
    ["aws_secret_access_key = ", fill(40), " "],
    ['{"SecretAccessKey": "', fill(40), '"}'],
    ["aws_secret_access_key = ", `${fill(39)}/`, "\n"],
  ],
  npm: [`npm_${fill(36)}`],
  slack: [
    ...each("xoxb xoxp xoxa xoxo xoxr xapp", `-1-${fill(12)}-${fill(24)}`),
    `https://hooks.slack.com/services/T${fill(8)}/B${fill(8)}/${fill(24)}`,
  ],
  openai: [`sk-${fill(20)}${OPENAI_MARK}${fill(20)}`, `sk-proj-${fill(74)}${OPENAI_MARK}${fill(74)}`],
  anthropic: [`sk-ant-api03-${fill(93)}AA`, `sk-ant-oat01-${fill(95)}`],
  groq: [`gsk_${fill(52)}`],
  huggingface: [`hf_${fill(34, "aBcDe")}`],
  linear: [`lin_api_${fill(40)}`],
  notion: [`ntn_${fill(11, "123")}${fill(35)}`],
  sendgrid: [`SG.${fill(22)}.${fill(43)}`],
  shopify: each("shppa shpca shpat shpss", `_${fill(32)}`),
  stripe: each("sk_live sk_test rk_live rk_test", `_${fill(24)}`),
  github: [
    ...each("ghp gho ghu ghs ghr", `_${fill(36)}`),
    `github_pat_${fill(82)}`,
    `ghs_12345_${fill(36)}.${fill(60)}.${fill(43)}`,
  ],
  gitlab: [`glpat-${fill(20)}`],
  grafana: [`glc_${fill(40)}`, `glsa_${fill(32)}_${hex(8)}`],
  "1password": [`ops_${btoa(JSON.stringify({ secretKey: fill(90) }))}`],
  "hashicorp-vault": [...each("hvs hvr", `.${fill(95)}`), `hvb.${fill(140)}`],
  vercel: each("vcp vci vca vcr vck", `_${fill(24)}`),
  databricks: [`dapi${hex(32)}`],
  docker: [`dckr_pat_${fill(27)}`],
  figma: [`figd_${fill(40)}`],
  cloudflare: each("cfk cfut cfat", `_${fill(40)}${hex(8)}`),
  tailscale: [`tskey-auth-${fill(12)}-${fill(32)}`],
};

/** Each spelling has a `%` where the secret is. */
const spelled = (secret, ...spellings) => spellings.map((text) => text.split("%").toSpliced(1, 0, secret));

/** What slipway's own rules find. */
export const POSITIONAL_SAMPLES = {
  privatekey: [
    ...["", "RSA ", "EC ", "DSA ", "OPENSSH ", "ENCRYPTED "].map(pem),
    ...["\\n", "\r\n", "\n    ", "\n+", '\\n" +\n  "', "\n12:00:01 INFO "].map((end) =>
      pem("").replaceAll("\n", end),
    ),
    pem("").replace(`${fill(64)}\n`, ""),
    pem("RSA ").replace("\n", `\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,${hex(32).toUpperCase()}\n\n`),
    pem("PGP ").replaceAll("KEY-", "KEY BLOCK-").replace("\n", "\nVersion: 2\n\n"),
    ["", pem("").replace(/-+END.*/, fill(10)), "\n3 tests passed"],
    ["the last lines:\n", pem("").replace(/.*\n/, ""), ""],
    ["", `Private-Lines: 1\n${fill(48)}`, "\nPrivate-MAC: 00"],
  ],
  google: [`AIza${fill(35)}`, `GOCSPX-${fill(28)}`],
  jwt: [`eyJ${fill(20)}.eyJ${fill(30)}.${fill(43)}`],
  age: [`AGE-SECRET-${"KEY"}-1${fill(58, "Q7W2")}`],
  "url-signature": spelled(fill(44), "https://example.invalid/a?sv=1&sig=%&se=2"),
  cookie: spelled(`theme=dark; sid=${fill(24)}`, "curl -H 'Cookie: %' localhost", "< Set-Cookie: %\r\n"),
  "sql-password": spelled(
    "swordfish",
    "CREATE USER app IDENTIFIED BY '%';",
    "alter role app with password '%';",
  ),
  netrc: spelled("swordfish", "machine example.invalid\n  login me\n  password %\n"),
  pgpass: spelled("swordfish", "localhost:5432:shop:app:%\n"),
  "redis-password": spelled(fill(12), "requirepass %\n"),
  "password-option": spelled(
    "swordfish",
    "mysql -u root -p% shop",
    "sshpass -p % ssh -p 222222 host",
    "docker login -u me -p % host",
    "redis-cli -a % ping",
  ),
  "secret-setting": [
    ...[fill(12), "swordfish", "p@ss#W0rd!"].flatMap((password) =>
      spelled(
        password,
        "DB_PASS=%\r\nDB_HOST=localhost",
        "export MYSQL_PWD='%'",
        "SMTP_PASSWORD_2=%\n",
        '{"client_secret": "%", "id": 1}',
        '{"log":"{\\"clientSecret\\":\\"%\\"}"}',
        "db:\n  password: %\n  user: app",
        "  - passphrase: '%' # old",
        "password: |\n  %\nuser: app",
        '[db]\npassword = "%"',
        "[client]\npassword = %\n",
        "spring.datasource.password=%\n",
        "<password>%</password>",
        "<password><![CDATA[%]]></password>",
        '<add key="DbPassword" value="%" />',
        '<user name="app" password="%"/>',
        '<entry key="db.password">%</entry>',
        "<key>Password</key>\n<string>%</string>",
        "- name: DB_PASSWORD\n  value: %\n",
        '{"name":"DB_PASS","value":"%"}',
        "Server=db;User Id=app;Password=%;Encrypt=true",
        "host=db password=% dbname=shop",
        "define('DB_PASSWORD', '%');",
        "'password' => '%',",
        'os.environ["DB_PASS"] = "%"',
        "ENV DB_PASS %\n",
        "java -Djavax.net.ssl.keyStorePassword=% -jar app.jar",
      ),
    ),
    ...spelled("correct horse battery staple", 'password: "%"'),
    ...spelled(
      fill(32),
      "api_key: %\n",
      "{ accessToken: '%' }",
      '"auth": "%"',
      "_auth=%\n",
      "STRIPE_KEY=%\n",
      "secret_key_base: %\n",
      "client-key-data: %\n",
      "PRIVATE-TOKEN: %\n",
      "AccountName=shop;AccountKey=%;EndpointSuffix=example.invalid",
      "Driver=x;Uid=app;Pwd=%;",
      "GET /orders?access_token=%&page=2",
      "deploy --access-key=% --now",
    ),
    ...spelled(fill(3000), "refresh_token: %\n", '"secret": "%"', "<secret>%</secret>"),
  ],
  "url-password": [
    ["psql postgres://app:", fill(12), "@db.example.invalid/shop"],
    ["redis-cli -u redis://:", "p@ss:w0rd", "@localhost"],
  ],
  "url-token": [["git clone https://", hex(40), ":x-oauth-basic@github.com/example/shop"]],
  "authorization-header": [
    ['curl -H "Authorization: Bearer ', fill(30), '" localhost'],
    ["curl -H 'X-Api-Key: ", fill(30), "' localhost"],
  ],
  "secret-flag": [
    ["deploy --api-key=", fill(12), " --now"],
    ["mysql --password='", "four plain words here", "' shop"],
  ],
  "secret-argument": [
    ["docker login --password ", fill(12), " example.invalid"],
    ["deploy --auth-token '", "four plain words here", "' --now"],
  ],
  "secret-variable": [
    ["PGPASSWORD=", fill(12), " psql"],
    ['DB_PASSWORD="', "four plain words here", '" make test'],
    ["npm config set //example.invalid/:_authToken=", hex(36), " && npm publish"],
  ],
  "curl-user": [["curl -u admin:", fill(12), " localhost"]],
};

export const [TOKEN] = SECRETLINT_SAMPLES.github;
