// Lines of code, for a file or a diff. They are coloured and drawn a block at a time, as the reader comes near.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { highlightLines } from "./highlight.ts";
import { useIsNear } from "./page.tsx";
import { revealed } from "./text.tsx";

const BLOCK = 400;
/** As in code.css. */
const LINE_HEIGHT = 20;

export interface CodeRow {
  /** A `note` is no part of the file: the heading of a hunk, or Git's remark on a missing line feed. */
  kind: "same" | "added" | "removed" | "note";
  text: string;
  /** What goes before the text, in columns: line numbers, or an origin. */
  margin?: ComponentChildren;
  /** What goes on a line of its own, above it. */
  above?: ComponentChildren;
  classes?: string;
  /** The address names it. */
  isTarget?: boolean;
}

interface CodeProps {
  path: string;
  rows: CodeRow[];
}

const SIGNS = { same: "", added: "+", removed: "−", note: "" };

function Rows({ path, rows }: CodeProps) {
  const tokens = useMemo(() => {
    const texts = rows.map(({ kind, text }) => (kind === "note" ? "" : revealed(text.replace(/\r$/, ""))));
    return highlightLines(path, texts);
  }, [path, rows]);
  return rows.map(({ kind, text, margin, above, classes = "", isTarget }, index) => (
    <>
      {above}
      <div class={`row ${kind} ${classes}`} data-target={isTarget} tabIndex={isTarget ? -1 : undefined}>
        {margin}
        <span class="sign">{SIGNS[kind]}</span>
        <code>
          {kind === "note"
            ? revealed(text)
            : tokens[index]?.map(({ text, classes }) =>
                classes ? <span class={classes}>{text}</span> : text,
              )}
        </code>
      </div>
    </>
  ));
}

function RowBlock({ path, rows }: CodeProps) {
  const [ref, isNear] = useIsNear<HTMLDivElement>(rows.some(({ isTarget }) => isTarget));
  return (
    <div ref={ref} style={{ minHeight: `${rows.length * LINE_HEIGHT}px` }}>
      {isNear && <Rows path={path} rows={rows} />}
    </div>
  );
}

export function Code({ path, rows }: CodeProps) {
  // The same elements again are not drawn again, when something else on the page changes.
  const blocks = useMemo(
    () =>
      Array.from({ length: Math.ceil(rows.length / BLOCK) }, (_, index) => (
        <RowBlock key={index} path={path} rows={rows.slice(index * BLOCK, (index + 1) * BLOCK)} />
      )),
    [path, rows],
  );
  return <div class="code">{blocks}</div>;
}
