# shellcheck shell=sh disable=SC2034,SC2154 # The variables are shared with the other scripts of the tool.
# Finds each log that a call names, and runs the tool's `take` on it. `take` reads it with `print_log`.
# The list holds the names, and $kind says what they are: path, container or unit. If they are set,
# $last is how many lines to read from the end, and $cutoff the time of the oldest.
# All logs together may print $budget bytes of lines.

# shellcheck disable=SC2086 # $selection holds only our own words and a unit's checked name.
print_log() {
  # Docker stores a long line as many records of 16 KiB, and counts those.
  records=${last:+$((last + 1000))}
  case $format in
  packed) "$unpacker" -dc <"$log" ;;
  json) if [ -n "$last" ]; then tail -n "$records" "$log" | unwrap; else unwrap <"$log"; fi ;;
  engine) "$engine" logs ${last:+--tail=$records} ${cutoff:+--since=$cutoff} -- "$log" 2>&1 ;;
  journal) journalctl --no-pager --quiet --all --output=short-iso ${last:+--lines=$last} ${cutoff:+--since=@$cutoff} $selection ;;
  *) if [ -n "$last" ]; then tail -n "$last" "$log"; else cat "$log"; fi ;;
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

take_container() {
  said='this host has neither docker nor podman'
  for engine in docker podman; do
    has $engine || continue
    found=$($engine inspect --type container --format '{{.HostConfig.LogConfig.Type}} {{.LogPath}}' -- "$1" 2>/dev/null) && break
    found='' said=$($engine inspect --type container -- "$1" 2>&1 >/dev/null)
  done
  driver=${found%% *} log=${found#* }
  if [ "$engine $driver" = 'docker json-file' ] && [ -r "$log" ] && [ -z "$cutoff" ] && [ ! -e "$log.1" ] && [ ! -e "$log.1.gz" ]; then
    introduce "$log"
    mark source docker json-file
    format=json
    take
  elif [ -n "$found" ] && said=$($engine logs --tail=0 -- "$1" 2>&1); then
    introduce_other "$1"
    mark source "$engine" logs
    format=engine log=$1
    take
  else
    introduce_other "$1"
    mark unreadable container
    echo "${driver:+its log driver is $driver: }$said"
  fi
}

journal_has_entries() {
  [ -n "$(last=1 cutoff='' print_log 2>/dev/null)" ]
}

take_unit() {
  introduce_other "$1"
  if ! has journalctl; then
    mark source journal
    mark unreadable other && echo 'this host has no journal; give a path, or use ssh_exec'
    return
  fi
  # The journal knows a unit only by its real name, not by an alias such as sshd for ssh.
  unit=$(systemctl show --property=Id,LoadState -- "$1" 2>/dev/null)
  id=$(printf '%s\n' "$unit" | sed -n 's/^Id=//p')
  id=${id:-$1}
  format=journal selection=--unit=$id is_known=true
  case $unit in *=not-found*) journal_has_entries || is_known=false ;; esac
  if [ $is_known = false ]; then
    # Unlike --user-unit, this also finds a login's unit when root asks.
    selection="_SYSTEMD_USER_UNIT=$id + USER_UNIT=$id"
    if journal_has_entries; then
      mark source journal of the user unit
      take
      return
    fi
  fi
  mark source journal
  if ! journalctl --system --quiet --lines=0 >/dev/null 2>&1; then
    mark unreadable closed
  elif [ $is_known = false ]; then
    mark unreadable other && echo 'there is no such unit of the system, and the journal has nothing from one or from a user unit'
  else
    take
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
