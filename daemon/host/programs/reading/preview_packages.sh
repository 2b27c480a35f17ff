# Has a package manager say what it would do. The list holds listed options, a verb and packages.
# input manager: apt, dnf or yum
. lib/prelude.sh

simulate_apt() {
  # Root would write the caches again. Anyone else cannot, and is faster with them.
  if [ -w /var/cache/apt ]; then set -- -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= "$@"; fi
  # Some hooks run even in a simulation, and only a file of settings can empty their lists.
  printf '#clear %s;\n' AptCli::Hooks APT::Install::Pre-Invoke APT::Install::Post-Invoke \
    APT::Install::Post-Invoke-Success DPkg::Pre-Invoke DPkg::Post-Invoke DPkg::Pre-Install-Pkgs |
    apt-get --simulate -c /dev/stdin -o Dir::Log::Planner= -o Dir::Log::Solver= "$@"
}

# It has no simulation, so it is told to decline, and to keep its logs out of the way.
simulate_dnf() {
  scratch=$(mktemp -d) || exit
  trap 'rm -rf "$scratch"' EXIT
  TMPDIR=$scratch "$manager" --assumeno --cacheonly --noplugins --setopt=logdir="$scratch" "$@" </dev/null
}

mark simulation
if [ "$manager" = apt ]; then simulate_apt "$@"; else simulate_dnf "$@"; fi
