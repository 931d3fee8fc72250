// A look at only the files that an edit tool names. It reads neither the index nor the list of dirty files.
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { type ByteString, toByteString, toText } from "../git/file-names.ts";
import { realPath } from "../platform/files.ts";
import { sha256Hex } from "../platform/sha256.ts";
import { isSystemError } from "../platform/system-error.ts";
import { attributor, distinctTurns, ownerOf } from "./calls.ts";
import type { Findings } from "./findings.ts";
import { matchesIgnoreRules } from "./ignore-rules.ts";
import type { LookContext, ReportedBefore } from "./moment.ts";
import { markMoves } from "./moves.ts";
import { ABSENT, type Attribution, isSame, type OpenCall, type SeenFile } from "./state.ts";
import { isWorktreePath } from "./worktree-files.ts";

/** By its path in the worktree, the name that the tool gave each file. Files elsewhere are left out. */
export function resolveNames(root: string, names: string[]): Map<ByteString, string> {
  const paths = new Map<ByteString, string>();
  for (const name of names) {
    // The tool writes through symlinks, so the file that changes is the one at the real path.
    const path = relative(root, realPathOfNewFile(resolve(root, name)));
    if (path !== "" && !isAbsolute(path) && path.split(sep)[0] !== "..")
      paths.set(toByteString(path.replaceAll(sep, "/")), name);
  }
  return paths;
}

function realPathOfNewFile(path: string): string {
  try {
    return realPath(path);
  } catch (error) {
    if (!isSystemError(error) || dirname(path) === path) throw error;
    return join(realPathOfNewFile(dirname(path)), basename(path));
  }
}

/** Before an edit, or after it if the interval has an `ending`. It updates `state.edits`. */
export async function lookAtFiles(
  context: LookContext,
  names: Map<ByteString, string>,
  reportedBefore?: ReportedBefore,
): Promise<Findings> {
  const { state, files, interval, now } = context;
  const { ending } = interval;
  const findings: Findings = { changes: [], gaps: [] };
  const edits = new Map(state.edits);
  const others = attributor({
    ...interval,
    calls: interval.calls.filter((call) => call !== ending),
    ending: undefined,
  });

  for (const [path, name] of names) {
    const reason = edits.has(path) ? undefined : await reasonToSkip(context, path);
    if (reason) {
      if (ending) findings.gaps.push({ reason, path, owners: [ownerOf(ending)] });
      continue;
    }
    const known = edits.get(path);
    const after = files.see(path, known?.latest);
    const changedAt = files.changedAt(path);
    const isUntouched = known ? isSame(known.latest, after) : changedAt < (state.look?.at ?? 0);
    const othersWork = others({ path, changedAt });

    /** The versions that the file went through since it was last seen, each with who made it. */
    let steps: [SeenFile, Attribution][] = isUntouched ? [] : [[after, othersWork]];
    if (ending && !isUntouched) {
      const isDirect = known !== undefined && ending.status === "running";
      const needsReport = !isDirect || othersWork.origin !== "outside";
      const before = needsReport
        ? reportedVersion(context, path, name, after, known?.latest, reportedBefore)
        : undefined;
      const edit = editAttribution(ending, before !== undefined || isDirect, othersWork);
      steps = before
        ? [
            [before, othersWork],
            [after, edit],
          ]
        : [[after, edit]];
    }

    let { latest, first, at: since = now } = known ?? {};
    for (const [index, [seen, attribution]] of steps.entries()) {
      // Readers order changes by time, so each step gets a time of its own.
      const at = now - (steps.length - 1 - index);
      if (!latest) first = { seen, at, attribution };
      else if (!isSame(latest, seen))
        findings.changes.push({ path, before: latest, after: seen, since, at, attribution });
      latest = seen;
      since = at;
    }
    edits.set(path, { latest: after, at: now, first });
  }
  state.edits = [...edits];
  markMoves(findings.changes, files, context.snapshots);
  return findings;
}

function editAttribution(call: OpenCall, isAccountedFor: boolean, others: Attribution): Attribution {
  if (isAccountedFor) return { origin: "agent", basis: "edit", owners: [ownerOf(call)] };
  const owners = distinctTurns([...(others.origin === "outside" ? [] : others.owners), call]);
  return { origin: "ambiguous", basis: null, owners };
}

function reportedVersion(
  { files }: LookContext,
  path: ByteString,
  name: string,
  after: SeenFile,
  lastSeen: SeenFile | undefined,
  reportedBefore: ReportedBefore | undefined,
): SeenFile | undefined {
  const present = after.version ? files.bytes(path) : null;
  const report = present === undefined ? undefined : reportedBefore?.(name, present);
  if (report === undefined) return undefined;
  if (report === null) return ABSENT;
  // A tool reports text, which may have lost the file's carriage returns.
  const asReported = Buffer.from(report);
  const withCrlf = Buffer.from(asReported.toString("latin1").replace(/\r?\n/g, "\r\n"), "latin1");
  if ([asReported, withCrlf].some((bytes) => sha256Hex(bytes) === lastSeen?.version?.sha256)) return lastSeen;
  const isCrlf = present?.includes("\r\n") && !asReported.includes("\r\n");
  return files.fromBytes(
    isCrlf ? withCrlf : asReported,
    (lastSeen?.version ?? after.version)?.mode ?? "file",
  );
}

async function reasonToSkip(context: LookContext, path: ByteString): Promise<string | undefined> {
  if (!isWorktreePath(path)) return "git_directory";
  if (context.files.isNested(path)) return "nested_repository";
  if (!(await matchesIgnoreRules(context, path))) return undefined;
  // A tracked file is not ignored, whatever the rules say, and only Git knows whether it is tracked.
  const tracked = await (await context.openGit()).records([
    "ls-files",
    "-z",
    "--",
    `:(literal)${toText(path)}`,
  ]);
  return tracked.length > 0 ? undefined : "ignored";
}
