# Runs before and after a command, and prints one mark for each path in the list: the sum of the file,
# "missing" or "other". The order of the marks tells which path is meant.
# input moment: before or after
. lib/prelude.sh
. lib/digest.sh

choose_hasher 0
for path; do
  if [ ! -e "$path" ] && [ ! -L "$path" ]; then
    state=missing
  elif [ -L "$path" ] || [ ! -f "$path" ] || [ -z "$hasher" ]; then
    state=other
  else
    # The limit gives up on a huge file after a second, without a program to measure it first.
    # shellcheck disable=SC2086,SC3045 # $hasher is words, and every shell that we use has -t.
    state=$(ulimit -t 1 && exec $hasher <"$path") || state=other
  fi
  mark watched "$moment" "${state%% *}"
done
