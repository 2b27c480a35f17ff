# Shows that a script can run at all.
. lib/prelude.sh

mark ran
