_hotmiss() {
    local word=${COMP_WORDS[COMP_CWORD]} line
    COMPREPLY=()
    while IFS= read -r line; do
        case $line in
        :files) compopt -o filenames 2>/dev/null; mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$word") ;;
        :hosts) mapfile -t COMPREPLY < <(compgen -A hostname -- "$word") ;;
        :commands*) ! declare -F _command_offset >/dev/null || _command_offset "${line#* }" ;;
        "$word"*) COMPREPLY+=("${line%%$'\t'*}") ;;
        esac
    done < <("${BASH_SOURCE[0]%/*}/../../hotmiss/complete" "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
}
complete -F _hotmiss hotmiss
