# shellcheck shell=bash
from_debian curl unzip ruby
from_conda actionlint actionlint=1.7.12
for version in 11.19.1 12.2.3; do
  from_npm npm "npm@$version" "npm-${version%%.*}"
done
# npm 12 needs a newer Node than the rest does.
from_conda node nodejs=24.16.0 npm-12

if [ "${SLIPWAY_TARGETS:-}" = all ]; then
  from_debian gcc musl qemu-user-static libc6-arm64-cross wine wine64 gcc-mingw-w64-x86-64-win32
fi
