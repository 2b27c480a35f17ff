# Notes the host's units, listening ports, containers and package versions, one in each mark. It runs around
# a command of the caller's, with $moment before or after, or by itself.
# input moments: those at which it looks
# input known_packages: the stamp of the packages that the daemon has already
. lib/prelude.sh

newline='
'

# Runs the probe $2 for the subject $1. A subject counts only if its probe has worked, and in time.
tell() (
  lines=$($2) || exit
  IFS=$newline
  set -f
  for line in $lines; do mark "effects $1 $line"; done
  mark "effects measured $1"
) 2>/dev/null

bounded() { if has timeout; then exec timeout 5 "$@"; else exec "$@"; fi; }

list_units() {
  units=$(bounded systemctl "$@" list-units --plain --no-legend --full --type=service,socket,timer) || return
  printf '%s\n' "$units" | awk '$4 != "" { print $1, $3, $4 }'
}

list_user_units() { XDG_RUNTIME_DIR=/run/user/$uid && export XDG_RUNTIME_DIR && list_units --user; }

# Reading /proc takes long on a host with many connections. Clients' UDP ports come and go.
list_ports() {
  if has ss; then
    sockets=$(bounded ss -ltnu) || return
    printf '%s\n' "$sockets" | awk 'NR > 1 { sub(/.*:/, "", $5); if ($1 == "tcp" || $5 + 0 < 32768) print $5, $1 }'
  else
    [ -r /proc/net/tcp ] || return
    awk '$4 == "0A" { sub(/.*:/, "", $2); print $2 }' /proc/net/tcp /proc/net/tcp6 | while read -r port; do echo "$((0x$port)) tcp"; done
  fi
}

list_docker() { bounded docker ps -a --format '{{.Names}} {{.Image}} {{.ID}} {{.Status}}'; }

list_podman() { bounded podman ps -a --format '{{.Names}} {{.Image}} {{.ID}} {{.Status}}'; }

list_packages() {
  # shellcheck disable=SC2016
  case $manager in
  apt-get) dpkg-query -W -f '${db:Status-Status} ${binary:Package} ${Version}\n' | sed -n '/^config-files /d; /^not-installed /d; s/^[^ ]* //p' ;;
  apk) awk -F: '$1 == "P" { name = $2 } $1 == "V" { print name, $2 }' /lib/apk/db/installed ;;
  pacman) pacman -Q ;;
  *) rpm -qa --qf '%{NAME} %{VERSION}-%{RELEASE}\n' ;;
  esac
}

tell_packages() {
  for pair in apt-get:/var/lib/dpkg/status apk:/lib/apk/db/installed pacman:/var/lib/pacman/local dnf:/var/lib/rpm/ zypper:/var/lib/rpm/ yum:/var/lib/rpm/; do
    manager=${pair%%:*} database=${pair#*:}
    if [ ! -e "$database" ] || ! has "$manager"; then continue; fi
    stamp=$manager-$(find "$database" -maxdepth 1 ! -name '*-shm' ! -name '__db*' -exec stat -c '%i %s %y' {} + | cksum | tr ' ' -)
    mark effects stamp "$stamp"
    [ "$stamp" = "$known_packages" ] || tell package list_packages
    return
  done
}

mark saving started
case " $moments " in *" ${moment:?} "*)
  mark effects moment "$moment"
  uid=$(id -u)
  mark effects viewer "$uid"
  [ ! -d /run/systemd/system ] || tell unit list_units &
  [ "$uid" = 0 ] || [ ! -S "/run/user/$uid/systemd/private" ] || tell user-unit list_user_units &
  if [ -w /var/run/docker.sock ] || [ -n "${DOCKER_HOST-}" ]; then tell docker list_docker & fi
  # Podman would set itself up for a user who has never run it.
  if [ "$uid" = 0 ]; then pods=/var/lib/containers/storage; else pods=$HOME/.local/share/containers/storage; fi
  ! grep -qs id "$pods"/*-containers/containers.json || tell podman list_podman &
  tell port list_ports &
  tell_packages
  wait
  ;;
esac
mark saving finished
