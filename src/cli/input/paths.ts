// Paths on the command line, among them --reads, --writes and --role, which `declare` and `done` share.
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fromRoot, physical, realPath } from "../../platform/files.ts";
import { usageError } from "../../protocol/errors.ts";
import type { Declaration } from "../../run/decide/report.ts";
import type { Args, Context, Values } from "../command.ts";

/** The directory that the command was given in: the current one, or that of `--root`. */
export const directoryOf = ({ root }: Context): string =>
  realPath(statSync(root).isDirectory() ? root : dirname(root));

const MAX_PATHS = 500;
const MAX_PATH_LENGTH = 4096;

const PATHS = { type: "string", multiple: true, valueHint: "PATH", completes: "path" } as const;

export const DECLARATION_FLAGS = {
  reads: { ...PATHS, description: "A file that this Action works from; repeatable" },
  writes: { ...PATHS, description: "A file that this Action produces; repeatable" },
  role: {
    type: "string",
    valueHint: "ROLE",
    description: "What those files are to the Run, such as design, tasks or spec",
    completes: ["design", "tasks", "spec"],
  },
} satisfies Args;

const invalid = (message: string) => usageError("invalid_usage", message);

/** Undefined if no file is named. */
export async function readDeclaration(
  { reads, writes, role }: Values<typeof DECLARATION_FLAGS>,
  context: Context,
): Promise<Declaration | undefined> {
  const all = [...reads, ...writes];
  if (all.length === 0 && role === undefined) return undefined;
  if (all.length === 0) throw invalid("--role goes with --reads or --writes.");
  if (all.length > MAX_PATHS) throw invalid(`Declare at most ${MAX_PATHS} files at a time.`);
  if (all.some((path) => path === "" || path.length > MAX_PATH_LENGTH))
    throw invalid(`A path is 1 to ${MAX_PATH_LENGTH} characters.`);
  if (role !== undefined && !/^[a-z][a-z0-9-]{0,31}$/.test(role))
    throw invalid("A role is up to 32 lowercase letters, digits and dashes, such as design, tasks or spec.");

  const { worktree_root: root } = await context.workspace();
  const here = directoryOf(context);
  const place = (paths: string[]) => [
    ...new Set(paths.map((path) => fromRoot(root, physical(resolve(here, path))) || ".")),
  ];
  return { reads: place(reads), writes: place(writes), role: role ?? null };
}
