import { together } from "../platform/process.ts";
import { fileType, type RawFiles, rawFiles } from "../platform/raw-files.ts";
import { createSha256 } from "../platform/sha256.ts";
import { digest, digestOf } from "../protocol/digest.ts";
import { type Observation, type PathEntry, UNBORN } from "../protocol/snapshot.ts";
import { toByteString, toText } from "./file-names.ts";
import { buildSnapshot } from "./fingerprints.ts";
import { GitError, git } from "./git.ts";
import { Inspector, stampOf } from "./inspector.ts";
import { type DirtyPath, parseStatus, STATUS_ARGS } from "./status.ts";

const OWNER_EXECUTE = 0o100;
const MAX_SUBMODULE_DEPTH = 8;

/** Looks at the worktree with two Git processes, and one more for each dirty submodule. */
export async function observe(root: string): Promise<Observation> {
  try {
    const index = createSha256();
    const [output, , files] = await together([
      git(root, STATUS_ARGS),
      git(root, ["ls-files", "--stage", "-z"], { onStdout: (chunk) => index.update(chunk) }),
      rawFiles(),
    ]);
    const status = parseStatus(output, root, files);
    const inspector = new Inspector(files);
    const seen = await survey({ root, files, inspector, depth: 0 }, status.paths);
    const measured = {
      head: status.head,
      index_fingerprint: digestOf(index),
      status_fingerprint: status.fingerprint,
      content_observation_complete: seen.isComplete,
      content_bytes_hashed: inspector.bytesHashed,
      content_byte_limit_exceeded: inspector.byteLimitExceeded,
      content_deadline_exceeded: inspector.deadlineExceeded,
      content_digest: seen.contentDigest,
      stat_digest: seen.statDigest,
      nested_limit_exceeded: inspector.nestedLimitExceeded,
    };
    return { snapshot: buildSnapshot(measured, seen.entries), branch: status.branch };
  } catch (error) {
    if (error instanceof GitError) return { error: error.message };
    throw error;
  }
}

interface Site {
  root: string;
  files: RawFiles;
  inspector: Inspector;
  depth: number;
}

async function survey(site: Site, paths: DirtyPath[]) {
  const root = toByteString(site.root);
  const [content, stats] = [createSha256(), createSha256()];
  const entries: PathEntry[] = [];
  let isComplete = true;

  for (const dirty of paths) {
    const absolute = `${root}/${dirty.path}`;
    const { found, stat } = site.inspector.inspect(absolute);
    const entry: PathEntry = {
      path: toText(dirty.path),
      category: dirty.category,
      state: dirty.state,
      ...found,
    };
    let statStamp = stat ? stampOf(stat) : "";
    let contentStamp = statStamp;

    if (stat && fileType(stat) === "directory") {
      [contentStamp, statStamp] = await stampDirectory(site, dirty, absolute);
      entry.stamp = digest(contentStamp);
    } else if (stat && (found.observation === "regular" || found.observation === "symlink")) {
      contentStamp = `${found.observation} ${found.content_sha256} ${stat.mode & OWNER_EXECUTE}`;
    } else if (stat) {
      entry.stamp = digest(contentStamp);
    }
    content.update(`${dirty.path}\0${contentStamp}\0`);
    stats.update(`${dirty.path}\0${statStamp}\0`);
    entries.push(entry);

    const isUnseen = found.observation === "content_unobserved" || found.observation === "unreadable";
    if (isUnseen || (found.observation === "missing" && !dirty.isGone)) isComplete = false;
  }
  return { entries, isComplete, contentDigest: digestOf(content), statDigest: digestOf(stats) };
}

/** Git lists a repository inside the worktree as one path, however much changes in it. */
async function stampDirectory(
  site: Site,
  dirty: DirtyPath,
  absolute: string,
): Promise<[content: string, stat: string]> {
  const root = `${site.root}/${toText(dirty.path)}`;
  // A name that is not UTF-8 cannot be passed to a process.
  if (dirty.isDirtySubmodule && site.depth < MAX_SUBMODULE_DEPTH && toByteString(root) === absolute) {
    const status = parseStatus(await git(root, STATUS_ARGS), root, site.files);
    // Its own limits, so that the protocol's count of hashed bytes is of the worktree alone.
    const inspector = new Inspector(site.files);
    const seen = await survey({ ...site, root, inspector, depth: site.depth + 1 }, status.paths);
    site.inspector.nestedLimitExceeded ||= inspector.nestedLimitExceeded;
    const state = `${status.head} ${status.fingerprint}`;
    return [`${state} ${seen.contentDigest}`, `${state} ${seen.statDigest}`];
  }
  // Any other directory has its files listed one by one, or is a submodule that matches its commit.
  const stamp = dirty.isDirtySubmodule || dirty.path.endsWith("/") ? site.inspector.stampTree(absolute) : "";
  return [stamp, stamp];
}

/** The paths that differ between two HEADs; undefined if Git can no longer tell, as after a rebase and `git gc`. */
export async function committedPaths(root: string, from: string, to: string): Promise<string[] | undefined> {
  if (from === to) return [];
  const [first = "", second] = [from, to].filter((head) => head !== UNBORN);
  const args = second
    ? ["diff-tree", "-r", "--name-only", "-z", "--end-of-options", first, second]
    : ["ls-tree", "-r", "--name-only", "-z", "--end-of-options", first];
  try {
    return (await git(root, args)).toString("latin1").split("\0").slice(0, -1).map(toText);
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}
