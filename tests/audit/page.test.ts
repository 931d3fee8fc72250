import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as fc from "fast-check";
import { chromium } from "playwright-core";
import { timelineChart } from "../../src/reports/html/charts.ts";
import { html } from "../../src/reports/html/html.ts";
import { FakeAgent, recordedSandbox } from "../capture/support.ts";
import { testWith } from "../support/tools.ts";
import { eventfulRun, implementing } from "./support.ts";

const MARKUP = `"'></title></style></pre></svg><img src=x onerror=document.title=1><script>document.title=2</script>&amp;`;
const inChromium = testWith("chromium");

const said = [];
let url = "";
let browser = null;

beforeAll(async () => {
  const executablePath = Bun.which("chromium");
  if (!executablePath) return;
  const { box } = eventfulRun((text) => {
    if (text !== "csv") said.push(text + MARKUP);
    return text + MARKUP;
  });
  url = pathToFileURL(box.ok(["show", "--json", "--html", join(box.base, "page.html")]).json.html).href;
  // Chromium cannot sandbox itself as root.
  browser = await chromium.launch({ executablePath, chromiumSandbox: process.getuid() !== 0 });
});

afterAll(() => browser?.close());

async function open(options) {
  const page = await browser.newPage(options);
  const noticed = [];
  page.on("request", (request) => noticed.push(request.url()));
  page.on("console", (message) => noticed.push(message.text()));
  await page.goto(url);
  return { page, noticed };
}

inChromium(
  "markup in every text stays text, even without the content security policy, and nothing is fetched",
  async () => {
    const { page, noticed } = await open({ bypassCSP: true });
    const text = await page.textContent("main");
    const tags = await page.evaluate(() => [
      ...new Set([...document.querySelectorAll("main *")].map((each) => each.localName)),
    ]);
    const attributes = await page.evaluate(() =>
      [...document.querySelectorAll("main *")].flatMap((each) => each.getAttributeNames()),
    );

    // A command is shown with a shell's quotes.
    expect(said.filter((each) => !text.replaceAll("'\\''", "'").includes(each))).toEqual([]);
    expect(tags.filter((tag) => ["img", "script", "style"].includes(tag))).toEqual([]);
    expect(attributes.filter((name) => /^(on|src)/.test(name))).toEqual([]);
    expect(await page.title()).toEndWith("· slipway");
    expect(noticed).toEqual([url]);
  },
);

inChromium("it follows the colour scheme, within its own policy", async () => {
  const brightness = async (colorScheme) => {
    const { page, noticed } = await open({ colorScheme });
    expect(noticed).toEqual([url]);
    const { backgroundColor, color } = await page.evaluate(() => {
      const { backgroundColor, color } = getComputedStyle(document.body);
      return { backgroundColor, color };
    });
    return [backgroundColor, color].map((each) => (Number(/\d+/.exec(each)[0]) > 127 ? "light" : "dark"));
  };
  expect(await brightness("light")).toEqual(["light", "dark"]);
  expect(await brightness("dark")).toEqual(["dark", "light"]);
});

inChromium("the charts draw every Action and each step's cost to scale, and fit a phone", async () => {
  const { page } = await open({ viewport: { width: 390, height: 800 } });
  const widths = (selector) => page.$$eval(selector, (all) => all.map((each) => each.getBBox().width));
  const actions = await widths("#timeline rect:is(.orient, .implement, .review, .summarize)");
  const [orient, implement] = await widths("#cost rect");

  expect(actions.filter((width) => width > 0)).toHaveLength(9);
  expect(orient / implement).toBeCloseTo(0.091 / 0.603, 2);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("a night's pause does not squeeze the work into a sliver", () => {
  const at = (minutes) => new Date(minutes * 60_000).toISOString();
  const action = (from, to) => ({
    type: "action",
    kind: "orient",
    status: "completed",
    at: at(from),
    ended_at: at(to),
  });
  const { markup } = timelineChart(
    [action(0, 10), { type: "run_stopped", at: at(10), summary: "Stopped" }, action(600, 610)],
    at(610),
  );
  const spans = [...markup.matchAll(/x="([\d.]+)%" width="([\d.]+)%"/g)].map((match) =>
    match.slice(1).map(Math.round),
  );

  expect(spans).toEqual([
    [0, 46],
    [54, 46],
    [46, 7],
  ]);
  expect(markup).toContain("9 h 50 min");
});

test("no string can end a text node or an attribute, or reorder the page", () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(..."<>&\"'\r\0\u202e\u2066"), fc.string({ unit: "binary", maxLength: 1 })),
  });
  fc.assert(
    fc.property(text, (each) =>
      expect(html`${[each]}`.markup.replace(/&(amp|lt|gt|quot|#39);/g, "")).not.toMatch(
        /[<>&"'\r\0\u202e\u2066]/,
      ),
    ),
    { seed: 5 },
  );
});

test("tokens without a price are not called an estimate", () => {
  const { box, id } = implementing();
  box.ok(["usage", "record", "--model", "house-model", "--input", "1", "--output", "1"]);
  box.ok(["show", "--html", "../page.html"]);
  expect(box.read("../page.html")).toContain("unknown</strong><small>no price known</small>");
  expect(box.ok(["attest", id, "--markdown"]).stdout).toContain("### Cost\n\nUnknown: no price is known.\n");
});

const sectionsOf = (page) => Array.from(page.matchAll(/<h2>(.*?)<\/h2>/g), ([, title]) => title);

test("a Run's page has the verdict first, and says why it has no diff", () => {
  const { box } = implementing();
  box.write("csv.ts", "export {};\n");
  box.ok(["show", "--html", "../page.html"]);
  const order = ["Checks", "Findings", "Decisions", "Changes", "Timeline"];
  expect(sectionsOf(box.read("../page.html")).slice(0, 5)).toEqual(order);
  expect(box.read("../page.html")).toContain("it has no checkpoint");
  box.ok(["checkpoint"]);
  expect(box.ok(["show", "--html", "../page.html"]).stderr).toContain("has the diff");
  expect(box.read("../page.html")).toContain("<ins>+export {};</ins>");
});

test("a finding that a later Review did not repeat is not open", () => {
  const { box, id } = implementing();
  for (const name of ["first", "second"]) {
    box.write(name, "");
    box.ok(["done", "-m", "Wrote it"]);
    box.ok(["done", "-m", "Read it", "--finding", `${name}:1: It is empty`]);
    box.ok(["stop"]);
    box.ok(["resume"]);
    box.ok(["done", "-m", "Looked again", "--then", "implement"]);
  }
  const { findings } = box.ok(["show", id, "--json", "--html", "../page.html"]).json;
  expect(findings.map(({ is_open }) => is_open)).toEqual([false, true]);
  expect(box.read("../page.html")).toMatch(/>1<\/strong><small>of 2 .*second:1.*first:1.*superseded/s);
});

test("a conversation's page has its diff as text, and only names a file that is too long", () => {
  const box = recordedSandbox();
  const agent = new FakeAgent(box);
  agent.turn(MARKUP, () => agent.edit("<b>é.txt", `認証 ${MARKUP}\r\n`));
  agent.turn("More", () => agent.edit("long.txt", "line\n".repeat(20_001)));
  box.ok(["show", agent.id, "--html", "../page.html"]);
  const page = box.read("../page.html");
  expect(sectionsOf(page).slice(0, 3)).toEqual(["Conversation", "Changes", "Turns"]);
  expect(page).toContain(html`<ins>${`+認証 ${MARKUP}`}</ins>`.markup);
  expect(page).toMatch(/&lt;b&gt;é.txt.*long.txt.*\+20,001.*Too long/s);
  expect(page).not.toMatch(/<script|<img|<b>|\+line/);
});

test("writing a page warns about sharing it, and a bad path is refused", () => {
  const { box } = implementing();
  expect(box.ok(["show", "--html", "../page.html"])).toMatchObject({
    stdout: `Wrote ${join(box.base, "page.html")}\n`,
    stderr: expect.stringContaining("customers"),
  });
  expect(box.slipway(["show", "--json", "--html", "absent/page.html"]).error.code).toBe("page_not_written");
});
