// One release of the working tree, built in a clone and served on loopback, for all the proofs to share.
import { existsSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { scratchDirectory } from "../support/sandbox.ts";
import { cloneAt, run } from "./source.ts";

export const VERSION = manifest.version;
export const EVERY_TARGET = ["x64", "arm64"].flatMap((arch) => [
  ...[`linux-${arch}`, `linux-${arch}-musl`, `darwin-${arch}`, `windows-${arch}`],
]);

/** .ci/release decides whether all eight are built and proved, or only one. */
export const HAS_ALL_TARGETS = process.env.SLIPWAY_TARGETS === "all";
export const TARGETS = HAS_ALL_TARGETS ? EVERY_TARGET : ["linux-x64"];
export const TARGET_FLAGS = HAS_ALL_TARGETS ? [] : ["--target", ...TARGETS];

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  async fetch(request) {
    const file = Bun.file(join(RELEASE, basename(request.url)));
    const exists = request.url.startsWith(BASE_URL) && (await file.exists());
    return exists ? new Response(file) : new Response(null, { status: 404 });
  },
});
server.unref();
export const BASE_URL = `${server.url}download`;

export const CLONE = cloneAt("slipway");
export const RELEASE = join(CLONE, "dist/release");
run(["scripts/release", "--base-url", BASE_URL, ...TARGET_FLAGS], { cwd: CLONE });

export const archiveName = (target) =>
  `slipway-${VERSION}-${target}.${target.startsWith("windows") ? "zip" : "tar.gz"}`;

export const sha256 = async (path) => Bun.SHA256.hash(await Bun.file(path).bytes(), "hex");

const unpackedRoot = scratchDirectory();

/** The directory in a target's archive, unpacked by the system's own tools. */
export function unpacked(target) {
  const directory = join(unpackedRoot, target, `slipway-${VERSION}-${target}`);
  if (!existsSync(directory)) {
    const [archive, cwd] = [join(RELEASE, archiveName(target)), join(unpackedRoot, target)];
    mkdirSync(cwd);
    run(archive.endsWith(".zip") ? ["unzip", "-q", archive] : ["tar", "-xzf", archive], { cwd });
  }
  return directory;
}
