# Keeps what a write is about to change.
# record number: the number of the file among the places of the checkpoint
# record needs: as keep_place takes it
. lib/changing/seal.sh

# Keeps the path $3 as the place $1, for the work $2 of places.sh. $4 is its use, and $5 a source, if any.
# It fails if the write must not go on.
keep_for_undo() {
  [ -n "$checkpoint_name" ] || return 0
  (
    work=$2 target=$3 use=$4 origin=${5-} is_glob=false origin_is_glob=false landing=at
    keep_place "$1" "$needs"
  )
}
