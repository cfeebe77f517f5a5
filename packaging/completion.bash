# shellcheck shell=bash
# Completes halfopen's commands, options and studies. It asks the program for them, and leaves file
# names to bash.

_halfopen() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]} choices=
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        choices=$("$program" --help | sed -n 's/^  \([-a-z]*\)  .*/\1/p')
    elif [[ $word == -* ]]; then
        choices="--help $("$program" "$command" --help 2>/dev/null |
            sed -n 's/^  \(--[-a-z]*\).*/\1/p')"
    elif [[ $previous == init ]]; then
        choices=$("$program" init --list | cut -d ' ' -f 1)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o bashdefault -o default -F _halfopen halfopen
