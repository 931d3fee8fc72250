// What a reviewer should know of a commit, whatever its evidence says. None of it fails a verification.
import { changesIn, contents, type TreeChange } from "../../git/checkpoint/content.ts";
import { MODE } from "../../git/checkpoint/work.ts";
import { toText } from "../../git/file-names.ts";
import { GitError, git } from "../../git/git.ts";
import { describeObjects } from "../../git/objects.ts";
import { ARCHIVE } from "../../git/tree.ts";
import { plural } from "../../protocol/text.ts";
import { ARCHIVES } from "../../query/archives.ts";
import { AttestationError, MAX_ATTESTATION, parseAttestation } from "../attestation/envelope.ts";
import { CONFIG_FILE, type Policy, SIGNERS_FILE } from "./read.ts";

export interface PolicyNotice {
  code: "nothing_required" | "policy_changed" | "uncovered_files";
  /** Whole sentences. */
  message: string;
  paths: string[];
}

const MAX_NAMED = 10;

/** `base` and `commit` are full IDs. */
export async function policyNotices(
  root: string,
  policy: Policy,
  base: string,
  commit: string,
): Promise<PolicyNotice[]> {
  const changes = await changesIn(root, await forkPoint(root, base, commit), commit);
  const edited = [CONFIG_FILE, SIGNERS_FILE].filter((file) => changes.some(({ path }) => path === file));
  const uncovered = await foreignFiles(root, commit, changes);

  const notices: PolicyNotice[] = [];
  if (policy.required.length === 0) {
    const message = `The base requires no check, so any command that passed will do. List some under required_checks in ${CONFIG_FILE}.`;
    notices.push({ code: "nothing_required", message, paths: [] });
  }
  if (edited.length > 0) {
    const message = `The commit changes the policy, in ${edited.join(" and ")}. That was not applied here, but will judge what comes after the merge.`;
    notices.push({ code: "policy_changed", message, paths: edited });
  }
  if (uncovered.length > 0) {
    const more = uncovered.length > MAX_NAMED ? `, and ${uncovered.length - MAX_NAMED} more` : "";
    const message = `No tree or check covers ${ARCHIVE}, where the commit puts ${plural(uncovered.length, "file")} other than slipway's own: ${uncovered.slice(0, MAX_NAMED).join(", ")}${more}.`;
    notices.push({ code: "uncovered_files", message, paths: uncovered });
  }
  return notices;
}

/** What the base has gained since is not the commit's doing. A shallow clone may have only the base to go by. */
async function forkPoint(root: string, base: string, commit: string): Promise<string> {
  try {
    return String(await git(root, ["merge-base", base, commit])).trim();
  } catch (error) {
    if (error instanceof GitError && !error.timedOut) return base;
    throw error;
  }
}

const IN_ARCHIVE = `^${RegExp.escape(ARCHIVES)}/[^/]+/`;
/** The names that `archive` gives, and its copies of declared documents. */
const ARCHIVE_FILE = new RegExp(
  String.raw`${IN_ARCHIVE}(journal\.jsonl|request\.md|(state|usage)\.json|\.git(attributes|ignore)|steps/\d+-[a-z]+\.md|materials/[0-9a-f]{64}|files/.+\.(md|txt))$`,
);
const DECLARED_COPY = new RegExp(`${IN_ARCHIVE}files/(.+)$`);

/** What `changes` write under `ARCHIVE`, other than archives and attestations. */
async function foreignFiles(root: string, commit: string, changes: TreeChange[]): Promise<string[]> {
  const written = changes.filter(({ path, mode }) => path.startsWith(ARCHIVE) && mode !== MODE.absent);
  const files = written.filter(({ mode }) => mode.startsWith("100"));
  const others = files.filter(({ path }) => !ARCHIVE_FILE.test(path));
  const ours = new Set([
    ...files.filter(({ path }) => ARCHIVE_FILE.test(path)).map(({ path }) => path),
    ...(await coveredCopies(root, commit, others)),
    ...(await attestations(root, others)),
  ]);
  return written.filter(({ path }) => !ours.has(path)).map(({ path }) => toText(path));
}

/** A Run can declare any file, a program too. Its copy is ours only if the tree has the same bytes. */
async function coveredCopies(root: string, commit: string, files: TreeChange[]): Promise<string[]> {
  const copies = files.flatMap(({ path, blob }) => {
    const source = DECLARED_COPY.exec(toText(path))?.[1];
    return source && !source.startsWith(ARCHIVE) ? [{ path, blob, original: `${commit}:${source}` }] : [];
  });
  const originals = await describeObjects(
    root,
    copies.map(({ original }) => original),
  );
  return copies.filter(({ blob, original }) => originals.get(original)?.id === blob).map(({ path }) => path);
}

/** The name counts as well, since one text can be both an attestation and a shell script. */
async function attestations(root: string, files: TreeChange[]): Promise<string[]> {
  const named = files.filter(({ path }) => path.endsWith(".json"));
  const objects = await describeObjects(
    root,
    named.map(({ blob }) => blob),
  );
  const readable = named
    .map((file) => ({ ...file, size: objects.get(file.blob)?.size ?? Infinity }))
    .filter(({ size }) => size <= MAX_ATTESTATION);
  const paths: string[] = [];
  for await (const [{ path }, bytes] of contents(root, readable)) {
    try {
      parseAttestation(new TextDecoder().decode(bytes));
      paths.push(path);
    } catch (error) {
      if (!(error instanceof AttestationError)) throw error;
    }
  }
  return paths;
}
