// Whether changes were made on what is checked out here now.
import { git, gitLines } from "../git/git.ts";
import { describeObjects } from "../git/objects.ts";
import { together } from "../platform/process.ts";
import type { ChangeSite } from "../query/turn-changes.ts";

export type Checkout = Omit<ChangeSite, "at">;

const MAX_REFLOG_ENTRIES = 5000;
/** How the reflog begins its entry for a move that only adds to the branch, or amends its last commit. */
const GROWTH = /^(commit|cherry-pick|revert|am|merge |pull(?![^:]*\())/;

export async function currentCheckout(worktree: string): Promise<Checkout> {
  const [objects, branch] = await together([
    describeObjects(worktree, ["HEAD"]),
    git(worktree, ["branch", "--show-current"]),
  ]);
  return { worktree, head: objects.get("HEAD")?.id ?? null, branch: branch.toString().trimEnd() || null };
}

/** The rest of a sentence that begins "The changes were made". Undefined if all were made here. */
export async function whereElse(sites: ChangeSite[], here: Checkout): Promise<string | undefined> {
  const elsewhere = sites.find(({ worktree }) => worktree !== here.worktree);
  if (elsewhere) return `in another worktree, ${elsewhere.worktree}`;
  // Neither is known of an edit that came before the first look at the whole worktree.
  const known = sites.filter(({ head, branch }) => head !== null || branch !== null);
  const other = known.find(({ branch }) => branch !== here.branch);
  if (other) return `on ${branchWords(other)}, and you are on ${branchWords(here)}`;
  if (known.every(({ head }) => head === here.head)) return undefined;
  const earlier = await headsGrownInto(here);
  return known.every(({ head }) => earlier.has(head))
    ? undefined
    : "before a checkout, reset or rebase moved HEAD";
}

const branchWords = ({ branch }: Checkout): string =>
  branch === null ? "a detached HEAD" : `the branch ${branch}`;

/** The commits from which HEAD came to where it is by growth alone. A checkout of another and back is passed over. */
async function headsGrownInto({ worktree, head }: Checkout): Promise<Set<string | null>> {
  const heads = new Set([head]);
  if (head === null) return heads;
  const args = [
    "log",
    "--walk-reflogs",
    "--no-show-signature",
    `-${MAX_REFLOG_ENTRIES}`,
    "--format=%H %gs",
    "HEAD",
    "--",
  ];
  const entries = (await gitLines(worktree, args)).map((line) => line.split(/ (.*)/s));
  for (const [index, [id = "", subject = ""]] of entries.entries()) {
    if (!heads.has(id) || !GROWTH.test(subject)) continue;
    heads.add(subject.startsWith("commit (initial)") ? null : (entries[index + 1]?.[0] ?? id));
  }
  return heads;
}
