# Prints the mark "logs" if every record leads to a place under /var/log, or to nothing.
# record path: what a call opens
# record is_glob: true if it may be a glob
# record follows_links_inside: true if the call walks it
. lib/prelude.sh

logs=$(readlink -f /var/log) || exit
export logs
# shellcheck disable=SC2016 # The quoted text is for sh.
leads_to_log='for link; do
  [ -e "$link" ] || continue
  case $(readlink -f "$link")/ in "$logs"/*) ;; *) echo outside ;; esac
done'

check() {
  set -- "$path"
  if [ "$is_glob" = true ]; then
    IFS=
    # shellcheck disable=SC2086 # The glob is to be expanded, and IFS keeps it from being split.
    set -- "$path" $path
  fi
  sh -c "$leads_to_log" sh "$@" || echo failed
  [ "$follows_links_inside" = true ] || return 0
  for directory; do
    [ ! -d "$directory" ] || find "$directory/" -type l -exec sh -c "$leads_to_log" sh {} + || echo failed
  done
}

[ -n "$(for_each_record check)" ] || mark logs
