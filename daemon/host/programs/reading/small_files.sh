# Prints the path and the content of each small file that a record names.
# input most: the size up to which a file is small
# input left: how many files are printed at most
# record path: an absolute path
# record is_glob: true if it is a glob
. lib/prelude.sh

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
      [ -z "$(find -L "$file" -size "+${most}c")" ] || continue
      mark path && printf %s "$file"
      mark content && cat "$file"
    elif [ ! -r "$file" ] && { [ -e "$file" ] || [ ! -x "${file%/*}/" ]; }; then
      mark closed
    fi
  done
}

for_each_record show
