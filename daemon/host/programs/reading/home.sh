# shellcheck shell=sh
# Prints the home of an account, if there is one of that name.
# input user: the account
. lib/prelude.sh

# Only the shell's own ~ works on every system, and it takes no variable.
case $user in '' | -* | *[!A-Za-z0-9._-]*) exit 1 ;; esac
eval "set -- ~$user"
case $1 in /*) mark home && printf %s "$1" ;; esac
