#!/usr/bin/env bash
# Builds the empty Tauri app. It shares Sennight's dependencies, so only its own file compiles.
set -euo pipefail
cargo build --release --locked --example empty_window
install -D "${CARGO_TARGET_DIR:-target}/release/examples/empty_window" .tools/empty_window
