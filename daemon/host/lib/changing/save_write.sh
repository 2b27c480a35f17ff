# shellcheck shell=sh disable=SC2154,SC2034,SC2030,SC2031 # write.sh has the variables.
# Saves a file before it is written, as part of the change $change_id, if that is set.

save_for_undo() {
  [ -n "$change_id" ] && [ "$is_saved" = false ] || return 0
  is_saved=true
  (
    open_change
    if [ "$source" = tree ] && [ -z "$mounts" ]; then way=replaced may_link=true; else way=written may_link=false; fi
    choose_hit "$way" "$path"
    save_chosen
  ) || [ "$is_promised" = false ] || fail promised
}
