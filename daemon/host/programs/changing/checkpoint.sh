# Runs before and after a command of the caller's, as $moment says: before or after.
# record place: the number of a place
# record needs: as keep_place takes it
# record target: as in survey.sh, like the rest
# record is_glob: true or false
# record use: a word
# record work: a word
# record origin: a path
# record origin_is_glob: true or false
# record landing: a word
# record tests: quoted words
# record limit_kb: a number
# input is_left_open: true if the command leaves something running, so that its end is not the change's
. lib/prelude.sh
. lib/changing/seal.sh

keep_record() { [ "$may_run" = false ] || keep_place "$place" "$needs" || may_run=false; }

mark saving started
mark saving for "$checkpoint_name"
if [ "${moment:?}" = before ]; then
  may_run=true
  begin_keeping
  for_each_record look_for_store
  for_each_record keep_record
  if [ "$may_run" = false ]; then
    ! find_checkpoint "$checkpoint_name" || discard "$checkpoint"
    mark saving held
    exit 1
  fi
elif [ "$is_left_open" = false ]; then
  seal_checkpoint
fi
mark saving finished
