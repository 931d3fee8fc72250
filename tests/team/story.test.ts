// An author with the real agents and the real gh, a reviewer, and someone who comes later.
import { expect } from "bun:test";
import { delimiter, dirname } from "node:path";
import { SIGNER } from "../attest/support.ts";
import { mockGitHub } from "../support/github.ts";
import { MockModel } from "../support/mock-model.ts";
import { connectAgents, runAgent } from "../support/real-agents.ts";
import { BINARY, Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { authorsClone, freshClone, shareArgs } from "./support.ts";

const URL = "https://github.com/example/example/pull/7";

/** Pull request 7, whose comments are in `comments`. */
function mockPullRequest(box) {
  const comments = [];
  box.env.GH_REPO = "example/example";
  const mock = mockGitHub(box, ({ body: { query, variables } }) => {
    const { id, body } = variables;
    if (query.includes("updateIssueComment")) {
      comments.find((each) => each.id === id).body = body;
      return { data: { posted: { issueComment: { url: URL } } } };
    }
    if (query.startsWith("mutation")) {
      comments.push({ id: `IC_${comments.length}`, body, viewerDidAuthor: true });
      return { data: { posted: { commentEdge: { node: { url: URL } } } } };
    }
    const pullRequest = {
      id: "PR_7",
      number: 7,
      url: URL,
      state: "OPEN",
      comments: { nodes: comments, pageInfo: { hasNextPage: false } },
    };
    return { data: { repository: { pullRequest } } };
  });
  return { comments, ...mock };
}

testWith(
  "claude",
  "codex",
  "gh",
  "ssh-keygen",
)("a pull request is shared, reviewed, amended, squashed and explained", async () => {
  const author = authorsClone({ "export.js": "const formats = loadFormats();\n" }, new Sandbox());
  using model = new MockModel([
    { run: "echo 'formats.add(csvWriter);' >> export.js" },
    { say: "Added it." },
    { run: "echo 'formats.sort(byName);' >> export.js" },
    { say: "Sorted them." },
  ]);
  using github = mockPullRequest(author);
  connectAgents(author, model);
  author.env.PATH = dirname(BINARY) + delimiter + author.env.PATH;
  for (const tool of ["claude", "codex"]) author.ok(["record", "--tool", tool, "--yes"]);
  async function work(agent, prompt, args) {
    expect((await runAgent(author, agent, prompt, { args })).code).toBe(0);
    author.commit({});
    author.git("push", "--quiet", "origin", "csv");
  }
  async function share() {
    const { code, stderr } = await author.spawn(shareArgs(author.keys.author, "--comment", "--pr", "7")).done;
    expect(code, stderr).toBe(0);
  }

  await work("claude", "Add a CSV export for Zebulon");
  await share();
  const [{ body: firstSummary }] = github.comments;
  const reviewer = freshClone(author);
  function review() {
    reviewer.git("fetch", "--quiet");
    reviewer.ok(["fetch"]);
    return reviewer.slipway(["verify", "--base", "origin/main", "--commit", "origin/csv"]).code;
  }
  expect(review()).toBe(0);

  await work("codex", "Sort the formats for Zebulon", ["--dangerously-bypass-hook-trust"]);
  expect(review()).toBe(3);
  await share();
  expect(review()).toBe(0);
  expect(github.comments).toHaveLength(1);
  expect(github.comments[0].body).not.toBe(firstSummary);

  reviewer.commit({ "export.js": `"use strict";\n${reviewer.read("export.js")}` });
  reviewer.git("merge", "--quiet", "--squash", "origin/csv");
  reviewer.commit({});
  reviewer.git("push", "--quiet", "origin", "main", ":csv");
  author.git("-C", author.remote, "gc", "--quiet", "--prune=now");

  const later = freshClone(author);
  later.ok(["fetch"]);
  expect(later.exec(["git", "cat-file", "-e", author.git("rev-parse", "HEAD")]).code).not.toBe(0);
  const blame = later.ok(["blame", "export.js", "--json"]).json;
  const shared = { origin: "agent", source: "shared", signer: { name: SIGNER, allowed: true } };
  expect(blame.lines).toMatchObject([{ origin: "unknown" }, { origin: "unknown" }, shared, shared]);
  const why = later.ok(["why", "HEAD", "--json"]);
  expect(why.json.shared).toMatchObject([
    { turns: [{ agent: "claude" }, { agent: "codex" }], checks: [{ name: "test", status: "passed" }] },
  ]);
  expect(why.stdout + github.comments[0].body).not.toContain("Zebulon");
});
