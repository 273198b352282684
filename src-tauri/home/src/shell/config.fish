# Runs after the user's own start-up files, and again before each prompt.

function _sennight_pin --on-event fish_prompt --on-event fish_exit
    source $SENNIGHT_SHELL/pins.fish
    if test "$PATH[1..2]" != "$SENNIGHT_SHELL/sennight-bin:$SENNIGHT_PROGRAMS"
        set -gx PATH $SENNIGHT_SHELL/sennight-bin $SENNIGHT_PROGRAMS $PATH
    end
end
_sennight_pin
