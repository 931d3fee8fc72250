// What pushing a Run's checkpoints would send.
import { checkpointRef } from "../../git/checkpoint/content.ts";
import { MAX_FILE, MAX_TOTAL } from "../../git/checkpoint/work.ts";
import { git } from "../../git/git.ts";
import { describeObjects, inGroups, readObjects } from "../../git/objects.ts";
import { listRunRefs } from "../../git/refs.ts";
import { lastCheckpoint } from "../../run/checkpoints.ts";
import type { Run } from "../../run/run.ts";
import { mayHoldCredential } from "../../secrets/redactor.ts";
import { type Part, textIn } from "../disclosure.ts";
import { refuse } from "../errors.ts";
import { OBJECT_ID } from "./parcel.ts";

const REMEDY = "A checkpoint cannot be redacted, so push without --checkpoints.";

export interface Work {
  /** The last checkpoint, from which the earlier ones are reachable. */
  commit: string;
  /** One for each version of each file that was not committed. */
  parts: Part[];
}

export async function savedWork(root: string, run: Run): Promise<Work> {
  const last = lastCheckpoint(run)?.event.commit;
  if (!last)
    throw refuse("checkpoint_not_found", `Run ${run.id} has no checkpoint. slipway checkpoint makes one.`);
  // A fetched journal could name any commit here, so only one that the Run's own refs hold is sent.
  const refs = (await listRunRefs(root)).filter(({ runId }) => runId === run.id);
  const ref =
    refs.find(({ target }) => target === last) ?? refs.find(({ name }) => name === checkpointRef(run.id));
  if (!ref)
    throw refuse(
      "checkpoint_unreadable",
      `The checkpoints of Run ${run.id} were deleted here, or never fetched.`,
    );

  const bases = run.checkpoints.flatMap(({ event: { base } }) =>
    base !== null && OBJECT_ID.test(base) ? [`^${base}`] : [],
  );
  const input = `${[ref.target, ...new Set(bases)].join("\n")}\n`;
  const listed = await git(root, ["rev-list", "--objects", "--ignore-missing", "--stdin"], { input });
  // Git cuts a path at its first line feed, so a file may be listed with none.
  const paths = new Map(
    Array.from(listed.toString().matchAll(/(\w+) ?([^\n]*)\n/g), ([, id = "", path]) => [id, path]),
  );
  const blobs = [...(await describeObjects(root, [...paths.keys()])).values()].filter(
    ({ type }) => type === "blob",
  );
  if (blobs.reduce((sum, { size }) => sum + size, 0) > MAX_TOTAL)
    throw refuse(
      "checkpoint_too_large",
      `The checkpoints hold over ${MAX_TOTAL} bytes, too much to search and send.`,
    );

  const parts: Part[] = [];
  for (const group of inGroups(blobs, ({ size }) => size, MAX_FILE)) {
    const contents = await readObjects(root, group);
    for (const { id, size } of group) {
      const text = textIn(contents.get(id) ?? Buffer.alloc(0));
      // Most files need not stay in memory for the full search.
      const passages = mayHoldCredential(text) ? [{ content: text, remedy: REMEDY }] : [];
      parts.push({ name: paths.get(id) || id, bytes: size, about: "in a checkpoint", passages });
    }
  }
  return { commit: ref.target, parts };
}
