# shellcheck shell=bash
# Completion for bash. Commands, options, topics and keys come from the program itself.

_ebbsim_words() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)); then
        "$program" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'
    elif [[ $current == -* ]]; then
        "$program" "$command" --help | sed -n 's/^  \(--[a-z-]*\) .*/\1/p'
    elif [[ $previous == --set || $previous == --sweep ]]; then
        "$program" list keys | sed -n 's/^\([a-z][^ ]*\) .*/\1=/p'
    elif [[ $previous == --executor ]]; then
        echo local slurm
    elif [[ $previous == --trace-format ]]; then
        echo text csv
    elif [[ $previous == --format ]]; then
        echo latex markdown csv
    elif [[ $previous == --best ]]; then
        echo min max none
    elif ((COMP_CWORD == 2)) && [[ $command == list ]]; then
        "$program" list | sed -n 's/.* shows: //p'
    elif ((COMP_CWORD == 2)) && [[ $command == new ]]; then
        "$program" list templates
    fi
}

_ebbsim() {
    local word
    COMPREPLY=()
    for word in $(_ebbsim_words "${1/#\~/$HOME}" "$2" "$3" 2>/dev/null); do
        [[ $word == "$2"* ]] && COMPREPLY+=("$word")
    done
    if [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}

complete -o default -F _ebbsim ebbsim
