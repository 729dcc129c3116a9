# Builds a wheel and an archive for each system. A tag also gets a draft release that holds them.
# Nothing goes to PyPI or crates.io. This workflow passes actionlint, but has never been run.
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

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

      - name: Build the wheel for an old glibc
        if: runner.os == 'Linux'
        run: |
          .ci/wheel dist --release
          .ci/wheel-check dist/*.whl
      - name: Build the wheel
        if: runner.os != 'Linux'
        run: python -m pip wheel --verbose --wheel-dir dist .

      - name: The controls repeat their baseline on this system
        run: |
          python -m pip install --no-index dist/*.whl
          evalrun suites/nightly.yaml --strict --out nightly
          evalrun verify nightly

      - name: Put the wheel's binary in an archive
        run: |
          name=evalrun-$TARGET
          python -m zipfile --extract dist/*.whl unpacked
          mkdir "$name"
          cp unpacked/*.data/scripts/evalrun* LICENSE README.md "$name"
          chmod +x "$name"/evalrun*
          if [[ $RUNNER_OS == Windows ]]; then
            python -m zipfile --create "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - name: Pack the source
        if: matrix.target == 'x86_64-unknown-linux-gnu'
        run: .ci/maturin sdist --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { path: dist, merge-multiple: true }
      - name: Draft the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          if [[ ! -f evalrun-${GITHUB_REF_NAME#v}.tar.gz ]]; then
            echo "::error::the tag must be v and the version in Cargo.toml"
            exit 1
          fi
          sha256sum evalrun-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
