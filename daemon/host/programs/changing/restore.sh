# Puts back a change. If $change_id is set, what is there now is first saved under that.
# input id: the change
# input seen: how the plan found the paths; unless this is "any", they must still be so
. lib/prelude.sh
. lib/changing/save.sh
. lib/changing/refill.sh

exec 2>&1
trap '' TERM HUP PIPE

refuse() {
  mark refused "$1"
  printf %s "${2-}"
  exit 1
}

# Calls $1 for each path of the change, the last saved first. It sets $kept, $copy and $way.
for_each_entry() {
  while IFS= read -r line; do
    decode "/${line#*/}"
    copy=$restoring/${line%% *} way=${line#* } && way=${way%%=*}
    "$1"
  done <<END
$list
END
}

# A link that has taken the place of a directory above the path would lead somewhere else.
check_entry() {
  [ "$way" = absent ] || is_there "$copy" || refuse damaged
  is_in_place "$kept" || is_covered "/${line#*/}" "$list" || refuse moved "$kept"
  ! is_directory "$kept" || case $(sed 's/\\040/ /g' /proc/mounts 2>/dev/null) in *" $kept/"* | *" $kept "*) refuse mount "$kept" ;; esac
}

# Any other file that is there now may have further names, whose content must stay.
is_written_in_place() {
  is_file "$copy" && is_file "$kept" && read -r saved_inode _ 2>/dev/null <"$copy.inode" || return
  # shellcheck disable=SC2012 # stat's options differ between systems.
  ls -di "$kept" | { read -r found_inode _ && [ "$found_inode" = "$saved_inode" ]; }
}

is_mounted_tree() { is_directory "$kept" && [ -n "$(find_mounts "$kept")" ]; }

choose_entry() {
  if ! is_in_place "$kept"; then
    return
  elif ! is_there "$kept"; then
    choose_hit created "$kept"
  elif is_written_in_place || is_mounted_tree; then
    may_link=false
    choose written "$kept"
  elif is_directory "$kept"; then
    choose replaced "$kept"
  else
    # It may be another name of the very file that comes back, so a hard link would not keep it.
    choose copied "$kept"
  fi
}

# This keeps the file's other names, its mounts and its attributes.
write_back() {
  examine "$copy"
  [ "$is_root" = true ] || ids=
  saved_mode=$mode
  if ! put_in_place overwrite "$copy" "$1" "$mode" "$ids" '' 2>/dev/null; then
    [ "$failure" != torn ] || is_torn=true
    return 1
  fi
  # It has kept the capabilities that it had a moment ago, and must have the saved ones.
  [ -z "$(capabilities_of "$1" "$saved_mode")" ] || setcap -r "$1" 2>/dev/null || return
  set_capabilities "$(capabilities_of "$copy" "$saved_mode")" "$1" || return
  touch -r "$copy" "$1" 2>/dev/null
  true
}

# A directory that is made in a setgid one would take over that bit.
stage() {
  { [ -g . ] && is_directory "$copy"; } || { duplicate "$copy" "$staged" true; return; }
  mkdir -m 700 "$aside" && chmod g-s "$aside" && duplicate "$copy" "$aside/tree" true && mv "$aside/tree" "$staged"
  is_staged=$?
  discard "$aside"
  return "$is_staged"
}

# Has the mounts $2 of the directory that is now $aside show what is at $1, and discards the rest.
finish_swap() {
  if [ -n "$2" ] && [ -n "$(keep_mounts "$aside" "$1" "$2" "$aside" 2>&1)" ]; then
    echo "it is back, but A MOUNT OF IT MAY BE BROKEN; restart what mounts it. ${aside#./}* is left over beside it"
    return 1
  fi
  for old in "$aside"*; do discard "$old"; done
  return 0
}

# The copy is whole beside the path before anything is moved.
rename_back() {
  staged=./.undo-$id.new aside=./.undo-$id.old
  discard "$staged"
  stage || { discard "$staged" && return 1; }
  # shellcheck disable=SC3013 # Every shell has -ef.
  if is_file "$1" && is_file "$staged" && [ "$staged" -ef "$1" ]; then
    rm -f "$staged" && return
  elif [ ! -d "$1" ] && ! is_directory "$staged"; then
    put_in_place rename "$staged" "$1" && return
  else
    mounts=$(is_directory "$1" && find_mounts "$kept")
    swap_in "$staged" "$1" "$aside" && { finish_swap "$1" "$mounts"; return; }
  fi
  discard "$staged"
  return 1
}

put_back() {
  [ "$way" != absent ] || is_there "$kept" || return 0
  # From inside the directory, no link can be slipped in above it.
  mkdir -p "${kept%/*}/" && cd -P "${kept%/*}/" && [ "${PWD%/}" = "${kept%/*}" ] || return
  if [ "$way" = absent ]; then
    discard "./${kept##*/}"
  else
    { is_written_in_place && write_back "./${kept##*/}"; } || rename_back "./${kept##*/}"
  fi
}

restore_entry() {
  mark entry && printf %s "$kept"
  mark words
  is_torn=false
  put_back && mark restored && return
  is_whole=false
  [ "$is_torn" = false ] || echo 'It MAY BE HALF WRITTEN. The change stays saved, so repeat the undo.'
}

{ find_change "$id" && [ -f "$change/paths" ] && [ ! -e "$change/undone" ]; } || refuse gone
[ "$seen" = any ] || [ "$(describe_change)" = "$seen" ] || refuse stale
# Another call's save must not take it for expired meanwhile.
touch "$change/undoing" 2>/dev/null
restoring=$change list='' is_whole=true may_link=true
while IFS= read -r line; do list=$line${list:+$newline}$list; done <"$change/paths"
for_each_entry check_entry
mask=$(umask)
if [ -n "$change_id" ]; then
  open_change
  for_each_entry choose_entry
  save_chosen || [ "$is_promised" = false ] || exit
fi
umask "$mask"
for_each_entry restore_entry
cd / || exit
if [ "$is_whole" = true ]; then
  true >"$restoring/undone" && discard "$restoring"/[0-9]* && mv "$restoring" "${restoring%.*}.0" 2>/dev/null
fi
[ -z "$change_id" ] || seal_change
mark end
