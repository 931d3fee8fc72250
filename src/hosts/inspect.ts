// What is on disk for one host, and how much of it is ours.
import { sha256Hex } from "../platform/sha256.ts";
import {
  type GeneratedFile,
  generateFiles,
  type Manifest,
  manifestPath,
  parseManifest,
  SENTINEL,
  sentinelPath,
} from "./generate.ts";
import type { Edition, Host, LayoutChoice, Surface } from "./hosts.ts";
import ledger from "./ledger.txt" with { type: "text" };
import { type PathState, readPath } from "./worktree-files.ts";

/** Which build of slipway writes content with a given hash at a given path: this one, an earlier one, or none. */
type Provenance = "current" | "earlier" | "unknown";

export interface Inspected {
  path: string;
  found: PathState;
  holds: Provenance | "missing";
}

export interface InspectedFile extends GeneratedFile, Inspected {
  claim: Provenance | "none";
}

export interface Installation {
  host: Host;
  detected: boolean;
  surface: Surface | undefined;
  edition: Edition;
  manifest: { path: string; found: PathState } & (
    | { state: "absent" | "usable" }
    | { state: "unusable"; problem: string }
  );
  sentinel: Inspected;
  files: InspectedFile[];
  /** When the layout is to change, the files of the installed one that the new one lacks. */
  retired: InspectedFile[];
}

const MAX_MANIFEST_BYTES = 256 * 1024;

/** Every file that any build has generated, as `sha256sum` lists them. `scripts/adapter-ledger.ts` adds to it. */
const LEDGER = new Set(ledger.split("\n"));

/** `wanted.surface` counts only if none is installed, whereas `wanted.edition` overrides the installed one. */
export function inspectHost(root: string, host: Host, wanted: LayoutChoice = {}): Installation {
  const path = manifestPath(host);
  const found = readPath(root, path, MAX_MANIFEST_BYTES);
  const read = readManifest(host, found);
  const usable = read && "claims" in read ? read : undefined;
  const surface = usable?.surface ?? wanted.surface;
  const edition = wanted.edition ?? usable?.edition ?? "original";
  const inspectClaimed = (file: GeneratedFile): InspectedFile => {
    const claimed = usable?.claims.get(file.path);
    return { ...file, ...inspectFile(root, file), claim: claimed ? provenanceOf(file, claimed) : "none" };
  };
  const files = generateFiles(host, { surface, edition });
  const former = usable && usable.edition !== edition ? generateFiles(host, usable) : [];
  return {
    host,
    detected: host.detectedBy.some((directory) => readPath(root, directory).kind === "directory"),
    surface,
    edition,
    manifest:
      read && "problem" in read
        ? { path, found, state: "unusable", problem: whyUnusable(path, found, read.problem) }
        : { path, found, state: usable ? "usable" : "absent" },
    sentinel: inspectFile(root, { path: sentinelPath(host), sha256: sha256Hex(SENTINEL) }),
    files: files.map(inspectClaimed),
    retired: former.filter(({ path }) => !files.some((file) => file.path === path)).map(inspectClaimed),
  };
}

function readManifest(host: Host, found: PathState): Manifest | { problem: string } | undefined {
  if (found.kind === "missing") return undefined;
  if (found.kind === "file") return parseManifest(host, found.bytes);
  return { problem: `is not a regular file of at most ${MAX_MANIFEST_BYTES / 1024} KiB` };
}

const whyUnusable = (path: string, found: PathState, problem: string): string =>
  found.kind === "blocked"
    ? withRemedy(found)
    : `${path} ${problem}. Restore it from Git, or delete this host's slipway files and install again.`;

const withRemedy = ({ reason }: { reason: string }): string =>
  `${reason}. slipway manages only readable files in directories of this worktree: mend that, or leave this host out.`;

type Expected = Pick<GeneratedFile, "path" | "sha256">;

function inspectFile(root: string, expected: Expected): Inspected {
  const { path } = expected;
  const found = readPath(root, path);
  if (found.kind !== "file") return { path, found, holds: found.kind === "missing" ? "missing" : "unknown" };
  // Git may have checked it out with CRLF. Latin-1 leaves every other byte as it is.
  const bytes = Buffer.from(found.bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  return { path, found, holds: provenanceOf(expected, sha256Hex(bytes)) };
}

function provenanceOf({ path, sha256 }: Expected, hash: string): Provenance {
  if (hash === sha256) return "current";
  return LEDGER.has(`${hash}  ${path}`) ? "earlier" : "unknown";
}

const isKnown = (origin: string) => origin === "current" || origin === "earlier";

/** Only such a file may be replaced or removed: we claimed it, and both the claim and its bytes are ours. */
export const isOurs = ({ claim, holds }: InspectedFile): boolean => isKnown(claim) && isKnown(holds);

/** The first refused symlink, non-directory or unreadable file in a path that we manage, and what to do. */
export function obstacleIn({ files, sentinel }: Installation): string | undefined {
  const blocked = [...files, sentinel].map(({ found }) => found).find((found) => found.kind === "blocked");
  return blocked && withRemedy(blocked);
}
