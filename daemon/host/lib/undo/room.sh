# How much a store may still take.
# input budget_kb: what the store may hold
# input oldest: a checkpoint from before these milliseconds has expired
. lib/undo/store.sh

# Sets $used_kb to what the store holds, and $has_expired.
count_used() {
  used_kb=0 has_expired=false
  for other in "$store"/*.*.*; do
    other=${other##*/} && other=${other#*.}
    case $other in *[!0-9.]*) continue ;; esac
    if [ "${other%.*}" -lt "$oldest" ]; then has_expired=true; else used_kb=$((used_kb + ${other#*.})); fi
  done
}

# Succeeds if $kb fit on the disk of the directory $1, beside $2 more that others are about to write, and
# sets $spare_kb to the most that would. A tenth of the disk must stay free, unless the copies take only a
# hundredth of what is.
has_room() {
  disk=$1
  while [ ! -d "$disk/" ]; do disk=${disk%/*}; done
  report=$(exec df -Pk "$disk/" 2>/dev/null)
  # shellcheck disable=SC2086 # This splits the last line into its columns.
  set -- "$2" ${report##*"$newline"}
  case ${4-}${5-} in '' | *[!0-9]*) obstacle=store && return 1 ;; esac
  spare_kb=$(($5 - ($4 + $5) / 10))
  spare_kb=$(((spare_kb > $5 / 100 ? spare_kb : $5 / 100) - $1))
  [ "${kb:?}" -le "$spare_kb" ] || { obstacle=disk && return 1; }
}
