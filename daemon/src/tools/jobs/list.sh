# shellcheck shell=sh
# Describes each job in the folder $1, after removing those that have expired.
oldest=$(($(date +%s) - 7 * 86400))
for job in "$1"/*; do
  case ${job##*/} in *[!A-Za-z0-9-]*) continue ;; esac
  if [ -d "$job" ] && [ ! -L "$job" ]; then
    look "$job"
    expire "$oldest" || describe
  fi
done
