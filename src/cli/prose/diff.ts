// A diff for a person to read. Unlike the patch, it is text: no byte of a file reaches the terminal as a control.
import stringWidth from "string-width";
import { toBytes, toText } from "../../git/file-names.ts";
import { escapeControls, plural } from "../../protocol/text.ts";
import { type FileDiff, lineCountsOf, patchHeader } from "../../reports/patch.ts";
import { type Screen, textBlock } from "../screen.ts";

const MIN_BAR = 10;
const MAX_BAR = 40;

const shownName = (name: string): string => textBlock(escapeControls(toText(name)));

export function colouredPatch(files: FileDiff[], screen: Screen): string[] {
  const paints: Record<string, Screen["good"]> = { "+": screen.good, "-": screen.bad, "\\": screen.faint };
  return files.flatMap((file) => {
    const isCrlf = file.hunks.every(({ lines }) => lines.every((line) => /^\\|\r$/.test(line)));
    const shown = (line: string) => textBlock(toBytes(isCrlf ? line.replace(/\r$/, "") : line).toString());
    return [
      ...patchHeader(file, shownName).map((line) => screen.strong(line.trimEnd())),
      ...file.hunks.flatMap(({ header, lines }) => [
        screen.notable(shown(header)),
        ...lines.map((line) => paints[line.charAt(0)]?.(shown(line)) ?? shown(line)),
      ]),
    ];
  });
}

export function statLines(files: FileDiff[], screen: Screen): string[] {
  if (files.length === 0) return [];
  const rows = files.map((file) => {
    const { added, removed } = lineCountsOf(file);
    const name = [...new Set([file.oldPath, file.path])].map(shownName).join(" => ");
    return { name, added, removed, count: file.binaryPatch ? "Bin" : String(added + removed) };
  });
  type Row = (typeof rows)[number];
  const most = (measure: (row: Row) => number) => rows.reduce((max, row) => Math.max(max, measure(row)), 0);
  const total = (key: "added" | "removed") => rows.reduce((sum, row) => sum + row[key], 0);

  const countWidth = most(({ count }) => count.length);
  const room = screen.width() - countWidth - "  |  ".length;
  const nameWidth = Math.min(
    most(({ name }) => stringWidth(name)),
    room - MIN_BAR,
  );
  const scale = Math.min(
    1,
    Math.min(room - nameWidth - 1, MAX_BAR) / most(({ added, removed }) => added + removed),
  );
  const bar = (sign: string, lines: number, paint: Screen["good"]) =>
    lines > 0 ? paint(sign.repeat(Math.max(1, Math.floor(lines * scale)))) : "";
  return [
    ...rows.map(({ name, count, added, removed }) => {
      const padding = " ".repeat(Math.max(nameWidth - stringWidth(name), 0));
      const bars = bar("+", added, screen.good) + bar("-", removed, screen.bad);
      return ` ${name}${padding} | ${count.padStart(countWidth)} ${bars}`.trimEnd();
    }),
    ` ${plural(rows.length, "file")} changed, ${plural(total("added"), "insertion")}(+), ${plural(total("removed"), "deletion")}(-)`,
  ];
}
