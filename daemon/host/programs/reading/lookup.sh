# shellcheck shell=sh disable=SC2154 # The daemon sets the inputs.
# Runs $pipeline in $directory. The daemon has built it from the quoted words of known lookups.
. lib/prelude.sh

[ -z "$directory" ] || cd "$directory" || exit
mark printed
eval "$pipeline"
