# Saves what a write is about to change, as part of the change $change_id, if that is set.
. lib/changing/save.sh
. lib/changing/fail.sh

# Runs the command "$@" to choose the paths.
save_chosen_by() {
  [ -n "$change_id" ] || return 0
  (
    open_change
    "$@"
    save_chosen
  ) || [ "$is_promised" = false ] || fail promised
}

# Saves the path $2, which is to be $1: written or replaced.
save_for_undo() {
  if [ "$1" = replaced ]; then may_link=true; else may_link=false; fi
  save_chosen_by choose_hit "$1" "$2"
}
