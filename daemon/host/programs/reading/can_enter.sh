# shellcheck shell=sh disable=SC2154
# Says whether the directory can be entered.
. lib/prelude.sh
. lib/paths.sh

is_readable "$path" -d
