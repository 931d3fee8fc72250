// Builds an Issue's envelope from GitHub's GraphQL API.
import * as v from "valibot";
import { describeIssue } from "../protocol/fields.ts";
import { ClassificationError, readManifest } from "../protocol/source/classify.ts";
import { normaliseLineEnds } from "../protocol/text.ts";
import { GhError, GITHUB_COM, ghApi, ghJson } from "./gh.ts";

interface GitHubRepository {
  host: string;
  owner: string;
  name: string;
}

/** Without `repository`, the one that gh takes the directory to be a clone of. */
export type IssueAddress = { number: number; repository?: GitHubRepository } | { id: string };

const ISSUE_URL = /^https:\/\/github\.com\/([\w.-]+)\/([\w.-]+)\/issues\/(\d{1,9})\/?(?:[?#].*)?$/;

/** `12`, `#12` or an Issue's URL on github.com. */
export function parseIssueAddress(text: string): IssueAddress | undefined {
  if (/^#?\d{1,9}$/.test(text)) return { number: Number(text.replace("#", "")) };
  const [, owner, name, number] = ISSUE_URL.exec(text) ?? [];
  return owner && name
    ? { number: Number(number), repository: { host: GITHUB_COM, owner, name } }
    : undefined;
}

const ISSUE_FIELDS = `id number url updatedAt title body repository { id }
  labels(first: 100) { nodes { name } } parent { id url repository { id } }`;
const COMMENTS = `query($id: ID!, $after: String) { node(id: $id) { ... on Issue {
  comments(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id fullDatabaseId url updatedAt isMinimized body author { ... on Node { id } } }
  } } } }`;

const node = v.object({ id: v.string() });
const issue = v.object({
  id: v.string(),
  number: v.number(),
  url: v.string(),
  updatedAt: v.string(),
  title: v.string(),
  body: v.string(),
  repository: node,
  labels: v.object({ nodes: v.array(v.object({ name: v.string() })) }),
  parent: v.nullish(v.object({ id: v.string(), url: v.string(), repository: node })),
});
const comment = v.object({
  id: v.string(),
  fullDatabaseId: v.pipe(v.string(), v.digits()),
  url: v.string(),
  updatedAt: v.string(),
  isMinimized: v.boolean(),
  body: v.string(),
  author: v.nullable(node),
});
const commentPage = v.object({
  pageInfo: v.object({ hasNextPage: v.boolean(), endCursor: v.nullable(v.string()) }),
  nodes: v.array(comment),
});

export type Issue = v.InferOutput<typeof issue>;

async function query<T>(
  server: { cwd: string; host?: string },
  text: string,
  fields: string[],
  data: v.GenericSchema<unknown, T>,
): Promise<T> {
  const reply = v.safeParse(
    v.object({ data }),
    await ghApi(["graphql", "-f", `query=${text}`, ...fields], server),
  );
  if (reply.success) return (reply.output as { data: T }).data;
  throw new GhError(`GitHub's reply is not an Issue: ${describeIssue(reply.issues[0])}.`);
}

export async function fetchIssue(cwd: string, address: IssueAddress): Promise<Issue> {
  if ("id" in address) {
    const text = `query($id: ID!) { node(id: $id) { ... on Issue { ${ISSUE_FIELDS} } } }`;
    return (await query({ cwd }, text, ["-f", `id=${address.id}`], v.object({ node: issue }))).node;
  }
  const text = `query($owner: String!, $name: String!, $number: Int!) {
    repository(owner: $owner, name: $name) { issue(number: $number) { ${ISSUE_FIELDS} } } }`;
  const { host, owner, name } = address.repository ?? (await repositoryOfClone(cwd));
  // -F would make a number of a name such as 2048.
  const fields = ["-f", `owner=${owner}`, "-f", `name=${name}`, "-F", `number=${address.number}`];
  const reply = await query({ cwd, host }, text, fields, v.object({ repository: v.object({ issue }) }));
  return reply.repository.issue;
}

/** `gh api` can fill in the owner and name itself, but not the host, and github.com may have a namesake. */
async function repositoryOfClone(cwd: string): Promise<GitHubRepository> {
  const reply = await ghJson(["repo", "view", "--json", "url"], { cwd });
  const url = v.is(v.object({ url: v.string() }), reply) ? reply.url : "";
  const [, host, owner, name] = /^https?:\/\/([^/]+)\/([^/]+)\/([^/]+)$/.exec(url) ?? [];
  if (host && owner && name) return { host, owner, name };
  throw new GhError("gh did not say which repository this is a clone of.");
}

/** Unchecked. It holds only the comments that the manifest names: the rest is discussion. */
export async function envelopeOf(cwd: string, { parent, ...fetched }: Issue): Promise<unknown> {
  const comments = await fetchComments(cwd, fetched.id, await chapterIds(fetched.body));
  return {
    source_version: 2,
    provider: "github",
    host: GITHUB_COM,
    repository_id: fetched.repository.id,
    issue_id: fetched.id,
    issue_number: fetched.number,
    canonical_url: fetched.url,
    updated_at: fetched.updatedAt,
    fetched_at: new Date().toISOString(),
    title: fetched.title,
    body: fetched.body,
    labels: fetched.labels.nodes.map(({ name }) => name),
    ...(parent && {
      parent: { repository_id: parent.repository.id, issue_id: parent.id, canonical_url: parent.url },
    }),
    comments: comments.map((each) => ({
      node_id: each.id,
      database_id: Number.isSafeInteger(Number(each.fullDatabaseId))
        ? Number(each.fullDatabaseId)
        : BigInt(each.fullDatabaseId),
      url: each.url,
      updated_at: each.updatedAt,
      // GitHub's own name for a deleted account.
      author_id: each.author?.id ?? "ghost",
      is_minimized: each.isMinimized,
      body: each.body,
    })),
  };
}

/** None if there is no usable manifest; classifying the envelope then says why. */
async function chapterIds(body: string): Promise<Set<string>> {
  try {
    return new Set(
      (await readManifest(normaliseLineEnds(body))).sections.map((each) => each.comment_node_id),
    );
  } catch (error) {
    if (error instanceof ClassificationError) return new Set();
    throw error;
  }
}

async function fetchComments(cwd: string, issueId: string, wanted: Set<string>) {
  const found: v.InferOutput<typeof comment>[] = [];
  let after: string[] = [];
  while (found.length < wanted.size) {
    const page = v.object({ node: v.object({ comments: commentPage }) });
    const { nodes, pageInfo } = (await query({ cwd }, COMMENTS, ["-f", `id=${issueId}`, ...after], page)).node
      .comments;
    found.push(...nodes.filter(({ id }) => wanted.has(id)));
    if (!pageInfo.hasNextPage) break;
    after = ["-f", `after=${pageInfo.endCursor}`];
  }
  return found;
}
