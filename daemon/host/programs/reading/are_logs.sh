# shellcheck shell=sh disable=SC2154,SC2016 # The daemon sets the inputs; the quoted text is for sh.
# Prints the mark "logs" if every record's $path leads to a place under /var/log, or to nothing.
. lib/prelude.sh

logs=$(readlink -f /var/log) || exit
export logs
leads_to_log='for link; do
  [ -e "$link" ] || continue
  case $(readlink -f "$link")/ in "$logs"/*) ;; *) echo outside ;; esac
done'

check() {
  set -- "$path"
  # shellcheck disable=SC2086 # The glob is to be expanded, and IFS keeps it from being split.
  [ "$is_glob" = false ] || { IFS='' && set -- "$path" $path; }
  sh -c "$leads_to_log" sh "$@" || echo failed
  [ "$follows_links_inside" = true ] || return 0
  for directory; do
    [ ! -d "$directory" ] || find "$directory/" -type l -exec sh -c "$leads_to_log" sh {} + || echo failed
  done
}

[ -n "$(for_each_record check)" ] || mark logs
