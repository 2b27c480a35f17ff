# shellcheck shell=sh
# $1 is the deadline in seconds, $2 the address and port, $3 the name to ask for (empty for an IP
# address), and $4 is "true" to look for a renewal hook.

shake_hands() {
  has openssl || absent 'openssl is not installed on this host; install it, or check from another host'
  openssl s_client -connect "$1" ${2:+-servername "$2"}
}

read_hooks() {
  top=/etc/letsencrypt
  for directory in "$top" "$top/renewal" "$top/renewal-hooks" "$top/renewal-hooks/deploy"; do
    [ ! -d "$directory" ] || ls "$directory/." >/dev/null || exit
  done
  for file in "$top"/renewal/*.conf; do
    [ -f "$file" ] || continue
    echo "$file:"
    grep -E '^(renew_hook|deploy_hook|post_hook|installer) *=' "$file" /dev/null
    [ $? -le 1 ] || exit 1
  done
  for file in "$top"/renewal-hooks/deploy/*; do
    # certbot runs as root, so any execute bit counts.
    case $(ls -ldL "$file" 2>/dev/null) in -??[xs]*) echo "$file" ;; esac
  done
}

probe handshake "$1" shake_hands "$2" "$3"
[ "$4" != true ] || probe certbot "$1" read_hooks
wait
