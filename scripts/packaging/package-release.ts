import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { tarGz, under, zip } from "./archives.ts";
import { binaryPath } from "./binaries.ts";
import { sharedFiles } from "./contents.ts";
import { deb, debName } from "./deb.ts";
import { homebrewFormula, installScript, type Publisher, scoopManifest } from "./installers.ts";
import type { Target } from "./targets.ts";

const MAX_BYTES = 45_000_000;

/** Fills the empty directory `out` from the executables in `binaries`, which it does not change. */
export async function packageRelease(
  targets: Target[],
  binaries: string,
  out: string,
  publisher: Publisher,
): Promise<void> {
  const sums = new Map<string, string>();
  function publish(file: string, content: Uint8Array | string, mode = 0o644): string {
    const size = Buffer.byteLength(content);
    if (size >= MAX_BYTES) throw new Error(`${file} has ${size} bytes; it must stay under ${MAX_BYTES}`);
    const sha256 = Bun.SHA256.hash(content, "hex");
    writeFileSync(join(out, file), content, { mode });
    sums.set(file, sha256);
    console.error(`${(size / 1e6).toFixed(1).padStart(5)} MB  ${file}`);
    return sha256;
  }

  const shared = await sharedFiles(binaries);
  const archives = targets.map((target) => {
    const data = readFileSync(binaryPath(binaries, target));
    const contents = [{ path: target.executable, data, isExecutable: true }, ...shared];
    if (target.os === "linux" && !target.isMusl) publish(debName(target), deb(target, contents, publisher));

    const directory = `slipway-${manifest.version}-${target.name}`;
    const [file, pack] = target.os === "windows" ? [`${directory}.zip`, zip] : [`${directory}.tar.gz`, tarGz];
    return { target, file, directory, sha256: publish(file, pack(under(directory, contents))) };
  });

  const release = { ...publisher, archives };
  publish("slipway.rb", homebrewFormula(release));
  publish("slipway.json", scoopManifest(release));
  publish("install.sh", installScript(release), 0o755);
  const lines = [...sums.keys()].sort().map((file) => `${sums.get(file)}  ${file}\n`);
  writeFileSync(join(out, "SHA256SUMS"), lines.join(""));
}
