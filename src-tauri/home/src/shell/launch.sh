# Usage: sh launch.sh PROGRAM [ARGUMENT...]
# Starts a shell or an agent so that the space's redirects hold, whatever has changed them.

sennight_program=$1
shift

# Take the stand-ins off PATH, or one would find itself.
sennight_rest=$PATH: PATH=
while [ -n "$sennight_rest" ]; do
  case ${sennight_rest%%:*} in
    */sennight-bin) ;;
    *) PATH=$PATH:${sennight_rest%%:*} ;;
  esac
  sennight_rest=${sennight_rest#*:}
done
PATH=${PATH#:}

# A Sennight that was started in a space has left it.
[ -n "$SENNIGHT_SHELL" ] || exec "$sennight_program" "$@"

case ${sennight_program##*/} in
  bash)
    case $* in
      -l | --login | -il | -li | '-i -l' | '-l -i' | '--login -i')
        # A login shell ignores --rcfile, so the file acts the part.
        SENNIGHT_LOGIN=1 && export SENNIGHT_LOGIN
        set -- -i
        ;;
    esac
    set -- --rcfile "$SENNIGHT_SHELL/bashrc" "$@"
    ;;
  fish) set -- --init-command 'source $SENNIGHT_SHELL/config.fish' "$@" ;;
  zsh) ZDOTDIR=$SENNIGHT_SHELL && export ZDOTDIR ;;
  *) . "$SENNIGHT_SHELL/pins.sh" ;;
esac
exec "$sennight_program" "$@"
