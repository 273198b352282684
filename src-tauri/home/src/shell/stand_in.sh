#!/bin/sh
# Stands in on PATH for a program that needs more, or less, than the rest of a space.

sennight_rest=$PATH: sennight_path=
while [ -n "$sennight_rest" ]; do
  case ${sennight_rest%%:*} in
    */sennight-bin | */sennight-programs) ;;
    *) sennight_path=$sennight_path:${sennight_rest%%:*} ;;
  esac
  sennight_rest=${sennight_rest#*:}
done
sennight_path=${sennight_path#:}

# Usage: start PROGRAM [ARGUMENT...]
start() {
  sennight_program=$(PATH=$sennight_path && command -v "$1") || PATH=$sennight_path
  sennight_program=${sennight_program:-$1}
  shift
  exec "$sennight_program" "$@"
}

# Usage: move NAME VALUE
# An agent gives its tools the old value back. So if the new one is set, this was called by a
# wrapper that looks for the program on PATH, and that must not find the stand-in again.
move() {
  eval "sennight_old=\${$1-}"
  if [ "$sennight_old" = "$2" ]; then
    PATH=$sennight_path
  else
    export "SENNIGHT_TOOLS_$1=$sennight_old" "$1=$2"
  fi
}

# Usage: leave MARK
# The limit on file locks is -x in bash and -w in dash.
leave() {
  ulimit -S -x "$1" 2>/dev/null || ulimit -S -w "$1" 2>/dev/null
  [ -z "${SENNIGHT_MARK-}" ] || SENNIGHT_MARK=$1
  # The space's terminal hangs up when it closes.
  trap '' HUP
  PATH=$sennight_path
}

# Usage: outside SENNIGHT PROGRAM [ARGUMENT...]
# No process can leave a layer, so the space's owner starts this one.
outside() {
  PATH=$sennight_path
  sennight_program=$1
  shift
  exec "$sennight_program" outside -- "$@"
}

# Usage: say LIMIT
say() {
  printf 'sennight: %s %s\n' "$1" \
    'Use "sennight run --no-layer", or "New terminal with sudo (less private)" in the window.' >&2
}

# Usage: explain LIMIT PROGRAM [ARGUMENT...]
explain() {
  (shift && start "$@") && exit
  sennight_status=$?
  say "$1"
  exit "$sennight_status"
}

