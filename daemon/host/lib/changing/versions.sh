# shellcheck shell=sh disable=SC2154 # write.sh sets the variables.
# Saved versions are files named KEY.NUMBER.MODE.UID:GID, where KEY is the hash of the file's path.
# A name that ends in ~ is a copy that was never finished.

# Sets $newest to the last saved version, or to nothing, and counts them in $version_count.
find_versions() {
  newest='' version_count=0
  for version in "$versions/$key".[1-9][0-9][0-9][0-9][0-9][0-9][0-9].*; do
    [ -f "$version" ] && newest=$version version_count=$((version_count + 1))
  done
}

remove_unfinished() {
  for unfinished in "$versions/$key".*~; do
    [ ! -e "$unfinished" ] || rm -f "$unfinished"
  done
}

# Copies the file as it is now into the versions folder, under a name that ends in $1.
save_as() {
  [ -d "$versions" ] || mkdir -p "$versions" || return
  cat "$path" >"$versions/$key.$tag~" && mv -f "$versions/$key.$tag~" "$versions/$key.$1" && saved=$versions/$key.$1
  remove_unfinished
  [ -n "$saved" ]
}

save_version() {
  find_versions
  number=${newest#"$versions/$key".} && number=${number%%.*}
  save_as "$((${number:-1000000} + 1)).$old_mode.$old_ids"
}

# Keeps five versions and seven days, and ends the lock. The answer does not wait for it.
prune_versions() {
  find_versions
  set --
  for version in "$versions/$key".[1-9][0-9][0-9][0-9][0-9][0-9][0-9].*; do
    [ $((version_count -= 1)) -lt 5 ] || set -- "$@" "$version"
  done
  {
    rm -f "$@" "$lock"
    # Other users can make directories among the locks, so none of those is entered.
    exec find "$versions"/ "$locks"/.ssh-mcp-* ! -path "$versions/" -prune -type f -mtime +6 -exec rm -f {} +
  } </dev/null >/dev/null 2>&1 &
  lock=
}
