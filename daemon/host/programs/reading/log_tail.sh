# shellcheck shell=sh disable=SC2154 # The daemon and the earlier scripts set the variables.
# Prints the $last lines of each log. With $trusts_names, a plain file costs one program and no more.
# With $reads_all, each log is read from its start.
. lib/prelude.sh
. lib/paths.sh
. lib/log_sources.sh
. lib/log_files.sh
. lib/log_lines.sh

# A run of NUL becomes one byte that no UTF-8 text holds, since awk and the shell cannot carry NUL.
last_lines() {
  # NUL after the last newline counts as a line here.
  wanted=$((last + 1))
  # BusyBox's tail looks back only 64 KiB for each line that it is asked for.
  [ "$format" != plain ] || last=$((last + 4096))
  [ "$reads_all" = false ] || last=
  print_log | tr -s '\000' '\377' | tail -n "$wanted"
}

take() {
  if [ "$format" = plain ] && [ "$trusts_names" = true ]; then
    mark raw
    tail -n "$last" "$log" || mark failed
  else
    collect last_lines
    deliver
  fi
}

take_all "$@"
