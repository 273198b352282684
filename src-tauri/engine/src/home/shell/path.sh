case $PATH in
  "$SENNIGHT_SHELL/sennight-bin":*) ;;
  *) PATH=$SENNIGHT_SHELL/sennight-bin:$PATH ;;
esac
