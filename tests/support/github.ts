// A stand-in for GitHub's API on a Unix socket, which the real gh is pointed at.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** `respond({method, path, query, body})` returns a Response or JSON. Run slipway with `box.spawn` meanwhile. */
export function mockGitHub(box, respond) {
  const socket = join(box.base, "github.sock");
  const requests = [];
  const server = Bun.serve({
    unix: socket,
    async fetch(incoming) {
      const { hostname, pathname, searchParams } = new URL(incoming.url);
      const text = await incoming.text();
      const request = {
        method: incoming.method,
        host: hostname,
        path: pathname,
        query: searchParams,
        body: text && JSON.parse(text),
      };
      requests.push(request);
      const reply = await respond(request);
      return reply instanceof Response ? reply : Response.json(reply);
    },
  });
  const config = join(box.home, ".config/gh");
  mkdirSync(config, { recursive: true });
  writeFileSync(join(config, "config.yml"), `version: 1\nhttp_unix_socket: ${socket}\n`);
  box.env.GH_TOKEN = "dummy";
  return { requests, [Symbol.dispose]: () => void server.stop(true) };
}

const PAGE = 100;

/** GraphQL's reply about `envelope`, as an Issue whose chapters come after 150 comments of discussion. */
export function issueReply(envelope, { query, variables }) {
  const { id, owner, name, number, after = 0 } = variables;
  const { origin } = new URL(envelope.canonical_url);
  if (query.includes("RepositoryInfo"))
    return { data: { repository: { url: `${origin}/${owner}/${name}` } } };
  if (query.includes("comments("))
    return { data: { node: { comments: commentPage(envelope, Number(after)) } } };
  if (id === envelope.issue_id) return { data: { node: issueOf(envelope) } };
  if (envelope.canonical_url === `${origin}/${owner}/${name}/issues/${number}`)
    return { data: { repository: { issue: issueOf(envelope) } } };
  return {
    data: { repository: { issue: null } },
    errors: [{ type: "NOT_FOUND", message: "Could not resolve to an Issue" }],
  };
}

const issueOf = ({ issue_id, issue_number, canonical_url, updated_at, title, body, repository_id }) => ({
  id: issue_id,
  number: issue_number,
  url: canonical_url,
  updatedAt: updated_at,
  title,
  body,
  repository: { id: repository_id },
  labels: { nodes: [] },
  parent: null,
});

function commentPage({ comments }, from) {
  const chatter = Array.from({ length: 150 }, (_, index) => ({
    ...comments[0],
    node_id: `IC_chat${index}`,
    body: "+1",
  }));
  const all = [...chatter, ...comments].map((each) => ({
    id: each.node_id,
    fullDatabaseId: String(each.database_id),
    url: each.url,
    updatedAt: each.updated_at,
    isMinimized: each.is_minimized,
    body: each.body,
    author: { id: each.author_id },
  }));
  return {
    nodes: all.slice(from, from + PAGE),
    pageInfo: { hasNextPage: from + PAGE < all.length, endCursor: String(from + PAGE) },
  };
}
