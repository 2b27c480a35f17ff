# shellcheck shell=sh disable=SC2034 # paths.sh reads $guarded.
# Prints files. $3 is a range of lines for sed, "stamp" for the whole file with its stamp, or nothing.
guarded=$1 most=$2 range=$3
shift 3
large=$(find -L "$@" -prune -size "+${most}c" 2>/dev/null)
for path; do
  introduce "$path"
  is_readable "$path" -f || continue
  if [ -n "$large" ] && [ -z "${range#stamp}" ] && size=$(wc -c <"$path") && [ "$size" -gt "$most" ]; then
    mark large "$((size))"
    continue
  fi
  [ "$range" != stamp ] || { mark stamp && stamp "$path"; }
  mark content
  if [ -n "${range#stamp}" ]; then sed -n "$range" "$path"; else cat "$path"; fi && mark whole
done
