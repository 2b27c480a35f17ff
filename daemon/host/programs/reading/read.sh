# shellcheck shell=sh disable=SC2154 # The daemon sets the inputs.
# Prints the files in the list: the lines that the sed script $range picks, or else all of a file that
# has at most $most bytes.
. lib/prelude.sh
. lib/paths.sh

large=$(find -L "$@" -prune -size "+${most}c" 2>/dev/null)
for path; do
  introduce "$path"
  is_readable "$path" -f || continue
  if [ -n "$large" ] && [ -z "$range" ] && size=$(wc -c <"$path") && [ "$size" -gt "$most" ]; then
    mark large "$((size))"
    continue
  fi
  mark content
  if [ -n "$range" ]; then sed -n "$range" "$path"; else cat "$path"; fi && mark whole
done
