# shellcheck shell=sh
# Sourced with $project set. Installs the pinned dependencies and builds dist/slipway, each only if it
# is missing or stale, and leaves the pinned Bun in $bun.

bun="${project:?}/node_modules/.bin/bun"
installed="$project/node_modules/.installed"

# Whether the first file is missing, or older than anything in the rest.
is_stale() {
  made=$1
  shift
  [ ! -e "$made" ] || [ -n "$(find "$@" -newer "$made" | head -n 1)" ]
}

# Bun's package has an install script, which npm 12 does not run. All that it does is to pick the
# executable that suits this machine from those that npm has fetched.
install_with_bun_from_npm() (
  fetched=$(mktemp -d) || exit
  trap 'rm -rf "$fetched"' EXIT
  version=$(sed -n 's/^ *"bun": "\([^"]*\)".*/\1/p' package.json)
  (cd "$fetched" && echo '{}' >package.json &&
    npm install --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error "bun@$version") || exit
  for candidate in "$fetched"/node_modules/@oven/bun-*/bin/bun*; do
    "$candidate" --version >/dev/null 2>&1 || continue
    "$candidate" install --frozen-lockfile
    exit
  done
  echo "slipway: npm has no Bun $version that starts on this machine" >&2
  exit 1
)

install_dependencies() {
  if command -v bun >/dev/null; then
    bun install --frozen-lockfile
  elif command -v npm >/dev/null; then
    install_with_bun_from_npm
  else
    echo "slipway: building from source needs Bun or Node.js, and neither is on PATH" >&2
    return 1
  fi
}

if is_stale "$installed" "$project/package.json" "$project/bun.lock"; then
  echo "slipway: installing dependencies" >&2
  (cd "$project" && install_dependencies && touch "$installed") >&2 </dev/null || exit 1
fi

if is_stale "$project/dist/slipway" "$project/src" "$project/build.ts" "$installed"; then
  echo "slipway: building dist/slipway" >&2
  (cd "$project" && "$bun" build.ts) >&2 </dev/null || exit 1
fi
