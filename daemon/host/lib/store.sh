# The saved changes of one user. Each is a directory named ID.MILLISECONDS.KIBIBYTES, which holds:
#   about    the format's version, and on the next lines a summary
#   paths    a line for each path: NUMBER HOW=PATH, with \\, = and newlines escaped as for printf %b
#   NUMBER   what was at that path, unless the line says "absent"
#   NUMBER.inode   for a file that is written in place, which file that was
#   after    the paths as the change left them
#   undoing  touched when an undo starts, which keeps the change from expiring for a day
#   undone   made once it has been put back
. lib/kinds.sh
. lib/paths.sh

newline='
'
# Under sudo, HOME may still be the login's.
# shellcheck disable=SC3067 # Every shell has -O.
if [ -O / ]; then is_root=true; else is_root=false; fi
# shellcheck disable=SC3067
if [ "$is_root" = false ] || [ -O "$HOME" ]; then store=$HOME; else store=~root; fi
store=${store%/}/.ssh-mcp/changes

# Nobody else may have had a hand in what is put back.
# shellcheck disable=SC3067
is_own_store() { [ -O "$store" ] && [ -O "${store%/*}" ]; }

# Sets $change to the directory of the change $1, or fails.
find_change() {
  for change in "$store/$1".*.*; do [ -d "$change" ] && is_own_store && return; done
  change=
  return 1
}

# Sets $kept to the path that is written as $1 in a list, where it takes one line.
decode() {
  kept=$1
  case $1 in *\\*) kept=$(printf '%bx' "$1") && kept=${kept%x} ;; esac
}

# Prints a line for each path, which differs once the path has been changed.
describe() {
  stat -c '%f %u:%g %s %y %n' "$@" 2>/dev/null && return
  stat -c %n / >/dev/null 2>&1 || stat -f '%p %u:%g %z %Fm %N' "$@" 2>/dev/null
}

describe_link() { printf 'link to %s at %s\n' "$(readlink "$1")" "$1"; }

# A directory's own time says little, since undoing a later change inside it sets that too.
describe_tree() { printf 'names %s at %s\n' "$(find "$1" 2>/dev/null | wc -lc)" "$1"; }

# Succeeds if a directory above the listed path $1 has a line of its own in the list $2.
is_covered() {
  above=${1%/*}
  while [ -n "$above" ]; do
    case $2$newline in *"=$above$newline"*) return ;; esac
    above=${above%/*}
  done
  return 1
}

# Succeeds unless a link has taken the place of a directory above the path $1.
is_in_place() {
  locate "${1%/*}/"
  [ "${real%/}" = "${1%/*}" ] && [ -z "$closed" ]
}

# Describes every path of $change.
describe_change() {
  set --
  while IFS= read -r entry; do
    decode "/${entry#*/}"
    # Not every cp keeps the time of a link.
    if [ -L "$kept" ]; then
      describe_link "$kept"
    elif [ -d "$kept" ]; then
      describe_tree "$kept"
    elif [ -e "$kept" ]; then
      set -- "$@" "$kept"
    fi
  done <"$change/paths"
  [ $# = 0 ] || describe "$@"
}
