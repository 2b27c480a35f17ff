# Lists paths, for the awk programs beside this file. A list is shell text that calls the short
# functions here, with paths that have no link in their directories.
. lib/undo/store.sh
. lib/undo/entries.awk

# BusyBox gives the fraction of a second only in %z, so BSD is made to print three words as well.
stat_option=-c stat_format='%f %u %g %s %d %i %h %Y %Z %z %n//' link_format='%n//%N//'
if [ ! -e /proc/self/stat ] && ! stat -c %n / >/dev/null 2>&1; then
  stat_option=-f stat_format='%Xp %u %g %z %d %i %l %m %c - %Fc - %N//' link_format='%N// -> %Y//'
fi
if has md5sum; then hasher=md5sum; else hasher=sha256sum; fi
if has getfacl; then has_getfacl=true; else has_getfacl=false; fi
if [ "$is_root" = true ] && has getcap; then has_getcap=true; else has_getcap=false; fi
# Prints the device and the inode of each open file that this user can see. More tests may follow "find".
find_open="find /proc/[0-9]*/fd -type l"
identify_open="-exec stat -L -c '%d %i' {} + 2>/dev/null"

# Succeeds unless a link has taken the place of the directory $1, or of one above it.
is_in_place() { cd -P "$1/" 2>/dev/null && [ "${PWD%/}" = "$1" ]; }

# Runs the command $1 with those of the other arguments that are there, and not behind a link. From
# the first that is no path, all are passed on.
with_present() {
  lister=$1 checked=none is_any=false is_all=true
  shift
  for listed; do
    case $listed in /*) ;; *) break ;; esac
    is_there "$listed" || continue
    if [ "${listed%/*}" = "$checked" ] || is_in_place "${listed%/*}"; then checked=${listed%/*} is_any=true; else is_all=false; fi
  done
  [ "$is_any" = true ] || return 0
  [ "$is_all" = true ] || for listed; do
    shift
    case $listed in /*) is_in_place "${listed%/*}" || continue ;; esac
    set -- "$@" "$listed"
  done
  "$lister" "$@" 2>/dev/null
  # A path may vanish. But if a program was killed, the rest would seem to be missing.
  [ $? -le 123 ] || exit
}

stat_each() { TZ=UTC0 stat "$stat_option" "$stat_format" "$@"; }

stat_all_in() { { find "$@" -print0 || [ $? -le 123 ] || echo cut >&3; } | TZ=UTC0 xargs -0 stat "$stat_option" "$stat_format"; }

# Prints the ACLs and the capabilities of what the list $1 lists, for read_extras.
# shellcheck disable=SC2317 # The list calls them.
list_extras() (
  stat_each() {
    [ "$has_getfacl" = false ] || getfacl -s -n -p -E "$@"
    [ "$has_getcap" = false ] || getcap "$@"
  }
  stat_all_in() {
    [ "$has_getfacl" = false ] || find "$@" -print0 | xargs -0 getfacl -s -n -p -E
    [ "$has_getcap" = false ] || find "$@" -type f -print0 | xargs -0 getcap
  }
  eval "$1"
)

# Lists the paths themselves.
names() { echo 'names//' && with_present stat_each "$@"; }

# Lists all that is in them too. Options for find may follow the paths.
trees() { echo 'trees//' && with_present stat_all_in "$@"; }

# Lists what the glob $1 matches by now.
matches() {
  IFS=
  # shellcheck disable=SC2086 # With no IFS, this only expands the glob.
  set -- $1
  unset IFS
  names "$@"
}

# Passes on a record of its arguments.
say() { printf '%s//\n' "$*"; }

# Says that something is at one of the paths.
present() { true; }

# Says that what follows lies outside the place, behind a link in it.
beyond() { true; }

# Gives the listing of the list $1 to the awk program $2. The rest are assignments for its environment.
# It fails if the listing was cut off, which is reported on descriptor 3.
run_awk() {
  list_text=$1 program=$entries_awk$2
  shift 2
  reports=$(
    exec 3>&1
    # A listing must end once awk has seen enough.
    { (trap - PIPE && eval "$list_text$newline true") || echo cut >&3; } | {
      # shellcheck disable=SC2163 # These are whole assignments.
      export hasher has_getfacl has_getcap stat_option link_format "$@"
      exec awk "$program" >&4
    }
  ) && [ -z "$reports" ]
} 4>&1
