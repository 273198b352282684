case $PATH in
  "$SENNIGHT_SHELL/sennight-bin:$SENNIGHT_PROGRAMS":*) ;;
  *) PATH=$SENNIGHT_SHELL/sennight-bin:$SENNIGHT_PROGRAMS:$PATH ;;
esac
