# shellcheck shell=sh disable=SC2154 # The daemon sets the variable.
# $excluded has a glob on each line: one for names, or one for paths that starts with ./

# Runs find in the current directory, with the expression "$@" after one that matches what is excluded.
find_excluded() {
  set -- \) -prune "$@"
  while IFS= read -r glob; do
    case $glob in '') ;; ./*) set -- -o -path "$glob" "$@" ;; *) set -- -o -name "$glob" "$@" ;; esac
  done <<END
${excluded-}
END
  # No name is empty, so the first test only starts the list.
  # shellcheck disable=SC2086 # Our own words.
  find . -mindepth 1 ${find_options-} \( -name '' "$@"
}

# Succeeds if the last name of the path $1, or that whole path, is excluded. It starts with ./
is_excluded() {
  [ -n "${excluded-}" ] || return 1
  while IFS= read -r glob; do
    # shellcheck disable=SC2254 # It is meant as a pattern.
    case $glob in ./*) case $1 in $glob) return ;; esac ;; *) case ${1##*/} in $glob) return ;; esac ;; esac
  done <<END
$excluded
END
  return 1
}
