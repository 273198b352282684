name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test-linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Let the tests cut themselves off from the network
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  bundle-linux:
    # The oldest Ubuntu with WebKitGTK 4.1, so that the package installs on Debian 12 too.
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: scripts/package
      - name: Install the package
        run: |
          sudo apt-get install --yes ./target/package/*.deb
          sennight --version
      - uses: actions/upload-artifact@v4
        with:
          name: sennight-linux
          path: target/package/*.deb
          if-no-files-found: error

  test-and-bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, name: macos, bundle: dmg, file: "*.dmg" }
          - { os: windows-latest, name: windows, bundle: nsis, file: "*.exe" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install the Rust version that Cargo.toml names
        run: rustup default "$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' Cargo.toml)"
      # The black-box tests need Linux.
      - run: cargo test --workspace --locked
      - run: npx --yes @tauri-apps/cli@2.13.1 build --bundles ${{ matrix.bundle }} -- --locked
      - uses: actions/upload-artifact@v4
        with:
          name: sennight-${{ matrix.name }}
          path: target/release/bundle/${{ matrix.bundle }}/${{ matrix.file }}
          if-no-files-found: error
