# Runs a pipeline that only looks something up.
# input pipeline: the daemon has built it from the quoted words of known lookups
# input directory: where it runs, or nothing
. lib/prelude.sh

[ -z "$directory" ] || cd "$directory" || exit
mark printed
eval "$pipeline"
