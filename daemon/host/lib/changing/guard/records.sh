# Keeps the changes that are not yet in force, so that a reload that fails can take them back too.
. lib/guard/untested.sh
. lib/changing/guard/files.sh

# The links that enable a unit say whether it starts, and need no reload.
boot_link="^(none|link [^$tab]*)$tab(none|link [^$tab]*)$tab/etc/(systemd/system|rc.[.]d)/|[.]wants\$"

listening_lines() { find "$1" -type f -exec grep -hiE '^[[:space:]]*(Port|ListenAddress|AddressFamily|Include)' {} + | sort; }

# Succeeds if later changes have put everything back that the records in $1 changed.
cancels_out() {
  cat "$1"/[0-9]*/changes | awk -F "$tab" '
    !($3 in was) { was[$3] = $1 }
    { became[$3] = $2 }
    END { for (path in was) if (was[path] != became[path]) exit 1 }'
}

# Moves the directory $1 of an area to its untested changes.
add_record() {
  untested=$base/untested/${1##*/}
  [ -s "$1/changes" ] || return 0
  # Any login may read these lists, to learn whether it can reboot.
  (
    umask 022 && mkdir -p "$untested" || exit
    { content_of "$untested/paths" && grep -vE "$boot_link" "$1/changes" | cut -f 3; } | sort -u >"$untested/paths~"
    mv "$untested/paths~" "$untested/paths"
  ) || return
  ! grep -qE "$boot_link" "$1/changes" || true >"$untested/boots"
  [ "$(listening_lines "$1/before/files")" = "$(listening_lines "$1/after/files")" ] || true >"$untested/listens"
  number=100000
  while [ -e "$untested/$number" ]; do number=$((number + 1)); done
  mv "$1" "$untested/$number"
  ! cancels_out "$untested" || rm -rf "$untested"
}

# For when a login has just worked. $2 is true if a command has loaded the files of the area $1.
forget_if_tested() {
  [ -d "$base/untested/$1" ] || return 0
  ! is_in_force "$base/untested/$1" "$2" || rm -rf "${base:?}/untested/$1"
}

revert_untested() {
  [ -d "$base/untested/$1" ] || return 0
  report earlier "$1"
  printf '%s\n' "$base/untested/$1"/[0-9]* | sort -r | while IFS= read -r record; do revert_files "$record"; done
  rm -rf "${base:?}/untested/$1"
}
