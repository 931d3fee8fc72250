import manifest from "../../package.json" with { type: "json" };
import { ar, type Entry, tarGz, under } from "./archives.ts";
import { COMPLETIONS } from "./contents.ts";
import type { Publisher } from "./installers.ts";
import type { Target } from "./targets.ts";

const ARCHITECTURES = { x64: "amd64", arm64: "arm64" };

const PLACES: Record<string, string> = {
  slipway: "usr/bin/slipway",
  LICENSE: "usr/share/doc/slipway/copyright",
  [`completions/${COMPLETIONS.bash}`]: "usr/share/bash-completion/completions/slipway",
  [`completions/${COMPLETIONS.zsh}`]: "usr/share/zsh/vendor-completions/_slipway",
  [`completions/${COMPLETIONS.fish}`]: "usr/share/fish/vendor_completions.d/slipway.fish",
};

export const debName = (target: Target): string =>
  `slipway_${manifest.version}_${ARCHITECTURES[target.arch]}.deb`;

/** `contents` are those of the target's archive. */
export function deb(target: Target, contents: Entry[], { homepage, maintainer }: Publisher): Uint8Array {
  const files = contents.map((entry) => ({
    ...entry,
    path: PLACES[entry.path] ?? `usr/share/doc/slipway/${entry.path}`,
  }));
  const control = {
    Package: "slipway",
    // A tilde sorts before the end of a version, as a pre-release should.
    Version: manifest.version.replace("-", "~"),
    Architecture: ARCHITECTURES[target.arch],
    Maintainer: maintainer,
    "Installed-Size": files.reduce((total, { data }) => total + Math.ceil(data.length / 1024), 0),
    Depends: "git (>= 1:2.31), libc6 (>= 2.17)",
    Section: "devel",
    Priority: "optional",
    Homepage: homepage,
    Description: manifest.description,
  };
  const metadata = [
    textFile(
      "control",
      Object.entries(control).map(([field, value]) => `${field}: ${value}`),
    ),
    textFile(
      "md5sums",
      files.map(({ path, data }) => `${Bun.MD5.hash(data, "hex")}  ${path}`),
    ),
  ];
  return ar([
    textFile("debian-binary", ["2.0"]),
    { path: "control.tar.gz", data: tarGz(under(".", metadata)) },
    { path: "data.tar.gz", data: tarGz(under(".", files)) },
  ]);
}

const textFile = (path: string, lines: string[]): Entry => ({
  path,
  data: Buffer.from(`${lines.join("\n")}\n`),
});
