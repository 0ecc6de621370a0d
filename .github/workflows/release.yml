# Builds the program for people who have no compiler. A tag such as v0.2.0 makes a draft release of the archives.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A program needs the glibc that it was built on, or a later one, so these are the oldest runners.
          - runner: ubuntu-22.04
          - runner: ubuntu-22.04-arm
          - runner: macos-14
          # The C and C++ runtimes are linked in, and the main thread gets as much stack as on the other systems.
          - runner: windows-2022
            suffix: .exe
            flags: -C target-feature=+crt-static -C link-arg=/STACK:8388608
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      PROGRAM: target/release/vivarium${{ matrix.suffix }}
      # This takes the place of the flags in .cargo/config.toml.
      RUSTFLAGS: --cfg poly1305_force_soft ${{ matrix.flags }}
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - name: Keep line endings, as files are compiled into the program
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Build
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          cargo build --release --locked --package vivarium --bin vivarium
      - name: Check that the tag is the program's version
        if: github.ref_type == 'tag'
        run: test "$("$PROGRAM" --version)" = "vivarium ${GITHUB_REF_NAME#v}"
      - name: Make, test and check a Luau game
        run: |
          "$PROGRAM" new target/my-game --lang luau
          "$PROGRAM" test target/my-game
          "$PROGRAM" check --game target/my-game --room my-game
      - name: Pack
        run: python tools/deploy/package.py "$PROGRAM" target/dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --title "Vivarium ${GITHUB_REF_NAME#v}"
