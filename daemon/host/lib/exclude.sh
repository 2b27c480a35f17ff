# A list of globs has one on each line: for names, or for paths if it starts with ./

# Runs find in the current directory. Its expression matches what the globs $1 exclude, and goes on
# with the other arguments.
find_excluded() {
  globs=$1
  shift
  set -- \) -prune "$@"
  while IFS= read -r glob; do
    case $glob in '') ;; ./*) set -- -o -path "$glob" "$@" ;; *) set -- -o -name "$glob" "$@" ;; esac
  done <<END
$globs
END
  # No name is empty, so the first test only starts the list.
  find . -mindepth 1 \( -name '' "$@"
}

# Succeeds if the last name of the path $1, or that whole path, is in $excluded. It starts with ./
is_excluded() {
  [ -n "${excluded-}" ] || return 1
  while IFS= read -r glob; do
    # shellcheck disable=SC2254 # It is meant as a pattern.
    case $glob in ./*) case $1 in $glob) return ;; esac ;; *) case ${1##*/} in $glob) return ;; esac ;; esac
  done <<END
${excluded-}
END
  return 1
}
