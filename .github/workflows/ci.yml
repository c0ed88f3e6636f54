name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  # The rust-version of Cargo.toml. It is fixed so that a newer Clippy's lints fail no change.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      # Snapshots and embedded scenes are compared as they were committed.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt,clippy
      - uses: Swatinem/rust-cache@v2

      - if: runner.os == 'Linux'
        run: tests/run

      # The adapter is Metal on macOS, and the WARP software driver on Windows.
      - if: runner.os == 'macOS'
        run: brew install ffmpeg
      - if: runner.os == 'Windows'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          choco install ffmpeg --yes --no-progress
          gh release download v1.8.2502 --repo microsoft/DirectXShaderCompiler --pattern 'dxc_2*.zip' --output "$RUNNER_TEMP/dxc.zip"
          7z x "$RUNNER_TEMP/dxc.zip" -o"$RUNNER_TEMP/dxc"
          echo "$RUNNER_TEMP/dxc/bin/x64" >>"$GITHUB_PATH"
      - if: runner.os != 'Linux'
        name: Build and test
        run: |
          cargo build --locked --release --workspace --exclude vortica-python
          target/release/vortica info
          cargo test --locked --release --workspace --exclude vortica-python --no-fail-fast

  archive:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      fail-fast: false
      matrix:
        # The Linux binary needs a glibc as new as its builder's, hence the older Ubuntu.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: tools/release
      - run: pipx run maturin build --release --out target/dist
      - uses: actions/upload-artifact@v4
        with:
          name: vortica-${{ runner.os }}-${{ runner.arch }}
          path: target/dist/vortica-*
          if-no-files-found: error
