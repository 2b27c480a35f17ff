# Says whether a path is a file or a tree, and may print it.
# input path: the path
# input send: true to print it, and the state of its files afterwards
# input verify: true to print their sums too
# input excluded: globs for what to leave out of a tree
# input guarded: true to say where each path leads
. lib/prelude.sh
. lib/paths.sh
. lib/digest.sh
. lib/exclude.sh

introduce "$path"
if [ -d "$path" ]; then kind=-d; else kind=-f; fi
is_readable "$path" $kind || exit
[ "$send" = false ] || started=$(date +%s.%N)
examine "$path"
if [ $kind = -d ]; then
  [ "$send" = false ] && mark tree && exit
  cd "$path" || exit
  size=$(du -sk . 2>/dev/null) && size=$((${size%%[!0-9]*} * 1024)) || size=0
  mark tree "$size" "$mode"
else
  mark file "$size" "$mode"
  [ "$send" = false ] && exit
fi
if [ "$verify" = true ]; then choose_hasher "$size"; else hasher=; fi

# A log that grows meanwhile is sent and hashed up to the same byte. Files in /proc claim to be empty.
content() {
  if [ "$size" = 0 ]; then
    cat
  elif head -c 1 </dev/null 2>/dev/null; then
    head -c "$size"
  else
    # OpenBSD's head has no -c.
    { [ "$size" -lt 65536 ] || dd bs=65536 count=$((size / 65536)); } 2>/dev/null &&
      { [ $((size % 65536)) = 0 ] || dd bs=$((size % 65536)) count=1; } 2>/dev/null
  fi
}

send_file() {
  [ -z "$hasher" ] || content <&5 | $hasher &
  content <&4 >&3 && mark whole >&3
}

# tar fails with 1 when files change under it. That is no failure here, if it has no other complaint.
send_tree() {
  # shellcheck disable=SC2086 # The command has several words.
  [ -z "$hasher" ] || find_excluded "$excluded" -o -type f -exec $hasher {} + 2>/dev/null &
  # Left to itself, bsdtar adds entries for a Mac's attributes and renames sparse files.
  format=
  has bsdtar && case $(tar --version 2>&1) in *bsdtar*) format=--format=gnutar ;; esac
  set --
  # The daemon leaves out the rest: not every tar has this option, and its * would match a slash.
  [ -z "$excluded" ] || ! tar -cf /dev/null --exclude=x /dev/null 2>/dev/null ||
    while IFS= read -r glob; do case $glob in *[*?[]*) ;; *) set -- "$@" "--exclude=$glob" ;; esac; done <<END
$excluded
END
  said=$(COPYFILE_DISABLE=1 tar -cf - $format "$@" . 2>&1 >&3)
  case $? in
  0) mark whole >&3 ;;
  1)
    printf '%s\n' "$said" | grep -vE 'changed as we read|removed before we read|shrank by|socket ignored|No such file|rror exit delayed' >&2
    [ $? = 1 ] && mark whole disturbed >&3
    ;;
  *) printf '%s\n' "$said" >&2 ;;
  esac
}

exec 3>&1
if [ $kind = -d ]; then
  sums=$(send_tree; wait)
else
  # Both readers open the file now, so that a rotation cannot part them.
  sums=$({ send_file; wait; } 4<"$path" 5<"$path")
fi
mark sums
printf '%s\n' "$sums"

# Which files changed meanwhile. For each: its time of change, size and name, and // to end the name.
if stat -c %s / >/dev/null 2>&1; then
  set -- -c '%.9Z %s %n//'
elif stat -f %z / >/dev/null 2>&1; then
  set -- -f '%c %z %N//'
else
  exit 0
fi
mark afterwards "$started"
if [ $kind = -d ]; then find_excluded "$excluded" -o -type f -exec stat "$@" {} +; else stat -L "$@" "$path"; fi 2>/dev/null
