# Saved versions are files named KEY.NUMBER.MODE.UID:GID, where KEY is the hash of the file's path.
# A name that ends in ~ is a copy that was never finished.

# Sets $newest to the last saved version of the key $1, or to nothing, and counts them in $version_count.
find_versions() {
  newest='' version_count=0
  for version in "$versions/$1".[1-9][0-9][0-9][0-9][0-9][0-9][0-9].*; do
    [ -f "$version" ] && newest=$version version_count=$((version_count + 1))
  done
}

remove_unfinished() {
  for unfinished in "$versions/$1".*~; do
    [ ! -e "$unfinished" ] || rm -f "$unfinished"
  done
}

# Copies the file $2, whose key is $1, under a name that ends in $4, and sets $saved. $3 is a random name.
save_as() {
  [ -d "$versions" ] || mkdir -p "$versions" || return
  cat "$2" >"$versions/$1.$3~" && mv -f "$versions/$1.$3~" "$versions/$1.$4" && saved=$versions/$1.$4
  remove_unfinished "$1"
  [ -n "$saved" ]
}

# The same under the next number. $4 is MODE.UID:GID.
save_version() {
  find_versions "$1"
  number=${newest#"$versions/$1".} && number=${number%%.*}
  save_as "$1" "$2" "$3" "$((${number:-1000000} + 1)).$4"
}

# Keeps five versions of the key $1 and seven days, and ends the lock. The answer does not wait for it.
prune_versions() {
  find_versions "$1"
  stem=$versions/$1
  set --
  for version in "$stem".[1-9][0-9][0-9][0-9][0-9][0-9][0-9].*; do
    [ $((version_count -= 1)) -lt 5 ] || set -- "$@" "$version"
  done
  {
    rm -f "$@" "$lock"
    # Other users can make directories among the locks, so none of those is entered.
    exec find "$versions"/ "$locks"/.ssh-mcp-* ! -path "$versions/" -prune -type f -mtime +6 -exec rm -f {} +
  } </dev/null >/dev/null 2>&1 &
  lock=
}
