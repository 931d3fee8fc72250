# shellcheck shell=bash
# Which targets a release is built and proved for: linux-x64 always, and all eight unless they have
# already passed with what they depend on as it is now. The record of that is committed, so a new clone has it.

proved=.ci/targets.proved

# The files that can break one target and not the others.
target_inputs() {
  git ls-files --cached --others --exclude-standard -- \
    build.ts bun.lock scripts/release scripts/packaging src/platform tests/release .ci/install/release.sh
  git grep --untracked -lE 'process\.(platform|arch)' -- src
}

targets_fingerprint() {
  target_inputs | LC_ALL=C sort -u | while IFS= read -r path; do
    if [ -e "$path" ]; then sha256sum "$path"; fi
  done | sha256sum | cut -d ' ' -f 1
}

# choose_targets [--all-targets]: sets SLIPWAY_TARGETS to `all` or `one`.
choose_targets() {
  export SLIPWAY_TARGETS=all
  if [ "${1:-}" != --all-targets ] && grep -qsx "$(targets_fingerprint)" "$proved"; then SLIPWAY_TARGETS=one; fi
}
