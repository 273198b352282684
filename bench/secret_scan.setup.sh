#!/usr/bin/env bash
# Installs the peer that bench/secret_scan.py looks for secrets beside.
set -euo pipefail
[[ -x .tools/kingfisher/bin/kingfisher ]] && exit
python3 -m venv .tools/kingfisher
.tools/kingfisher/bin/pip install --quiet kingfisher-bin==2.14.0
