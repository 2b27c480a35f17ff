# Readies a new tree to take the place of an old one.
. lib/exclude.sh
. lib/changing/copies.sh
. lib/changing/fail.sh
. lib/changing/inherit.sh
. lib/changing/place.sh

# Gives the mode $2, if any, to all files in the directory $1.
set_file_modes() { [ -z "$2" ] || find "$1" -type f -exec chmod "$2" {} +; }

# What the globs $3 exclude goes from the old tree $1 into the new one $2, before the old one is taken away.
keep_excluded() (
  cd "$1" || exit
  if cp_can_link; then options=-al; else options=-a; fi
  # The cp of uutils applies the umask to a link that it makes, and so to the live file.
  umask 0
  # shellcheck disable=SC2016
  find_excluded "$3" -exec sh -c 'make_like() {
    [ ! -d "$0/$1" ] || return 0
    make_like "${1%/*}" && mkdir -m 700 "$0/$1" || return
    state=$(stat -c "%a %u:%g" "$1" 2>/dev/null || stat -f "%Lp %u:%g" "$1") || return
    chown "${state#* }" "$0/$1" 2>/dev/null
    chmod "${state% *}" "$0/$1"
  }
  options=$1 && shift
  for kept; do
    make_like "${kept%/*}" && { cp "$options" "$kept" "$0/$kept" 2>/dev/null || { rm -rf "${0:?}/$kept" && cp -a "$kept" "$0/$kept"; }; } || exit
  done' "$2" "$options" {} +
)

# Readies the new tree $2 to take the place of the old one, $1.
#   $3   the owner that it was given, if any
#   $4   the mode that its files must get, if any
#   $5   globs for what stays of the old tree
take_over() {
  old_states=$(list_states "$1") new_states=$(list_states "$2") linked_states=''
  [ -n "$old_states" ] || fail unlisted
  case $newline$old_states in *"${newline}l "*) linked_states=$(list_through_links "$1" "$2") ;; esac
  case $3 in '') inherited=owner ;; *:*) inherited='' ;; *) inherited=group ;; esac
  if [ -n "$inherited" ]; then
    # What a link leads to is no part of the tree, so it may well be another user's.
    [ -z "$linked_states" ] || inherit "$2" "$inherited" "$linked_states" "$new_states" 2>/dev/null
    inherit "$2" "$inherited" "$old_states" "$new_states" || fail foreign-part
  fi
  all_states=${linked_states:+$linked_states$newline}$old_states
  inherit "$2" file-mode "$all_states" "$new_states" || fail
  inherit_acls "$1" "$2" "$old_states" "$new_states" || fail acls
  inherit_capabilities "$1" "$2" || fail capabilities
  set_file_modes "$2" "$4" || fail
  if [ -n "$5" ]; then
    keep_excluded "$1" "$2" "$5" || fail
    # Where cp cannot keep an owner or a directory's mode, it says nothing.
    new_states=$(list_states "$2")
    [ -n "$3" ] || inherit "$2" owner "$old_states" "$new_states" || fail foreign-part
  fi
  # These come last, since a directory may be closed to writing.
  inherit "$2" directory-mode "$all_states" "$new_states" || fail
  mark old-modes && printf '%s\n' "$old_states"
  mark new-modes && list_states "$2"
  mark words
}
