# shellcheck shell=sh disable=SC2154,SC2034,SC2015,SC2030,SC2031 # write.sh has the variables; `a && b || fail` is meant.
# Moves the files of a staged tree into the directory that is there, and keeps all else.

# Calls $1 with each staged file or new directory under $2, by its path below the tree. It fails at a
# name that is a directory on one side only, or a link on the host.
for_each_arrival() {
  for arrival in "$tree$2"/* "$tree$2"/.[!.]* "$tree$2"/..?*; do
    [ -e "$arrival" ] || continue
    inner=$2/${arrival##*/}
    if [ -d "$arrival" ] && is_directory "$path$inner"; then
      for_each_arrival "$1" "$inner" || return
    elif ! is_there "$path$inner" || { [ -f "$arrival" ] && is_file "$path$inner"; }; then
      "$1" "$inner" || return
    else
      printf '%s\n' "$path$inner"
      return 1
    fi
  done
}

choose_arrival() { choose_hit written "$path$1"; }

# A file that is there is replaced like any other, so it keeps its mode, owner, links and mounts.
move_arrival() {
  [ -f "$path$1" ] || { mv "$tree$1" "$path$1"; return; }
  said=$(
    arrival=$tree$1 path=$path$1 directory=${path%/*} marker=inner
    staged=$directory/.upload-$tag-merged mount_search='' has_default_mode=false source=undo may_lose=true precondition=none
    chmod 600 "$arrival" || exit
    if [ -w "$directory" ]; then mv "$arrival" "$staged" || exit; else staged=$arrival; fi
    trap '[ ! -e "$staged" ] || rm -f "$staged"' EXIT
    replace_file
  ) || { printf '%s\n' "$path$1" && return 1; }
  for lapse in unowned unmoded unchecked unconfirmed incapable; do
    case $said in *"inner $lapse"*) mark lapse "$lapse" && printf %s "$path$1" && mark merging ;; esac
  done
}

merge_tree() {
  mark clashing
  for_each_arrival true '' || fail clash
  [ -z "$change_id" ] || (
    open_change
    may_link=false
    for_each_arrival choose_arrival ''
    save_chosen
  ) || [ "$is_promised" = false ] || fail promised
  mark merging
  for_each_arrival move_arrival '' || fail torn-merge
  mark placed 0 merged
}

# What is excluded goes from the old tree $1 into the new one $2, before the old one is taken away.
keep_excluded() (
  cd "$1" || exit
  # shellcheck disable=SC2016
  find_excluded -exec sh -c 'make_like() {
    [ ! -d "$0/$1" ] || return 0
    make_like "${1%/*}" && mkdir -m 700 "$0/$1" || return
    state=$(stat -c "%a %u:%g" "$1" 2>/dev/null || stat -f "%Lp %u:%g" "$1") || return
    chown "${state#* }" "$0/$1" 2>/dev/null
    chmod "${state% *}" "$0/$1"
  }
  for kept; do
    make_like "${kept%/*}" && { cp -al "$kept" "$0/$kept" 2>/dev/null || { rm -rf "${0:?}/$kept" && cp -a "$kept" "$0/$kept"; }; } || exit
  done' "$2" {} +
)
