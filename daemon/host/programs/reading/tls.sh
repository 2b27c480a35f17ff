# Makes a TLS handshake, and looks for certbot's hooks.
# input deadline: the seconds that each probe has
# input server: the address and port
# input server_name: the name to ask for, or nothing
# input wants_hook: true to look for hooks
. lib/prelude.sh
. lib/probes.sh

shake_hands() {
  has openssl || absent 'openssl is not installed on this host; install it, or check from another host'
  openssl s_client -connect "$server" ${server_name:+-servername "$server_name"}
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

probe handshake "$deadline" shake_hands
[ "$wants_hook" != true ] || probe certbot "$deadline" read_hooks
wait
