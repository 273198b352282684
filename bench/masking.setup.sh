#!/usr/bin/env bash
# Builds the program that bench/masking.py measures, and installs what makes up its people.
set -euo pipefail
cargo build --release --locked -p sennight-detector --example mask
[[ -x .tools/faker/bin/faker ]] && exit
python3 -m venv .tools/faker
.tools/faker/bin/pip install --quiet faker==40.83.0
