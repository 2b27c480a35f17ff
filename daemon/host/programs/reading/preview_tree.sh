# Sums up the files that a search matches, or who owns a tree. The list holds the directories in
# which it may run, and the first that exists is taken.
# input kind: matches or attributes
# input links: find's option for following links
# record word: a starting point, or a word of an expression whose only action is -print0
# record role: root, glob or expression
. lib/prelude.sh
. lib/enter.sh

# What would pass for an option or an operator, such as a file called -delete, gets a ./ in front.
print_root() {
  # The slash has stat follow the link too.
  if [ "$kind" = attributes ] && [ "$links" = -H ] && [ -d "$1" ]; then set -- "$1/"; fi
  case $1 in
  [-\(\)\!,]*) printf './%s\0' "$1" ;;
  *) printf '%s\0' "$1" ;;
  esac
}

print_word() {
  case $role in
  root) print_root "$word" ;;
  glob)
    IFS=
    # With IFS empty this matches the pattern, and evaluates nothing.
    for match in $word; do print_root "$match"; done
    unset IFS
    ;;
  expression) printf '%s\0' "$word" ;;
  esac
}

# With -x, xargs gives up on too many words and does not run find on a part of them.
search() { for_each_record print_word | xargs -0 -x -n 100000 find "$links"; }

for directory; do [ ! -d "$directory" ] || break; done
enter "$directory"
mark directory && printf '%s' "$directory"

case $kind in
matches)
  mark names
  search 2>/dev/null | head -c 16384
  mark totals
  search | xargs -0 -r stat -c '%A %s' -- |
    awk '/^d/ { folders++; next } { files++; bytes += $2 } END { printf "%d %.0f %d", files, bytes, folders }'
  mark held
  # shellcheck disable=SC2016 # The inner shell expands it.
  search 2>/dev/null | xargs -0 -r sh -c 'find "$@" -prune -type d -exec du -sk {} +' sh 2>/dev/null |
    awk '{ sum += $1 } END { printf "%.0f", sum }'
  ;;
attributes)
  mark attributes
  search | xargs -0 -r stat -c '%A %a %U:%G' -- |
    awk '{ $1 = substr($1, 1, 1); seen[$0]++ } END { for (kind in seen) print seen[kind], kind }'
  ;;
esac
