// The diff for `show --html`.
import type { Repository } from "../engine/repository.ts";
import { GitError } from "../git/git.ts";
import { SlipwayError } from "../protocol/errors.ts";
import { diffOf } from "../query/diff.ts";
import type { Subject } from "../query/subject.ts";
import type { PageChanges } from "../reports/html/changes.ts";
import { messages } from "./messages.ts";

/** Where there is no diff to be had, the page says why in its place. */
export async function changesForPage(repository: Repository, subject: Subject): Promise<PageChanges> {
  const { id } = subject;
  try {
    const diff = await diffOf(repository, subject, {
      paths: [],
      includesAmbiguous: false,
      hasBinaryPatches: false,
    });
    if (diff.files.length > 0)
      messages.warn("The page has the diff, with the changed lines just as they were written.");
    return { id, ...diff };
  } catch (error) {
    if (!(error instanceof SlipwayError || error instanceof GitError)) throw error;
    return { id, files: [], omitted: [], warnings: [error.message] };
  }
}
