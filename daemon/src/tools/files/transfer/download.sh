# shellcheck shell=sh disable=SC2034,SC2154,SC2086 # Earlier files share the variables; $hasher is words.
# Prints the file or tree $2 and then its sums, which are taken meanwhile. With $4 "look", only says what it is.
guarded=$1 path=$2 verify=$3
introduce "$path"
if [ -d "$path" ]; then kind=-d; else kind=-f; fi
is_readable "$path" $kind || exit
examine "$path"
if [ $kind = -d ]; then
  [ "$4" = look ] && mark tree && exit
  cd "$path" || exit
  size=$(du -sk . 2>/dev/null) && size=$((${size%%[!0-9]*} * 1024)) || size=0
  mark tree "$size" "$mode"
else
  mark file "$size" "$mode"
  [ "$4" = look ] && exit
fi
[ "$verify" = true ] && choose_hasher "$size" || hasher=

# A log that grows meanwhile is sent and hashed up to the same byte. Files in /proc claim to be empty.
content() {
  if [ "$size" -gt 0 ]; then head -c "$size" "$path"; else cat "$path"; fi
}

exec 3>&1
sums=$(
  if [ $kind = -d ]; then
    [ -z "$hasher" ] || find . -type f -exec $hasher {} + 2>/dev/null &
    tar -cf - . >&3 && mark whole >&3
  else
    [ -z "$hasher" ] || content | $hasher &
    content >&3 && mark whole >&3
  fi
  wait
)
mark sums
printf '%s\n' "$sums"
