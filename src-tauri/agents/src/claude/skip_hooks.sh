#!/bin/sh
# Runs a command line for Claude Code, unless it is a hook that is switched off.

case $1 in
  SKIPPED) exec cat >/dev/null ;;
esac
# Only hooks and servers are told the project's folder. A tool's line is for the user's shell.
case ${CLAUDE_PROJECT_DIR:+hook}:$SHELL in
  :*bash | :*zsh) exec "$SHELL" -c "$1" ;;
esac
exec /bin/sh -c "$1"
