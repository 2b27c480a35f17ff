# Runs before and after a command of the caller's, as $moment says.
. lib/prelude.sh
. lib/choose_record.sh
. lib/changing/save.sh

if [ "${moment:?}" = before ]; then
  mark saving started
  open_change
  for_each_record choose_record
  save_chosen || [ "$is_promised" = false ]
else
  seal_change
fi
