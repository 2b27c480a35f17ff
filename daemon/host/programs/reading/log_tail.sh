# Prints the end of each log. With $trusts_names, a plain file costs one program and no more.
# input wanted: how many lines
# input reads_all: true to read each log from its start
. lib/prelude.sh
. lib/log_sources.sh

# A run of NUL becomes one byte that no UTF-8 text holds, since awk and the shell cannot carry NUL.
last_lines() {
  if [ "$reads_all" = true ]; then
    print_log "$1" "$2"
  elif [ "$1" = plain ]; then
    # BusyBox's tail looks back only 64 KiB for each line that it is asked for.
    print_log "$1" "$2" $((wanted + 4096))
  else
    print_log "$1" "$2" "$wanted"
  fi | tr -s '\000' '\377' |
    # NUL after the last newline counts as a line here.
    tail -n $((wanted + 1))
}

take() {
  if [ "$1" = plain ] && [ "$trusts_names" = true ]; then
    mark raw
    tail -n "$wanted" "$2" || mark failed
  else
    collect last_lines "$1" "$2"
    deliver
  fi
}

take_all "$@"
