// The origin of the lines of every file under a directory of the worktree, without a `git blame` for each.
import { isBinary } from "../../attribution/lines.ts";
import type { Repository } from "../../engine/repository.ts";
import { git } from "../../git/git.ts";
import { readWorktreeFile } from "./blame.ts";
import { FileRecords } from "./record.ts";
import type { FileLines } from "./turns.ts";

/** Those that Git tracks or does not ignore. `directory` may also be one file. */
export async function worktreePaths(root: string, directory: string): Promise<string[]> {
  const chunks: Uint8Array[] = [];
  const list = ["--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  await git(root, [...list, "--", directory || "."], { onStdout: (chunk) => chunks.push(chunk) });
  return [...new Set(Buffer.concat(chunks).toString().split("\0").slice(0, -1))];
}

/** `files` are the text files that have a recorded change. The lines of all others are only counted. */
export async function attributeDirectory(repository: Repository, directory: string) {
  const root = repository.workspace.worktree_root;
  const paths = await worktreePaths(root, directory);
  const records = await FileRecords.read(repository, paths);

  const files: FileLines[] = [];
  let unrecordedLines = 0;
  for (const path of paths) {
    const bytes = readWorktreeFile(root, path);
    if (!bytes || isBinary(bytes)) continue;
    if (records.changesTo([path]).length === 0) {
      for (let at = 0; at < bytes.length; at = bytes.indexOf(10, at) + 1 || bytes.length) unrecordedLines++;
      continue;
    }
    const history = records.historyOf([path]);
    const content = history.linesOf(bytes);
    const found = history.attribute(content, [...content.ids.keys()], Infinity);
    files.push({ path, lines: found.map((authorship) => ({ authorship })) });
  }
  return { records, paths, files, unrecordedLines };
}
