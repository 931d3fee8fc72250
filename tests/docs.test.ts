import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { PROJECT, Sandbox } from "./support/sandbox.ts";
import { testWith } from "./support/tools.ts";

const PAGES = ["README.md", ...new Bun.Glob("docs/*.md").scanSync(PROJECT)];

const tokensOf = (page) =>
  new MarkdownIt({ html: true }).parse(readFileSync(join(PROJECT, page), "utf8"), {});

const linksIn = (page) =>
  tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []);

/** As GitHub makes them from headings. */
const anchorsIn = (page) =>
  tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === "heading_open")
    .map(({ children }) => children.map(({ content }) => content).join(""))
    .map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );

function resolves(page, link) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(PROJECT, target)) && (!anchor || anchorsIn(target).includes(anchor));
}

test("every relative link and anchor in the manual resolves", () => {
  const links = PAGES.flatMap((page) => linksIn(page).map((link) => [page, link]));
  const relative = links.filter(([, link]) => !/^https?:/.test(link));
  expect(relative.length).toBeGreaterThan(PAGES.length);
  expect(relative.filter(([page, link]) => !resolves(page, link))).toEqual([]);
});

testWith("bash", "node")("the README's Run ends in ten lines, and passes its checks", () => {
  const { content } = tokensOf("README.md").find((token) => token.content.startsWith("slipway run"));
  expect(content.trimEnd().split("\n")).toHaveLength(10);
  const box = new Sandbox();
  box.commit({ "report.js": "exports.toJson = JSON.stringify;\n" });
  const slipway = `slipway() { ${box.program.map((word) => `'${word}'`).join(" ")} "$@"; }`;

  const { code, stderr } = box.exec(["bash", "-ec", `${slipway}\n${content}`]);
  expect(code, stderr).toBe(0);
  expect(box.ok(["show", "--json"]).json).toMatchObject({ state: "ended", passes_checks: true });
  box.commit({});
  expect(box.ok(["why", "HEAD", "--json"]).json.runs).toMatchObject([{ match: "tree" }]);
});
