# shellcheck shell=sh
# Prints a sum of the login's failures that pam_faillock holds.
. lib/prelude.sh

mark tally
cksum 2>/dev/null <"/run/faillock/$USER"
