# Sets $hasher to a command that prints SHA-256 sums, if the host has one. $1 is the size of the work:
# openssl is slower to start, and on most processors several times faster after that.
choose_hasher() {
  if [ "$1" -lt 4000000 ] && has sha256sum; then hasher=sha256sum
  elif has openssl; then hasher='openssl dgst -sha256 -r'
  elif has sha256sum; then hasher=sha256sum
  else hasher=''; fi
}

# Prints something that differs whenever the file $1 does.
stamp() {
  choose_hasher 0
  ${hasher:-md5sum} <"$1" 2>/dev/null || cksum <"$1"
}

# Sets $mode, $ids, $size, $device, $links and $inode for $1, and $examined to whose they are.
# With a second file, it also sets $second_ids.
examine() {
  examined=$1
  # exec saves a fork. BSD keeps the setuid, setgid and sticky bits apart from the rest of the mode.
  numbers=$(exec stat -L -c '%a %u:%g %s %d %h %i' "$@" 2>/dev/null) ||
    numbers=$(exec stat -L -f '%Mp%03Lp %u:%g %z %d %l %i' "$@" 2>/dev/null) || numbers=
  # shellcheck disable=SC2086 # Six numbers for each file.
  set -- $numbers
  mode=${1-} ids=${2-} size=${3-0} device=${4-} links=${5-} inode=${6-} second_ids=${8-}
  case $mode in 0???) mode=${mode#0} ;; esac
}
