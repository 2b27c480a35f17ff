# Adds to the end of a file, to which another program may be adding at the same time.
. lib/digest.sh

# Prints newline if the file $1 is empty or ends in one, and otherwise text.
ending_of() { if [ -z "$(tail -c 1 "$1")" ]; then echo newline; else echo text; fi; }

# Prints what the file $1 has gained since append began. The x keeps its final newlines.
gain_of() { tail -c "+$((length_before + 1))" "$1" && echo x; }

# Adds the copy $1 to the examined file $2, for write_in_place. A part that arrived is cut off again,
# unless another program's text would go with it.
append() {
  length_before=$size
  cat "$1" >>"$2" && examine "$2" && return
  failure=torn
  gained=$(gain_of "$2") || return
  case $(cat "$1") in
  "${gained%x}"*) { [ "$gained" = x ] || dd if=/dev/null of="$2" bs=1 seek="$length_before" 2>/dev/null; } && failure='' ;;
  esac
  return 1
}

# Succeeds if the copy $1 is among what the file $2 has gained.
has_gained() {
  added=$(cat "$1" && echo x)
  case $(gain_of "$2") in *"${added%x}"*x) true ;; *) false ;; esac
}
