# Prints the start of each script in the list, in one section each.
# input most: how many bytes of each
. lib/prelude.sh

for path; do
  if [ -f "$path" ] && [ -r "$path" ]; then
    mark content
    # OpenBSD's head has no -c.
    head -c "$most" "$path" 2>/dev/null || dd bs="$most" count=1 <"$path" 2>/dev/null
  elif [ ! -e "$path" ] && [ -x "${path%/*}/" ]; then
    mark missing
  else
    mark unreadable
  fi
done
