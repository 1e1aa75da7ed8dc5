# shellcheck shell=bash
# What the scripts beside this one share. A site's own choices go in settings.sh.

# Slurm gives a prolog no PATH, and bash's stand-in for one has the current folder in it.
inherited_path=$(/usr/bin/printenv PATH || true)
usual_path=/usr/local/bin:/usr/bin:/bin
export PATH=${inherited_path:+$inherited_path:}$usual_path

# The commands of the Slurm that started this script: PREFIX/bin for PREFIX/sbin/slurmd.
bin_of_slurmd() {
  local pid=$PPID program
  while ((pid > 1)); do
    program=$(readlink "/proc/$pid/exe") || return 0
    [[ $program != */sbin/slurm* ]] || { echo "${program%/sbin/*}/bin:" && return; }
    pid=$(sed -n 's/^PPid:\s*//p' "/proc/$pid/status")
  done
}
PATH=${inherited_path:+$inherited_path:}$(bin_of_slurmd)$usual_path

# shellcheck source=examples/slurm/settings.sh
source "$(dirname "${BASH_SOURCE[0]}")/settings.sh"
PATH=${SLURM_BIN:+$SLURM_BIN:}$PATH

# Slurm drops what a prolog or a health check prints, so it goes to the system's log too.
complain() {
  echo "${0##*/}: $*" >&2
  logger --tag commgauge --priority daemon.warning -- "${0##*/}: $*" 2>/dev/null || true
}

has_commands() {
  local name
  for name; do
    command -v "$name" >/dev/null && continue
    complain "$name is not in $PATH; set SLURM_BIN or COMMGAUGE in settings.sh"
    return 1
  done
}

# set_metrics NAME TEXT: the collector must never see half a file.
set_metrics() {
  [[ -d $METRICS ]] || return 0
  local file=$METRICS/commgauge-$1.prom
  echo "$2" >"$file.$$" && mv "$file.$$" "$file"
}

no_verdict() {
  echo '# HELP commgauge_verdict 1 for the verdict that was given.'
  echo '# TYPE commgauge_verdict gauge'
  echo "commgauge_verdict{command=\"$1\",verdict=\"unknown\"} 1"
}

# publish NAME COMMAND ARGUMENTS...: an earlier verdict never stands in for one that is missing.
publish() {
  [[ -d $METRICS ]] || return 0
  local metrics
  metrics=$("$COMMGAUGE" "${@:2}" --format prometheus 2>/dev/null) || true
  set_metrics "$1" "${metrics:-$(no_verdict "$2")}"
}
