# Sums up the files that a search matches, or who owns a tree. The list holds listed tests of find.
# input kind: matches or attributes
# input root: where it starts, as an absolute path
# input is_glob: whether the shell would expand that
. lib/prelude.sh

search() {
  IFS=
  # shellcheck disable=SC2086 # With IFS empty this matches the pattern, and evaluates nothing.
  if [ "$is_glob" = true ]; then find $root "$@"; else find "$root" "$@"; fi
  unset IFS
}

case $kind in
matches)
  [ $# = 0 ] || set -- \( "$@" \)
  mark names
  search "$@" -print0 2>/dev/null | head -c 16384
  mark totals
  search "$@" -exec stat -c '%A %s' {} + |
    awk '/^d/ { directories++; next } { files++; bytes += $2 } END { printf "%d %.0f %d", files, bytes, directories }'
  mark held
  search "$@" -type d -prune -exec du -sk {} + 2>/dev/null | awk '{ sum += $1 } END { printf "%.0f", sum }'
  ;;
attributes)
  mark attributes
  search -exec stat -c '%A %a %U:%G' {} + |
    awk '{ $1 = substr($1, 1, 1); seen[$0]++ } END { for (kind in seen) print seen[kind], kind }'
  ;;
esac
