# Prints the path and the content of each small file that a record names.
# input most: the size up to which a file is small
# input left: how many files are printed at most
# record path: an absolute path
# record is_glob: true if it is a glob
. lib/prelude.sh

# This runs beside most commands, so where bash can, it starts no program.
# shellcheck disable=SC3028,SC3045
print_if_small() {
  # read fails if the file ends before the limit, and before any NUL.
  if [ "${BASH_VERSINFO:-0}" -ge 5 ] && ! IFS= read -rd '' -n $((most + 1)) content <"$file"; then
    set -- printf %s "$content"
  else
    [ -z "$(find -L "$file" -size "+${most}c")" ] || return 0
    set -- cat "$file"
  fi
  mark path && printf %s "$file"
  mark content && "$@"
}

show() {
  set -- "$path"
  if [ "$is_glob" = true ]; then
    IFS=
    # shellcheck disable=SC2086 # The glob is to be expanded, and IFS keeps it from being split.
    set -- $path
  fi
  for file; do
    [ "$left" -gt 0 ] || return 0
    # The kernel's files, whose reading may wait or use something up, count as empty.
    if [ -f "$file" ] && [ -s "$file" ] && [ -r "$file" ]; then
      left=$((left - 1))
      print_if_small
    elif [ ! -r "$file" ] && { [ -e "$file" ] || [ ! -x "${file%/*}/" ]; }; then
      mark closed
    fi
  done
}

for_each_record show
