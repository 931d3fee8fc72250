// The patch of a range of commits, file by file as its lines were attributed.
import { changesIn } from "../git/checkpoint/content.ts";
import { MODE } from "../git/checkpoint/work.ts";
import { toText } from "../git/file-names.ts";
import { describeObjects, readObjects } from "../git/objects.ts";
import { diffPairs } from "../git/text-changes.ts";
import { refusalsOf } from "../protocol/errors.ts";
import { type FileDiff, parsePatchBody } from "../reports/patch.ts";
import { MAX_SNAPSHOT_BYTES } from "../snapshots/snapshots.ts";
import type { AttributedRange } from "./origins/range.ts";

const MAX_CONTENT_MIB = 256;

const { failure } = refusalsOf<"diff_too_large">();

/** One for each of `files`, in their order. A submodule, and a file over 16 MiB, are given as binary. */
export async function diffOfRange(root: string, { base, tip, files }: AttributedRange): Promise<FileDiff[]> {
  const changes = new Map((await changesIn(root, base, tip)).map((each) => [toText(each.path), each]));
  const sideOf = (mode: string = MODE.absent, blob = "") => (mode === MODE.absent ? null : { mode, blob });
  const headers = files.map(({ path, oldPath }) => {
    const [from, to] = [changes.get(oldPath ?? path), changes.get(path)];
    return {
      path: to?.path ?? "",
      oldPath: from?.path ?? "",
      before: sideOf(from?.baseMode, from?.baseBlob),
      after: sideOf(to?.mode, to?.blob),
    };
  });

  const ids = headers.flatMap(({ before, after }) => [before?.blob ?? [], after?.blob ?? []].flat());
  const objects = [...(await describeObjects(root, ids)).values()];
  const blobs = objects.filter(({ type, size }) => type === "blob" && size <= MAX_SNAPSHOT_BYTES);
  if (blobs.reduce((sum, { size }) => sum + size, 0) > MAX_CONTENT_MIB * 1024 * 1024)
    throw failure(
      "diff_too_large",
      `The changed files hold over ${MAX_CONTENT_MIB} MiB. Choose a later base.`,
    );
  const contents = await readObjects(root, blobs);

  const pairs = new Map<object, [Buffer, Buffer]>();
  for (const header of headers) {
    const [old, fresh] = [header.before, header.after].map((side) =>
      side ? contents.get(side.blob) : Buffer.alloc(0),
    );
    if (old && fresh) pairs.set(header, [old, fresh]);
  }
  const bodies = (await diffPairs(pairs.values(), { binary: false })).values();
  return headers.map((header) => ({
    ...header,
    ...(pairs.has(header) ? parsePatchBody(bodies.next().value ?? []) : { hunks: [], binaryPatch: [] }),
  }));
}
