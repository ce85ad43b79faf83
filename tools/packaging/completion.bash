# shellcheck shell=bash
# Completion for colld and colldctl. It reads their --help, so it knows whatever they do.

# The words that may follow those given: colldctl's commands, or a command's actions.
_colld_verbs() {
    if [ $# -eq 1 ]; then
        "$1" --help | sed -nE 's/^  ([a-z][a-z-]*)  .*/\1/p'
    else
        "$@" --help | sed -nE "s/^(Usage:| +) colldctl ${*:2} ([a-z]+)( .*)?$/\2/p"
    fi
}

_colld() {
    local word=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]/#\~/$HOME}") verbs="" typed
    COMPREPLY=()
    [[ ${command[0]} != *colldctl ]] || verbs=$(_colld_verbs "${command[@]}" 2>/dev/null)
    for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [ "$typed" != -- ] || return 0 # The rest belongs to the user's program.
        if [[ -n $typed && $'\n'$verbs$'\n' == *$'\n'"$typed"$'\n'* ]]; then
            command+=("$typed")
            verbs=$(_colld_verbs "${command[@]}" 2>/dev/null)
        fi
    done

    local choices=$verbs
    if [[ $word == -* ]]; then
        choices=$("${command[@]}" --help 2>/dev/null | sed -nE 's/^  (-([^ ]| [^ ])*).*/\1/p' |
            grep -oE -- '--[a-z][a-z0-9-]*')$'\n--help\n--version'
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

complete -o default -F _colld colld colldctl
