# Measures the absolute paths in the list.
# input quick: the seconds that a quick probe has
# input slow: the seconds that a slow probe has
# input keep: how many of the largest entries of each are kept
. lib/prelude.sh
. lib/probes.sh
. lib/health.sh

# The largest lines, in order. `sort` would spill to a disk that may be full.
largest() {
  awk -v keep="$1" '
    { size = $1 + 0 }
    kept == keep && size <= sizes[kept] { next }
    kept < keep { kept++ }
    {
      for (at = kept; at > 1 && sizes[at - 1] < size; at--) { sizes[at] = sizes[at - 1]; lines[at] = lines[at - 1] }
      sizes[at] = size; lines[at] = $0
    }
    END { for (at = 1; at <= kept; at++) print lines[at] }'
}

# The slash follows a link to a directory. One line more is kept, for the total.
read_usage() {
  has du || absent 'du is not installed'
  if [ -d "$1" ]; then set -- "${1%/}/"; fi
  du -akx -d 1 "$1" | largest $((keep + 1))
}

# Prints "DEVICE:INODE BLOCKS BLOCK-SIZE PID PROGRAM<tab>PATH" for each.
read_deleted() {
  [ -d /proc/self/fd ] || absent 'this host has no /proc; try lsof +L1 through ssh_exec'
  has stat || absent 'stat is not installed'
  # shellcheck disable=SC2012 # Only ls prints the targets of links everywhere, without following them.
  ls -ln /proc/self/fd /proc/[0-9]*/fd |
    awk -F ' -> ' '/^\/proc\/.*:$/ { split($0, part, "/") } / \(deleted\)$/ && $2 !~ /^\/(memfd:|SYSV|dmabuf)/ { sub(/.* /, "", $1); print part[3], $1, $2 }' |
    while read -r pid fd path; do
      { figures=$(stat -L -c '%d:%i %b %B' "/proc/$pid/fd/$fd") && read -r program <"/proc/$pid/comm"; } 2>/dev/null &&
        printf '%s %s %s\t%s\n' "$figures" "$pid" "$program" "${path% (deleted)}"
    done
  true
}

probe_filesystems "$quick"
index=0
for path; do
  probe "du-$index" "$slow" read_usage "$path"
  index=$((index + 1))
done
probe du-logs "$slow" read_usage /var/log
probe du-cache "$slow" read_usage "$HOME/.cache"
probe docker-df "$slow" docker system df
probe journal "$quick" journalctl --disk-usage
probe deleted "$slow" read_deleted
wait
