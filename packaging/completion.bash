# shellcheck shell=bash
# Completion for bash. It reads --help, and so never falls behind the program.
_commgauge() {
  local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
  local help choices replay=()
  [[ " ${COMP_WORDS[*]} " != *" --replay "* ]] || replay=(--replay)
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$1" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')"
  else
    help=$("$1" "$command" "${replay[@]}" --help 2>/dev/null)
    if [[ $word == -* ]]; then
      choices=$(grep -oE '(^ +|, ?)--[a-z_-]+' <<<"$help" | tr -d ,)
    elif [[ $last =~ ^--[a-z-]+$ ]]; then
      choices=$(sed -nE "s/.*$last ([^ ]+\|[^ ]+).*/\1/p" <<<"$help" | tr '|' ' ')
    elif [[ $command == bench || $last == predict ]]; then
      choices="latency bandwidth bibandwidth multipair sendrecv mesh allreduce allgather reduce_scatter
               alltoall broadcast reduce gather scatter barrier"
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}
complete -o default -F _commgauge commgauge
