#!/usr/bin/env bash
# The disposable host: Debian under systemd-nspawn, on an overlay that is thrown
# away, in a network namespace where it is the only thing reachable.
#
#   lab.sh install | up | is-up | down | run COMMAND...
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# A second lab needs another name, and must be started from another cgroup.
name=${SSH_MCP_LAB_NAME:-ssh-mcp-lab}
cache=/var/cache/ssh-mcp-lab
base=$cache/base-$(sha256sum <"$here/packages" | cut -c1-12)
live=$cache/live/$name

install_tools() {
  local missing=() pair
  for pair in mmdebstrap:mmdebstrap systemd-nspawn:systemd-container ip:iproute2 \
    ssh:openssh-client pgrep:procps cc:build-essential tmux:tmux xterm:xterm Xvfb:xvfb \
    shellcheck:shellcheck gawk:gawk; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  [ -e /usr/share/keyrings/debian-archive-keyring.gpg ] || missing+=(debian-archive-keyring)
  if [ ${#missing[@]} -gt 0 ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
  fi
}

# Debian 12 has no sudo-rs, but its libraries are new enough for Debian 13's.
add_sudo_rs() {
  mmdebstrap --quiet --variant=extract --include=sudo-rs trixie "$1/trixie"
  install -D -m 4755 "$1/trixie/usr/lib/cargo/bin/sudo" "$1/opt/sudo-rs/sudo"
  rm -rf --one-file-system "$1/trixie"
}

build_image() {
  [ -d "$base" ] && return
  echo "Building the lab image in $base; later runs reuse it." >&2
  mkdir -p "$cache"
  rm -rf --one-file-system "$base.new"
  mmdebstrap --quiet --variant=minbase --include="$(paste -sd, "$here/packages")" bookworm "$base.new"
  add_sudo_rs "$base.new"
  # The tests of containers import this as an image.
  mmdebstrap --quiet --variant=essential bookworm "$base.new/srv/debian.tar"
  mv "$base.new" "$base"
}

inside() {
  ip netns exec "$name" env SSH_MCP_LAB="$live" "$@"
}

nspawn_pid() {
  local pid
  pid=$(cat "$live/pid" 2>/dev/null) && grep -qsF "$live/root" "/proc/$pid/cmdline" && echo "$pid"
}

up() {
  down
  build_image
  mkdir -p "$live"/{upper,work,root}
  mount -t overlay overlay -o "lowerdir=$base,upperdir=$live/upper,workdir=$live/work" "$live/root"
  ip netns add "$name"
  ip -n "$name" link set lo up

  ssh-keygen -q -t ed25519 -N '' -C lab -f "$live/key"
  cp -r --no-preserve=ownership "$here/files/." "$live/root/"
  cp "$live/key.pub" "$live/root/etc/lab-key.pub"
  ip netns exec "$name" chroot "$live/root" /usr/local/sbin/provision

  # nspawn exits with 133 when the host reboots.
  # shellcheck disable=SC2016
  local keep_booting='while "$@" & echo $! >"$0"; wait $!; [ $? = 133 ]; do :; done'
  SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 setsid sh -c "$keep_booting" "$live/pid" systemd-nspawn -D "$live/root" --machine=lab --boot \
    --register=no --keep-unit --console=pipe --network-namespace-path="/run/netns/$name" \
    --capability=CAP_NET_ADMIN --system-call-filter='@keyring bpf' </dev/null >"$live/console" 2>&1 &
  until [ -s "$live/pid" ]; do sleep 0.05; done

  cat >"$live/ssh_config" <<CONFIG
Host lab
  HostName 127.0.0.1
  User root
  IdentityFile $live/key
  UserKnownHostsFile $live/known_hosts
  StrictHostKeyChecking accept-new
  LogLevel ERROR
  BatchMode yes
  ControlMaster auto
  ControlPath $live/admin
  ControlPersist yes
CONFIG
  local deadline=$((SECONDS + 90))
  until inside ssh -n -F "$live/ssh_config" lab systemctl is-active --quiet lab-ready >/dev/null 2>&1; do
    if [ $SECONDS -gt $deadline ] || ! nspawn_pid >/dev/null; then
      cat "$live/console" >&2
      echo "The lab did not come up." >&2
      return 1
    fi
    sleep 0.2
  done
}

down() {
  local pid
  if pid=$(nspawn_pid); then
    # Killing the container's init ends every process in it.
    pkill -KILL -P "$pid" || true
    tail --pid="$pid" -s 0.1 -f /dev/null
  fi
  if [ -e "/run/netns/$name" ]; then
    ip netns pids "$name" | xargs -r kill -KILL 2>/dev/null || true
    ip netns delete "$name"
  fi
  if mountpoint -q "$live/root"; then umount -R "$live/root"; fi
  rm -rf --one-file-system "$live"
}

case ${1-} in
install) install_tools && build_image ;;
up) up ;;
is-up) nspawn_pid >/dev/null ;;
down) down ;;
run) inside "${@:2}" ;;
*)
  echo "usage: lab.sh install | up | is-up | down | run COMMAND..." >&2
  exit 2
  ;;
esac
