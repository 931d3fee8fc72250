// The design, tasks and spec files that a Run declared, as they are in the worktree.
import { join } from "node:path";
import { readArrival } from "../../engine/arrival.ts";
import type { History } from "../../engine/load.ts";
import type { Repository } from "../../engine/repository.ts";
import { readSmallFile } from "../../platform/disk.ts";
import { realPath } from "../../platform/files.ts";
import { nativeDisk } from "../../platform/native-disk.ts";
import { lineageOf } from "../../reports/lineage.ts";

const ROLES = ["design", "tasks", "spec"];
const MAX_FILE = 16 * 1024 * 1024;

export interface DeclaredFile {
  path: string;
  role: string;
  /** Its name in the archive. */
  name: string;
  /** Undefined if it is left out. */
  content: Buffer | undefined;
  /** `same` or `changed` since the Run last hashed it, or else why it has no hash. */
  status: string;
}

export async function declaredFiles(repository: Repository, history: History): Promise<DeclaredFile[]> {
  const roles = new Map<string, string>();
  for (const event of history.run.declarations) {
    for (const { path, role } of [...event.reads, ...event.writes])
      if (role !== null && ROLES.includes(role)) roles.set(path, role);
  }
  if (roles.size === 0) return [];
  const recorded = lastHashes(history);
  // A journal from elsewhere can name any file here, such as one with keys. It cannot know that file's hash.
  const isFetched = readArrival(repository, history.run.id) !== undefined;
  const root = repository.workspace.worktree_root;
  return (await repository.worktree.hashFiles([...roles.keys()], "follow")).map(
    ({ path, sha256, reason }) => {
      const status = reason ?? (sha256 === recorded.get(path) ? "same" : "changed");
      const isTaken = status === "same" || (status === "changed" && !isFetched);
      const content = isTaken ? readSmallFile(nativeDisk(), realPath(join(root, path)), MAX_FILE) : undefined;
      // No `.gitignore`, `.gitattributes` or `..` may take effect inside the archive. `_.x` makes way for `.x`.
      const name = `files/${path.replace(/(^|[/\\])(?=_*\.)/g, "$1_")}`;
      return { path, role: roles.get(path) ?? "", name, content, status };
    },
  );
}

function lastHashes({ run, records }: History): Map<string, string | null> {
  const files = lineageOf(run, records).flatMap(({ inputs, outputs }) => [
    ...inputs.filter(({ kind }) => kind === "file").map(({ name, sha256 }) => [name, sha256] as const),
    ...outputs.map(({ path, sha256 }) => [path, sha256] as const),
  ]);
  return new Map(files);
}
