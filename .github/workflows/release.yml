# Settings: the variables HOMEBREW_TAP and SCOOP_BUCKET name those repositories as OWNER/NAME, and the
# secret PACKAGES_TOKEN may push to them. One whose variable is unset is left out. The variable
# MAINTAINER, as NAME <ADDRESS>, goes in the Debian packages instead of the tagged commit's author.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  TAG: ${{ github.ref_name }}
  HOMEPAGE: ${{ github.server_url }}/${{ github.repository }}

jobs:
  test:
    uses: ./.github/workflows/test.yml

  compile:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: The tag is the version in package.json
        run: test "$TAG" = "v$(jq -r .version package.json)"
      - run: scripts/release --compile-only
      - uses: actions/upload-artifact@v7
        with: { name: unsigned, path: dist/binaries, retention-days: 1 }

  # Bun's own signatures have often been ones that macOS rejects, so Apple's tool replaces and checks them.
  sign:
    needs: compile
    runs-on: macos-15
    steps:
      - uses: actions/download-artifact@v8
        with: { name: unsigned, path: binaries }
      - run: |
          codesign --force --sign - binaries/darwin-*/slipway
          codesign --verify --strict binaries/darwin-*/slipway
      - uses: actions/upload-artifact@v7
        with: { name: signed, path: binaries, retention-days: 1 }

  package:
    needs: sign
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v8
        with: { name: signed, path: dist/signed }
      - run: >-
          scripts/release --binaries dist/signed --homepage "$HOMEPAGE"
          --base-url "$HOMEPAGE/releases/download/$TAG" ${MAINTAINER:+--maintainer "$MAINTAINER"}
        env:
          MAINTAINER: ${{ vars.MAINTAINER }}
      - uses: actions/upload-artifact@v7
        with: { name: release, path: dist/release, compression-level: 0 }

  try:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, runner: ubuntu-24.04 }
          - { target: linux-x64-musl, runner: ubuntu-24.04 }
          - { target: linux-arm64, runner: ubuntu-24.04-arm }
          - { target: linux-arm64-musl, runner: ubuntu-24.04-arm }
          - { target: darwin-x64, runner: macos-15-intel }
          - { target: darwin-arm64, runner: macos-15 }
          - { target: windows-x64, runner: windows-2025 }
          - { target: windows-arm64, runner: windows-11-arm }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      INSTALL_AND_TRY: sh release/install.sh --prefix installed && scripts/smoke installed/bin/slipway
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v8
        with: { name: release, path: release }
      - if: runner.os != 'Windows' && !endsWith(matrix.target, 'musl')
        run: sh -c "$INSTALL_AND_TRY"
      - if: endsWith(matrix.target, 'musl')
        run: docker run --rm --volume "$PWD:/slipway" --workdir /slipway alpine sh -c "apk add git libstdc++ && $INSTALL_AND_TRY"
      - if: runner.os == 'Windows'
        run: |
          unzip -q release/slipway-*-"$TARGET".zip
          scripts/smoke slipway-*-"$TARGET"/slipway.exe

  publish:
    needs: [test, try]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with: { name: release, path: release }
      - run: gh release create "$TAG" release/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}

  package-managers:
    needs: publish
    if: ${{ !contains(github.ref_name, '-') }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { repository: "${{ vars.HOMEBREW_TAP }}", file: Formula/slipway.rb }
          - { repository: "${{ vars.SCOOP_BUCKET }}", file: bucket/slipway.json }
    runs-on: ubuntu-24.04
    steps:
      - if: matrix.repository
        uses: actions/checkout@v5
        with:
          repository: ${{ matrix.repository }}
          token: ${{ secrets.PACKAGES_TOKEN }}
          path: packages
      - uses: actions/download-artifact@v8
        with: { name: release, path: release }
      - if: matrix.repository
        working-directory: packages
        env:
          FILE: ${{ matrix.file }}
        run: |
          install -D --mode=644 "../release/$(basename "$FILE")" "$FILE"
          git add "$FILE"
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com"
          git diff --cached --quiet || git commit --message "Update slipway to ${TAG#v}"
          git push
