# shellcheck shell=sh disable=SC2154
# Adds output to the folder of a job that the daemon follows, and notes how it ended.
. lib/prelude.sh

cd "$folder" || exit
printf %s "$output" >>output.log
[ -z "$ending" ] || { echo "$value" >ending.new && mv ending.new "$ending"; }
