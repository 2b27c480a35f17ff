# Prints a list for listing.sh, path by path.
. lib/undo/store.sh

# $call is the function on the line that is being printed, and $call_bytes how long its paths are so far.
call='' call_bytes=0 path_count=0 is_present=false tree_options='-xdev'

print_word() {
  rest=$1
  printf " '"
  while [ "$rest" != "${rest#*\'}" ]; do
    printf "%s'\\\\''" "${rest%%\'*}"
    rest=${rest#*\'}
  done
  printf "%s'" "$rest"
}

end_call() {
  [ "$call" != trees ] || printf ' %s' "$tree_options"
  call=''
  echo
}

# Prints a line that calls $1 with the other arguments.
print_call() {
  end_call
  printf %s "$1"
  shift
  for word; do print_word "$word"; done
}

# Adds the path $2 to a call of $1, which is names or trees.
add() {
  if [ "$is_present" = false ] && is_there "$2"; then is_present=true && print_call present; fi
  if [ $((path_count += 1)) -gt "${most_entries:?}" ]; then print_call say obstacle many && exit; fi
  if [ "$1" != "$call" ] || [ $((call_bytes += ${#2} + 9)) -ge 100000 ]; then
    print_call "$1"
    call=$1 call_bytes=0
  fi
  case $2 in *\'*) print_word "$2" ;; *) printf " '%s'" "$2" ;; esac
}

# Leaves the directory $1 out of the trees that follow. find could not be told of one with such a name.
skip() {
  case $1 in *[][*?\\]*) return ;; esac
  print_call say skipped "$1"
  tree_options="$tree_options -path$(print_word "$1") -prune -o"
}
