# shellcheck shell=bash
# Ways to get a program that the tests need. The from_ functions only take note of it, and install_noted then
# gets all that is not there yet: one call of apt, while npm and conda work beside it.

mkdir -p .tools/bin
# Resolved, so that worktrees can share one through a symlink.
tools=$(realpath .tools)
debian_packages=() npm_programs=() conda_programs=()

# from_debian PACKAGE...
from_debian() { debian_packages+=("$@"); }

# from_npm PROGRAM PACKAGE@VERSION [DIRECTORY]: the program appears in that directory of .tools, or in bin.
from_npm() { npm_programs+=("$*"); }

# from_conda PROGRAM PACKAGE=VERSION [DIRECTORY]
from_conda() { conda_programs+=("$*"); }

install_noted() {
  local jobs=() each failed=0
  install_debian &
  jobs+=($!)
  for each in "${npm_programs[@]}"; do
    install_npm <<<"$each" &
    jobs+=($!)
  done
  # One at a time, since they would only wait for each other's lock on the cache.
  for each in "${conda_programs[@]}"; do install_conda <<<"$each"; done &
  jobs+=($!)
  for each in "${jobs[@]}"; do wait "$each" || failed=1; done
  return $failed
}

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

install_debian() {
  local states
  states=$(dpkg-query --show --showformat='${db:Status-Status}\n' "${debian_packages[@]}" 2>&1 | sort -u) || true
  [ "$states" = installed ] && return
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
    -o DPkg::Lock::Timeout=600 "${debian_packages[@]}" >/dev/null
}

install_npm() {
  local program package directory prefix
  read -r program package directory
  prefix="$tools/npm/${package//\//-}" directory="$tools/${directory:-bin}"
  mkdir -p "$prefix" "$directory"
  if [ ! -e "$prefix/node_modules/.bin/$program" ]; then
    # Some of these put their executable in place with an install script, which npm 12 runs only if it is allowed.
    printf '{"allowScripts": {"%s": true}}\n' "${package%@*}" >"$prefix/package.json"
    npm install --loglevel=error --no-audit --no-fund --prefix "$prefix" "$package" >/dev/null
  fi
  ln -sf "$prefix/node_modules/.bin/$program" "$directory/$program"
}

install_conda() {
  local program package directory prefix
  read -r program package directory
  prefix="$tools/conda/$package" directory="$tools/${directory:-bin}"
  mkdir -p "$directory"
  [ -e "$prefix/bin/$program" ] ||
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$package"
  # Not a symlink: some of these programs are scripts that find their files by their own path.
  printf '#!/bin/sh\nexec "%s" "$@"\n' "$prefix/bin/$program" | install -m 755 /dev/stdin "$directory/$program.new"
  mv "$directory/$program.new" "$directory/$program"
}
