name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        include:
          # With musl, the programs are static, and run on any Linux.
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: macos-15, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    env:
      CARGO_BUILD_TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - name: Install the oldest supported Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --target "$CARGO_BUILD_TARGET"
          rustup default "$version"
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${CARGO_BUILD_TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: packaging/archive.sh archives
      - name: Check that the tag is the version
        run: test -e "archives/ssh-mcp-${GITHUB_REF_NAME#v}-$CARGO_BUILD_TARGET.tar.gz"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: archives/

  publish:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
          path: archives
      - run: npm install --global @anthropic-ai/mcpb@2.1.2 && packaging/bundle.sh "$GITHUB_REPOSITORY" archives
      - working-directory: archives
        run: |
          sha256sum --check -- *.sha256
          sha256sum -- *.tar.gz *.mcpb >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
