# A volume of Docker or Podman. The classifier's volume.rs describes the arguments. Its copy is a tar
# archive, and its state says whether it is there.

engine=${2:-$(container_engine)} users=${3:-running} choice=${4:-named}
if [ $# -gt 4 ]; then shift 4; elif [ $# = 4 ]; then set --; fi
chosen=$(quoted "$@") paused='' holder='' image=''

volumes_of() { $engine inspect -f '{{range .Mounts}}{{if eq .Type "volume"}}{{println .Name}}{{end}}{{end}}' "$@"; }

# "$@" is a Compose command with its options.
volumes_of_project() {
  containers=$("$@" ps -a -q) || exit
  # shellcheck disable=SC2086 # Ids.
  if [ -n "$containers" ]; then
    project=$($engine inspect -f '{{index .Config.Labels "com.docker.compose.project"}}' $containers | head -n 1)
    volumes_of $containers
  else
    project=$("$@" config | sed -n 's/^name: //p')
    [ -n "$project" ] || project=$(project_by_default "$@")
  fi
  $engine volume ls -q --filter "label=com.docker.compose.project=$project"
}

# The first version of Compose does not tell.
project_by_default() {
  named=${COMPOSE_PROJECT_NAME:-$(sed -n 's/^COMPOSE_PROJECT_NAME=//p' .env 2>/dev/null)} directory=.
  while [ $# -gt 1 ]; do
    case $1 in -p | --project-name) named=$2 ;; -f | --file) directory=$(dirname "$2") ;; esac
    shift
  done
  echo "${named:-$(cd "$directory" && echo "${PWD##*/}")}" | tr '[:upper:]' '[:lower:]' | tr -cd 'a-z0-9_-'
}

names() {
  case $choice in
  named) found=$(eval "printf '%s\n' $chosen") ;;
  unused) found=$($engine volume ls -q --filter dangling=true) ;;
  anonymous) found=$(eval "volumes_of $chosen" | grep -xE '[0-9a-f]{64}' || true) ;;
  project) found=$(eval "volumes_of_project $chosen") ;;
  esac || exit
  printf '%s\n' "$found" | sort -u | grep . || echo -
}

describe() { $engine volume inspect -f "$1" -- "${name?}"; }

# The time tells a volume that was made again from one that has stayed.
look() {
  if said=$(describe '{{.CreatedAt}}' 2>&1); then
    echo "present $said"
  else
    case $said in *'o such volume'*) echo absent ;; *) refuse "$said" ;; esac
  fi
}

# With a driver or options, the files are not the volume's own, and outlive it.
has_own_files() { [ "$(describe '{{.Driver}} {{len .Options}}')" = 'local 0' ]; }

running_users() { $engine ps --filter "volume=$name" --filter status=running --format '{{.Names}}' | xargs; }

measure() {
  if ! has_own_files; then
    echo 0
    [ "$(describe '{{.Driver}}')${first_argument?}" = local ] || echo 'gap its files are kept by its driver, and are not copied'
    return
  fi
  kb=$(du -sk "$(describe '{{.Mountpoint}}')" 2>/dev/null) || kb=$($engine system df -v | awk -v name="$name" '$1 == name {
    unit = $NF; sub(/^[0-9.]*/, "", unit)
    print int($NF * 1000 ^ (index("BkMGT", substr(unit, 1, 1)) - 1) / 1024) }')
  echo "${kb%%[!0-9]*}"
  running=$(running_users)
  if [ -n "$running" ] && [ "$users" = stopping ]; then
    echo "remark in use by $running, which is paused for the copy"
  elif [ -n "$running" ]; then
    echo "gap the running container $running may be writing to it, so its copy may not be sound"
  fi
}

# The options that make it again, one on each line.
notes() {
  # shellcheck disable=SC2016 # A template.
  describe '--driver={{println .Driver}}{{range $k, $v := .Labels}}--label={{$k}}={{println $v}}{{end}}{{range $k, $v := .Options}}--opt={{$k}}={{println $v}}{{end}}'
}

# Docker copies only through a container. This one has an empty image, and is never started.
make_holder() {
  image=$(head -c 1024 /dev/zero | docker import -) && holder=$(docker create --network none -v "$name:/volume" "$image" none)
}

# Podman's own export leaves out the mode and owner of the volume's top directory.
tar_in_podman() {
  set -- tar -C "$(describe '{{.Mountpoint}}')" --numeric-owner -f - "$@"
  if [ "$(id -u)" = 0 ]; then "$@"; else podman unshare "$@"; fi
}

clear_up() {
  # shellcheck disable=SC2086 # Names of containers.
  [ -z "$paused" ] || $engine unpause $paused
  [ -z "$holder" ] || docker rm "$holder"
  [ -z "$image" ] || docker rmi "$image"
} >/dev/null

save() {
  # Docker's times are in whole seconds.
  [ "$engine" = podman ] || [ "$(date +%s)" -gt "$(date -d "$(describe '{{.CreatedAt}}')" +%s)" ] 2>/dev/null || sleep 1
  has_own_files || return 0
  trap clear_up EXIT
  [ "$engine" = podman ] || make_holder || exit
  [ "$users" != stopping ] || paused=$(running_users)
  # shellcheck disable=SC2086 # Names of containers.
  [ -z "$paused" ] || $engine pause $paused >/dev/null || exit
  if [ "$engine" = podman ]; then tar_in_podman -c .; else docker cp "$holder:/volume" -; fi
}

# A volume that a stopped container still names cannot be removed, so that container's image empties it.
remove() {
  $engine volume rm -- "$name" >/dev/null 2>&1 && return
  its_image=$($engine ps -a --filter "volume=$name" --format '{{.Image}}' | head -n 1)
  [ "${was?}" != absent ] || refuse 'error: a container still has it; remove that first'
  $engine run --rm --network none -u 0 -v "$name:/volume" --entrypoint find "$its_image" /volume -mindepth 1 -maxdepth 1 -exec rm -rf {} + ||
    refuse 'error: a stopped container has it, and it could not be emptied; remove that container first'
}

restore() {
  running=$($engine ps --filter "volume=$name" --format '{{.Names}}' | xargs)
  [ -z "$running" ] || refuse "error: the container $running has it open; stop that, and undo again"
  wait_for_copy || exit
  [ "${now?}" = absent ] || remove </dev/null
  [ "${was?}" != absent ] || { echo restored && exit; }
  set --
  while IFS= read -r option; do [ -z "$option" ] || set -- "$@" "$option"; done <<END
${notes?}
END
  [ "$(look)" != absent ] || $engine volume create "$@" -- "$name" >/dev/null || exit
  trap clear_up EXIT
  if ! has_own_files; then
    true
  elif [ "$engine" = podman ]; then
    tar_in_podman -xp
  else
    make_holder && docker cp - "$holder:/"
  fi >/dev/null && echo restored
}
