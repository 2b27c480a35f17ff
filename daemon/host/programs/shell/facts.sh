# Prints what a connection needs to know about its host, as key=value lines.
# It runs in a shell that later serves calls, so it unsets its variables.
# It runs neither sudo nor doas, because the host could log that as a failure.
has() { command -v "$1" >/dev/null 2>&1; }

echo "home=$HOME"
printf 'root_home=%s\n' ~root
(
  echo "login_file=${SHELL-}"
  case ${SHELL-} in /bin/*) echo "login_file=/usr$SHELL" ;; /usr/bin/*) echo "login_file=${SHELL#/usr}" ;; esac
  for file in .ssh .ssh/authorized_keys .ssh/authorized_keys2 .profile .bashrc .bash_profile .zshenv .zshrc; do
    [ ! -L "$HOME/$file" ] || echo "login_file=$(readlink -f "$HOME/$file")"
  done
) 2>/dev/null
echo "uid=$(id -u)"
echo "bash=${BASH_VERSION-}"
echo "identity=$(uname -n)$(cat /proc/sys/kernel/random/boot_id /etc/machine-id 2>/dev/null | tr -d '\n')"
read -r server 2>/dev/null </proc/$PPID/comm && echo "server=$server"
unset server
(
  for saved in "$HOME"/.ssh-mcp/changes/*.*.*; do
    saved=${saved%.*} && saved=${saved##*.}
    [ "${oldest:=$saved}" -le "$saved" ] || oldest=$saved
  done
  [ ! -d "$HOME/.ssh-mcp/versions" ] || oldest=0
  echo "oldest_saved=$oldest"
) 2>/dev/null
setpriv --no-new-privs true 2>/dev/null && echo confinable=1
{ has sudo || has doas; } && echo elevator=1
[ -p /proc/self/fd/1 ] && [ -r /proc/self/fd/1 ] && echo drainable=1
[ -x /bin/dash ] && echo dash=1
[ -x /usr/bin/setsid ] && echo setsid=1
# Some containers make up the last pid in loadavg, and some hosts hide other users' processes.
if [ -r /proc/1/stat ] && [ -r /proc/loadavg ] && [ -r /proc/self/fdinfo/1 ]; then
  (child=$(read -r pid _ </proc/self/stat && echo "$pid") && read -r _ _ _ _ last </proc/loadavg &&
    [ "$last" -ge "$child" ] && [ "$last" -lt $((child + 300)) ] && echo counts_pids=1) 2>/dev/null
fi
true
