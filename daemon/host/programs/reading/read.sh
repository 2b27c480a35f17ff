# Prints the files in the list.
# input range: a sed script that picks lines, or nothing for the whole file
# input most: the size up to which a whole file is printed
# input guarded: true to say where each path leads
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
