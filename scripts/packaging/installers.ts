// The three files that tell a machine which archive to fetch, and what its hash must be.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { COMPLETIONS } from "./contents.ts";
import type { Target } from "./targets.ts";

export interface Archive {
  target: Target;
  file: string;
  /** The one directory at its top. */
  directory: string;
  sha256: string;
}

/** Neither URL holds a character that a shell or Ruby string would interpret. */
export interface Publisher {
  baseUrl: string;
  homepage: string;
  /** `NAME <ADDRESS>` */
  maintainer: string;
}

interface Release extends Publisher {
  archives: Archive[];
}

const { version, description, license } = manifest;

export function homebrewFormula({ baseUrl, homepage, archives }: Release): string {
  const downloads = (os: Target["os"]) =>
    archives
      .filter(({ target }) => target.os === os && !target.isMusl)
      .map(
        ({ target, file, sha256 }) => `    on_${target.arch === "x64" ? "intel" : "arm"} do
      url "${baseUrl}/${file}"
      sha256 "${sha256}"
    end`,
      )
      .join("\n");
  return `class Slipway < Formula
  desc "Crash-safe journal of an AI coding agent's work on a Git repository"
  homepage "${homepage}"
  version "${version}"
  license "${license}"

  on_macos do
    depends_on macos: :ventura

${downloads("darwin")}
  end

  on_linux do
${downloads("linux")}
  end

  def install
    bin.install "slipway"
    bash_completion.install "completions/${COMPLETIONS.bash}" => "slipway"
    zsh_completion.install "completions/${COMPLETIONS.zsh}"
    fish_completion.install "completions/${COMPLETIONS.fish}"
    doc.install "THIRD-PARTY-NOTICES.txt", "docs"
  end

  test do
    system "git", "init"
    assert_match "orient", shell_output("#{bin}/slipway run --json -- 'Try the installation'")
  end
end
`;
}

export function scoopManifest({ baseUrl, homepage, archives }: Release): string {
  const architectures = archives
    .filter(({ target }) => target.os === "windows")
    .map(({ target, file, directory, sha256 }) => [
      target.arch === "x64" ? "64bit" : "arm64",
      { url: `${baseUrl}/${file}`, hash: sha256, extract_dir: directory },
    ]);
  const scoop = {
    version,
    description,
    homepage,
    license,
    suggest: { Git: "git" },
    architecture: Object.fromEntries(architectures),
    bin: "slipway.exe",
  };
  return `${JSON.stringify(scoop, null, 4)}\n`;
}

export function installScript({ baseUrl, archives }: Release): string {
  const hashes = archives
    .filter(({ target }) => target.os !== "windows")
    .map(({ target, sha256 }) => `${target.name} ${sha256}`);
  return readFileSync(join(import.meta.dirname, "install.sh"), "utf8")
    .replace("@VERSION@", version)
    .replace("@BASE_URL@", baseUrl)
    .replace("@HASHES@", hashes.join("\n"));
}
