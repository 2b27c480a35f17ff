# Prints the groups of this session, and those that a new login would get.
. lib/prelude.sh

mark session
id -G
mark account
id -G "$(id -un)"
