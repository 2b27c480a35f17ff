# Usage: find_groups LEADER
# Sets $groups to the process groups of the session that LEADER leads, or else to the one group that
# it leads. Zombies are dead and do not count. It fails if that process leads neither.
find_groups() {
  leader=$1
  groups=''
  if [ ! -r /proc/self/stat ]; then
    groups=$(ps -A -o pid= -o pgid= -o stat= | awk -v leader="$leader" '
      $1 == leader && $2 != leader { exit 1 }
      $2 == leader && $3 !~ /^Z/ { print $2 }
      END { if (NR == 0) exit 1 }')
    return
  fi
  for file in /proc/[0-9]*/stat; do
    { read -r line <"$file"; } 2>/dev/null || continue
    # shellcheck disable=SC2086 # This splits the fields that follow the name of the process.
    set -- ${line##*) }
    process_state=$1 process_group=$3 process_session=$4
    if [ "$process_session" = "$leader" ] || [ "$process_group" = "$leader" ]; then
      if [ "$process_state" != Z ] && [ "$process_group" -gt 1 ]; then
        case "$groups " in *" $process_group "*) ;; *) groups="$groups $process_group" ;; esac
      fi
    elif [ "$file" = "/proc/$leader/stat" ]; then
      # It shares its group with processes that must be spared.
      return 1
    fi
  done
}
