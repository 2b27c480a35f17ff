# Finds each log that the list names, and runs the program's `take FORMAT SOURCE` on it.
# input kind: what the names are: path, container or unit
# input cutoff: the time of the oldest line that is wanted, or nothing
# input budget: how many bytes of lines all logs together may print
. lib/log_files.sh
. lib/log_lines.sh

# print_log FORMAT SOURCE [COUNT]. With a COUNT, it may leave out all but that many last lines.
# shellcheck disable=SC2086 # A journal's source holds only our own words and a unit's checked name.
print_log() {
  # Docker stores a long line as many records of 16 KiB, and counts those.
  records=${3:+$((${3:-0} + 1000))}
  case $1 in
  plain) if [ -n "${3-}" ]; then tail -n "$3" "$2"; else cat "$2"; fi ;;
  packed-*) "${1#packed-}" -dc <"$2" ;;
  json) if [ -n "$records" ]; then tail -n "$records" "$2" | unwrap; else unwrap <"$2"; fi ;;
  docker | podman) "$1" logs ${records:+--tail=$records} ${cutoff:+--since=$cutoff} -- "$2" 2>&1 ;;
  journal) journalctl --no-pager --quiet --all --output=short-iso ${3:+--lines=$3} ${cutoff:+--since=@$cutoff} $2 ;;
  esac
  # 141 means that the next program had read enough.
  case $? in 0 | 141) ;; *) echo 'it could not be read to its end' >&2 ;; esac
}

# Turns docker's records into their messages, and joins the pieces of a long one. Other lines stay as they are.
unwrap() {
  # shellcheck disable=SC2046 # Stand-ins for a backslash and for "continued", then escape and U+FFFD.
  set -- $(printf '\001 \002 \033 \357\277\275')
  sed -e '/^{"log":".*","stream":"[a-z]*",.*}$/!b' -e 's/^{"log":"\(.*\)","stream":"[a-z]*",.*}$/\1/' \
    -e "s/\\\\\\\\/$1/g;s/\$/$2/;s/\\\\n$2\$//" \
    -e 's/\\r$//;s/\\"/"/g;s/\\u003c/</g;s/\\u003e/>/g;s/\\u0026/\&/g;s/\\u0000//g' \
    -e "s/\\\\t/$(printf '\t')/g;s/\\\\u001b/$3/g;s/\\\\ufffd/$4/g;s/$1/\\\\/g" |
    awk -v continued="$2" '{ if (sub(continued "$", "")) printf "%s", $0; else print }'
}

# The section of a log that is no file.
introduce_other() {
  mark path
  printf '%s\0' "$1"
  mark virtual
}

cannot_read() {
  mark unreadable other
  echo "$1"
}

is_rotated() { [ -e "$1.1" ] || [ -e "$1.1.gz" ]; }

take_container() {
  said='this host has neither docker nor podman' found='' complaint=''
  for engine in docker podman; do
    has $engine || continue
    found=$($engine inspect --type container --format '{{.HostConfig.LogConfig.Type}} {{.LogPath}}' -- "$1" 2>/dev/null) && break
    # Docker's complaint counts, since it may be that the login has no access.
    found='' said=${complaint:-$($engine inspect --type container -- "$1" 2>&1 >/dev/null)}
    complaint=$said
  done
  driver=${found%% *} file=${found#* }
  if [ "$engine $driver" = 'docker json-file' ] && [ -r "$file" ] && [ -z "$cutoff" ] && ! is_rotated "$file"; then
    introduce "$file"
    mark source docker json-file
    take json "$file"
  elif [ -n "$found" ] && said=$($engine logs --tail=0 -- "$1" 2>&1); then
    introduce_other "$1"
    mark source "$engine" logs
    take "$engine" "$1"
  else
    introduce_other "$1"
    mark unreadable container
    echo "${driver:+its log driver is $driver: }$said"
  fi
}

journal_has_entries() { [ -n "$(cutoff='' print_log journal "$1" 1 2>/dev/null)" ]; }

take_unit() {
  introduce_other "$1"
  if ! has journalctl; then
    mark source journal
    cannot_read 'this host has no journal; give a path, or use ssh_exec'
    return
  fi
  # The journal knows a unit only by its real name, not by an alias such as sshd for ssh.
  properties=$(systemctl show --property=Id,LoadState -- "$1" 2>/dev/null)
  id=$(printf '%s\n' "$properties" | sed -n 's/^Id=//p')
  id=${id:-$1}
  # Unlike --user-unit, this also finds a login's unit when root asks.
  of_user="_SYSTEMD_USER_UNIT=$id + USER_UNIT=$id"
  is_known=true
  case $properties in *=not-found*) journal_has_entries "--unit=$id" || is_known=false ;; esac
  if [ $is_known = false ] && journal_has_entries "$of_user"; then
    mark source journal of the user unit
    take journal "$of_user"
    return
  fi
  mark source journal
  if ! journalctl --system --quiet --lines=0 >/dev/null 2>&1; then
    mark unreadable closed
  elif [ $is_known = false ]; then
    cannot_read 'there is no such unit of the system, and the journal has nothing from one or from a user unit'
  else
    take journal "--unit=$id"
  fi
}

# Each name may fill $room. Half the budget is kept in equal shares, so that none is crowded out.
take_all() {
  share=$((budget / 2 / $#)) room=$((budget / 2)) argument=0
  for name; do
    room=$((room + share)) argument=$((argument + 1))
    "take_$kind" "$name"
  done
}
