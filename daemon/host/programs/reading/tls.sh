# shellcheck shell=sh disable=SC2154 # The daemon sets the inputs.
# Connects to $server, asking for $server_name if that is set. If $wants_hook is true, also looks for
# a renewal hook. Each probe has $deadline seconds.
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
