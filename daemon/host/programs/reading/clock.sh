. lib/prelude.sh

mark clock "$(date '+%s %z')"
