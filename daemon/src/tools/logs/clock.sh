# shellcheck shell=sh
mark clock "$(date '+%s %z')"
