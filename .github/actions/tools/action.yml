name: Install Rust and Node
description: For Windows and macOS. On Linux the scripts install what they need.

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v6
      with:
        node-version: 22
    - shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$version" --no-self-update --profile minimal --component clippy,rustfmt
        rustup default "$version"
