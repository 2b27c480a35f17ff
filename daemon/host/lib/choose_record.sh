# Chooses the paths that a command is about to change.
# record how: replaced, moved, written, appended or created
# record target: the path that the command names
# record is_glob: true if that is a glob
# record source: what is copied or moved there, if anything
# record source_is_glob: true if that is a glob
. lib/choose.sh

# Calls $1 with each path that $2 names. $3 is true if that is a glob.
for_each_match() {
  if [ "$3" = true ]; then
    IFS=
    # shellcheck disable=SC2086 # With no IFS, this only expands the glob.
    set -- "$1" $2
    unset IFS
    is_there "$2" || return 0
  else
    set -- "$1" "$2"
  fi
  visit=$1 && shift
  for match; do
    set -- "$visit"
    "$visit" "$match"
    visit=$1
  done
}

choose_inside() {
  while [ "$1" != "${1%/}" ]; do set -- "${1%/}"; done
  choose_written "$into/${1##*/}"
}

# A copy of a link takes the place of a link that a copy of a file would be written through.
choose_written() {
  [ "$how" != written ] || [ -z "$source" ] || [ ! -L "$1" ] || choose_hit replaced "$1"
  choose_hit "$how" "$1"
}

choose_match() {
  if [ -n "$source" ] && [ -d "$1" ]; then
    into=${1%/}
    for_each_match choose_inside "$source" "$source_is_glob"
  else
    choose_written "$1"
  fi
}

choose_record() { [ -n "$hindrance" ] || for_each_match choose_match "$target" "$is_glob"; }
