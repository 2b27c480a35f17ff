# Prints the content of each short file in the list, or where a link leads, for a diff.
. lib/prelude.sh

for path; do
  if [ -L "$path" ]; then
    mark text && echo "a link to $(readlink "$path")"
  elif [ ! -e "$path" ]; then
    mark text
  elif [ -f "$path" ] && [ -r "$path" ] && [ -z "$(find "$path" -size +128)" ]; then
    mark text && cat "$path"
  else
    mark other
  fi
done
