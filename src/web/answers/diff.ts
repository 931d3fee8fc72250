// The changes of a turn, a conversation or a Run.
import { toBytes, toText } from "../../git/file-names.ts";
import { diffOf } from "../../query/diff.ts";
import { type Subject, selectSubject } from "../../query/subject.ts";
import { type FileDiff, fileStatusOf, lineCountsOf } from "../../reports/patch.ts";
import { omissionWords } from "../../reports/words.ts";
import type { Question } from "../question.ts";

const decoded = (line: string): string => toBytes(line).toString();

export const sentFile = (file: FileDiff) => ({
  path: toText(file.path),
  oldPath: toText(file.oldPath),
  status: fileStatusOf(file),
  modes: [file.before?.mode, file.after?.mode].filter((mode) => mode !== undefined),
  isBinary: file.binaryPatch !== null,
  ...lineCountsOf(file),
  hunks: file.hunks.map(({ header, lines }) => ({ header: decoded(header), lines: lines.map(decoded) })),
});

export type SentFile = ReturnType<typeof sentFile>;

export async function diffAnswer(question: Question) {
  const named = await selectSubject(question.repository, question.required("id"), { turns: false });
  const turn = question.text("turn");
  const subject: Subject = turn === undefined ? named : { kind: "turn", id: turn, conversationId: named.id };
  const request = { paths: [], includesAmbiguous: false, hasBinaryPatches: false };
  const { files, omitted, warnings } = await diffOf(question.repository, subject, request);
  return {
    files: files.map(sentFile),
    omitted: Array.from(
      Map.groupBy(omitted, ({ reason }) => reason),
      ([reason, group]) => ({ cause: omissionWords(reason), paths: group.flatMap(({ path }) => path ?? []) }),
    ),
    warnings,
  };
}
