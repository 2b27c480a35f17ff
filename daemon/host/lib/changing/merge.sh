# Moves the files of a staged tree into the directory that is there, and keeps all else.
. lib/changing/replace.sh

# Says that the marks which follow are about the path $1.
announce() {
  mark arrival && printf %s "$1"
  mark words
}

# Calls the command $1 with each file or new directory under $2, and with where it belongs under $3. It
# fails at a name that is a directory on one side only, or a link on the host.
for_each_arrival() {
  for arrival in "$2"/* "$2"/.[!.]* "$2"/..?*; do
    [ -e "$arrival" ] || continue
    destination=$3/${arrival##*/}
    if [ -d "$arrival" ] && is_directory "$destination"; then
      for_each_arrival "$1" "$arrival" "$destination" || return
    elif ! is_there "$destination" || { [ -f "$arrival" ] && is_file "$destination"; }; then
      "$1" "$arrival" "$destination" || return
    else
      announce "$destination"
      return 1
    fi
  done
}

# Moves $1 to $2. A file that is there is replaced like any other, so it keeps its mode, owner, links
# and mounts.
#   $3       a name for the copy while it lies beside that file
#   $4, $5   the mode and the owner that the caller asked for, if any
#   $6       true to read back what is written in place
move_arrival() {
  announce "$2"
  [ -f "$2" ] || { hold_directory "${2%/*}" && move_to_vacancy "$1" "$held_directory/${2##*/}"; return; }
  (
    copy=$1 beside='' private_directory=''
    trap '[ ! -e "${private_directory:-$copy}" ] || rm -rf "$copy" ${private_directory:+"$private_directory"}' EXIT
    chmod 600 "$copy" || exit
    if [ -w "${2%/*}" ]; then make_room_beside "${2%/*}" "$3" && mv "$1" "$beside/$3" && copy=$beside/$3 || exit; fi
    replace_file "$copy" "$2" '' '' "$4" "$5" true || exit
    [ "$6" = false ] || read_back "$copy" "$2"
  )
}
