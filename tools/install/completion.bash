# shellcheck shell=bash
# Completes ibaudit's commands, flags and formats from its own --help, and anything else as a file name.

_ibaudit() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]} words=
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$program" --help 2>/dev/null |
      sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')"
  elif [[ $word == -* ]]; then
    words=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(-[^ ]*\).*/\1/p' | tr , ' ')
  elif [[ $previous == --fail-on ]]; then
    words="error warning"
  elif [[ $previous == --pattern ]]; then
    words="ring all-to-all"
  elif [[ $previous == dump ]]; then
    words=$("$program" dump --help 2>/dev/null | sed -n '/^WHAT is/,/^$/s/^  \([^ ]\+\) .*/\1/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _ibaudit ibaudit
