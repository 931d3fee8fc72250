// Changed files, each with its hunks, and what could not be shown.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { thousands } from "../../../reports/words.ts";
import type { SentFile } from "../../answers/diff.ts";
import { useAnswer } from "../answers.ts";
import { linkTo } from "../route.ts";
import { Code, type CodeRow } from "./code.tsx";
import { Answered, Callout, useIsNear } from "./page.tsx";
import { revealed } from "./text.tsx";

const MAX_LISTED = 20;
const KINDS: Record<string, CodeRow["kind"]> = { "+": "added", "-": "removed", "\\": "note" };

/** What to put above an added line, by its number. */
type Annotate = (line: number, hunk: number) => ComponentChildren;

function rowsOf({ hunks }: SentFile, annotate?: Annotate): CodeRow[] {
  const numbers = (before?: number, after?: number) =>
    [before, after].map((each) => <span class="number">{each}</span>);
  return hunks.flatMap(({ header, lines }, hunk) => {
    let [before = 0, after = 0] = /^@@ -(\d+)\S* \+(\d+)/.exec(header)?.slice(1).map(Number) ?? [];
    const rows = lines.map((line): CodeRow => {
      const kind = KINDS[line.charAt(0)] ?? "same";
      const above = kind === "added" && annotate?.(after, hunk);
      const margin = numbers(
        kind === "same" || kind === "removed" ? before++ : undefined,
        kind === "same" || kind === "added" ? after++ : undefined,
      );
      return { kind, text: line.slice(1), margin, above };
    });
    return [{ kind: "note", text: header, margin: numbers() }, ...rows];
  });
}

interface ChangedFileProps {
  file: SentFile;
  annotate?: Annotate;
  isTarget?: boolean;
}

export function ChangedFile({ file, annotate, isTarget }: ChangedFileProps) {
  const { path, oldPath, status, modes, isBinary, added, removed } = file;
  const rows = useMemo(() => rowsOf(file, annotate), [file]);
  const notes = [
    status === "renamed" ? `renamed from ${revealed(oldPath)}` : status !== "modified" && status,
    new Set(modes).size > 1 && `mode ${modes.join(" → ")}`,
    isBinary && "binary",
  ];
  return (
    <div class="changed-file">
      <details open>
        <summary data-stop data-target={isTarget}>
          <code>{revealed(path)}</code> <span class="faint">{notes.filter(Boolean).join(", ")}</span>{" "}
          {added > 0 && <span class="good">+{thousands(added)}</span>}{" "}
          {removed > 0 && <span class="bad">−{thousands(removed)}</span>}
        </summary>
        <Code path={path} rows={rows} />
      </details>
      {status !== "deleted" && (
        <a href={linkTo("file", { path })} aria-label={`Origins of ${path}`}>
          Origins
        </a>
      )}
    </div>
  );
}

export function PathList({ paths }: { paths: string[] }) {
  return (
    <span class="paths">
      {paths.slice(0, MAX_LISTED).map((path) => (
        <code key={path}>{revealed(path)}</code>
      ))}
      {paths.length > MAX_LISTED && `and ${thousands(paths.length - MAX_LISTED)} more`}
    </span>
  );
}

/** Of a Run, or of one turn of a conversation. It is asked for again when `version` changes. */
export function RecordedDiff({ id, turn, version }: { id: string; turn?: string; version: string | number }) {
  const [ref, isNear] = useIsNear<HTMLDivElement>();
  const answer = useAnswer("diff", isNear ? { id, turn } : null, version);
  return (
    <div ref={ref}>
      <Answered answer={answer}>
        {({ files, omitted, warnings }) => (
          <div class="stack">
            {warnings.map((warning) => (
              <Callout key={warning}>{warning}</Callout>
            ))}
            {omitted.map(({ cause, paths }) => (
              <Callout key={cause}>
                {paths.length > 0 ? "Not shown" : "Gap"}: {cause}. <PathList paths={paths} />
              </Callout>
            ))}
            {files.map((file, index) => (
              <ChangedFile key={index} file={file} />
            ))}
            {files.length + omitted.length === 0 && <p class="faint">No file was left changed.</p>}
          </div>
        )}
      </Answered>
    </div>
  );
}
