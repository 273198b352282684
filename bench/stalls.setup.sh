#!/usr/bin/env bash
set -euo pipefail
source scripts/lib/setup.sh
need_packages time
