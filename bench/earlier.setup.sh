#!/usr/bin/env bash
# Installs the peer that bench/earlier.py lists chats beside.
set -euo pipefail
[[ -x .tools/agentsview/bin/agentsview ]] && exit
python3 -m venv .tools/agentsview
.tools/agentsview/bin/pip install --quiet agentsview==0.46.1
