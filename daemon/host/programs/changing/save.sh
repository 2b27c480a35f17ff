# shellcheck shell=sh disable=SC2154 # The daemon sets the variables.
# Runs before and after a command of the caller's. $is_promised is true if the command must not run unsaved.
. lib/prelude.sh
. lib/paths.sh
. lib/digest.sh
. lib/store.sh
. lib/choose.sh
. lib/changing/save.sh

if [ "$moment" = before ]; then
  mark saving started
  open_change
  for_each_record choose_record
  save_chosen || [ "$is_promised" = false ]
else
  seal_change
fi
