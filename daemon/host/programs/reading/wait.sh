# Looks once whether something is ready, and says what it found. The lines under "instance" are all new after
# a restart.
# input kind: port, url, unit, path or reboot
# input subject: which one, or for a reboot how many milliseconds ago it was asked for
# input query: a pattern that a line of the file must match, or nothing
. lib/prelude.sh
. lib/paths.sh

exec 2>&1

unable() {
  mark unable && echo "$1"
  exit
}

is_listening() {
  if [ -r /proc/net/tcp ]; then
    sockets=$(cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | awk -v end=":$(printf %04X "$1")" '$4 == "0A" && index($2, end) { print $10 }')
    [ -z "$sockets" ] || { mark instance && echo "$sockets" && return; }
  fi
  # A port that a container publishes may have no socket of its own.
  if has bash && has timeout; then
    # shellcheck disable=SC2016
    timeout 2 bash -c 'exec 3<>"/dev/tcp/127.0.0.1/$0"' "$1" 2>/dev/null && return
  elif [ ! -r /proc/net/tcp ]; then
    has nc || unable 'this host has no way to check a port'
    nc -z -w 2 127.0.0.1 "$1" 2>/dev/null && return
  fi
  echo 'nothing listens there'
  return 1
}

answers() {
  if has curl; then
    code=$(curl -q -sS -L -g -m 5 --proto-redir =http,https -o /dev/null -w '%{http_code}' --url "$1") || return
    echo "it answers $code"
    case $code in 2*) return 0 ;; *) return 1 ;; esac
  else
    has wget || unable 'this host has neither curl nor wget'
    wget -q -T 5 -O /dev/null "$1"
  fi
}

is_active() {
  has systemctl || unable 'this host has no systemd; wait for a port or a command'
  [ "$(systemctl show -p LoadState -- "$1")" != LoadState=not-found ] || unable 'there is no such unit'
  systemctl is-active -- "$1" && mark instance && systemctl show -p InvocationID -- "$1"
}

is_written() {
  locate "$1"
  [ -z "$closed" ] || unable 'a directory above it is closed to the login; pass sudo: true'
  if [ ! -e "$1" ]; then
    echo 'it does not exist'
    return 1
  fi
  [ -n "$2" ] || return 0
  [ -f "$1" ] || unable 'it is no regular file'
  [ -r "$1" ] || unable 'the login may not read it; pass sudo: true'
  grep -a -q -E -e "$2" "$1"
  case $? in 0) ;; 1) echo 'no line matches' && return 1 ;; *) unable 'the query is no pattern' ;; esac
}

# In a container, the first process is younger than the kernel.
has_rebooted() {
  asked_ms=$1
  read -r uptime _ </proc/uptime || unable 'this host does not tell when it started'
  { read -r line </proc/1/stat; } 2>/dev/null || line=
  # shellcheck disable=SC2086 # The twentieth field after the name is its start, in hundredths.
  set -- ${line##*) }
  age=$((${uptime%.*}${uptime#*.} - ${20:-0}))
  echo "it started $((age / 100)) s ago"
  [ "$((age * 10))" -lt "$asked_ms" ]
}

[ "$kind" != path ] || introduce "$subject"
mark found
case $kind in
port) is_listening "$subject" ;;
url) answers "$subject" ;;
unit) is_active "$subject" ;;
path) is_written "$subject" "$query" ;;
reboot) has_rebooted "$subject" ;;
esac && mark met
