# Keeps another user from steering root's write by swapping a link in on its way.
#
# Root opens a directory or a file once, asks the kernel where that is, and from then on works through
# the descriptor, which no link can change. `cd` would not do, since bash works out $PWD by itself.
# For any other user, and without /proc, these functions give the plain paths.
. lib/changing/place.sh

can_hold=false
# shellcheck disable=SC3067 # Every shell has -O.
if [ -O / ] && [ -d /proc/self/fd ] && has readlink; then
  can_hold=true
  case $(mv -T 2>&1) in *' option'[:\ ]*) ;; *) onto_name=-T ;; esac
fi

# Nobody can make a link in these, and some of their files cannot be opened for reading.
needs_holding() {
  case $1/ in /proc/* | /sys/*) false ;; *) [ "$can_hold" = true ] ;; esac
}

# Opens the real path $2 as the descriptor $1, and sets $held to a path that stays with it. It fails if
# the path has led elsewhere.
hold() {
  held=$2
  needs_holding "$2" || return 0
  eval "command exec $1<\"\${2:-/}\"" || return
  held=/proc/self/fd/$1 meant=$2/
  while [ "$meant" != "${meant#*/./}" ]; do meant=${meant%%/./*}/${meant#*/./}; done
  while [ "$meant" != "${meant#*//}" ]; do meant=${meant%%//*}/${meant#*//}; done
  # The x keeps a name's final newlines.
  reached=$(readlink "$held" && echo x) && reached=${reached%?x}
  # A mounted file whose source has been replaced counts as deleted.
  case ${reached%/}/ in "$meant" | "${meant%/} (deleted)/") true ;; *) false ;; esac
}

# Sets $held_directory for the real path $1.
hold_directory() { hold 7 "$1" && held_directory=$held; }

# Makes the directory $1 and those above it, each inside the one before.
make_directories() (
  needs_holding "$1" || exec mkdir -p "$1/"
  [ -d "$1/" ] || { make_directories "${1%/*}" && hold_directory "${1%/*}" && mkdir -p "$held_directory/${1##*/}"; }
)

# Succeeds if even a file that root makes in the directory $1 is not root's, as on a share.
ignores_owners() (
  set -C
  # shellcheck disable=SC3067
  { [ -f /proc/self/fd/5 ] && [ ! -O /proc/self/fd/5 ]; } 5>"$1/.probe" && rm -f "$1/.probe"
)

is_empty() {
  for inside in "$1"/* "$1"/.[!.]* "$1"/..?*; do ! is_there "$inside" || return; done
}

# Makes the directory $2, which nobody else can enter, and holds it as the descriptor $1. Sets $held.
make_private() {
  # Some mkdir -m would set the mode by name.
  hold_directory "${2%/*}" && mkdir "$held_directory/${2##*/}" && hold "$1" "$2" && is_empty "$held" || return
  # shellcheck disable=SC3067
  ! needs_holding "$2" || [ -O "$held" ] || ignores_owners "$held" || return
  # A default ACL overrides the umask, and the mkdir of uutils drops the bit that passes a group on.
  if [ -g "$held_directory/" ]; then closed_mode=go-rwx,g+s; else closed_mode=go-rwx; fi
  chmod "$closed_mode" "$held" && is_empty "$held"
}

# Sets $beside to a directory from which a copy can be renamed into the directory $1. Root's is a
# private one with the name $2, which the caller must remove as $private_directory.
make_room_beside() {
  beside=$1
  needs_holding "$1" || return 0
  beside='' private_directory=$1/$2
  make_private 6 "$private_directory" && beside=$held
}
