# shellcheck shell=sh disable=SC2154 # The daemon sets the variables.
# Looks once whether the $subject of this $kind is ready, and says what it found.
. lib/prelude.sh
. lib/paths.sh

exec 2>&1

unable() {
  mark unable && echo "$1"
  exit
}

is_listening() {
  if [ -r /proc/net/tcp ]; then
    cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | grep -q "^ *[0-9]*: [0-9A-F]*:$(printf %04X "$subject") [0-9A-F:]* 0A " && return
  fi
  # A port that a container publishes may have no socket of its own.
  if has bash && has timeout; then
    # shellcheck disable=SC2016
    timeout 2 bash -c 'exec 3<>"/dev/tcp/127.0.0.1/$0"' "$subject" 2>/dev/null && return
  elif [ ! -r /proc/net/tcp ]; then
    has nc || unable 'this host has no way to check a port'
    nc -z -w 2 127.0.0.1 "$subject" 2>/dev/null && return
  fi
  echo 'nothing listens there'
  return 1
}

answers() {
  if has curl; then
    code=$(curl -q -sS -L -g -m 5 --proto-redir =http,https -o /dev/null -w '%{http_code}' --url "$subject") || return
    echo "it answers $code"
    [ "${code#2}" != "$code" ]
  else
    has wget || unable 'this host has neither curl nor wget'
    wget -q -T 5 -O /dev/null "$subject"
  fi
}

is_active() {
  has systemctl || unable 'this host has no systemd; wait for a port or a command'
  [ "$(systemctl show -p LoadState -- "$subject")" != LoadState=not-found ] || unable 'there is no such unit'
  systemctl is-active -- "$subject"
}

is_written() {
  locate "$subject"
  [ -z "$closed" ] || unable 'a directory above it is closed to the login'
  [ -e "$subject" ] || { echo 'it does not exist' && return 1; }
  [ -n "$query" ] || return 0
  [ -f "$subject" ] || unable 'it is no regular file'
  grep -a -q -E -e "$query" "$subject"
  case $? in 0) ;; 1) echo 'no line matches' && return 1 ;; *) unable 'it cannot be read, or the query is no pattern' ;; esac
}

# In a container, the first process is younger than the kernel.
has_rebooted() {
  read -r uptime _ </proc/uptime || unable 'this host does not tell when it started'
  { read -r line </proc/1/stat; } 2>/dev/null || line=
  # shellcheck disable=SC2086 # The twentieth field after the name is its start, in hundredths.
  set -- ${line##*) }
  age=$((${uptime%.*}${uptime#*.} - ${20:-0}))
  echo "it started $((age / 100)) s ago"
  [ "$((age * 10))" -lt "$subject" ]
}

[ "$kind" != path ] || introduce "$subject"
mark found
case $kind in
port) is_listening ;;
url) answers ;;
unit) is_active ;;
path) is_written ;;
reboot) has_rebooted ;;
esac && mark met
