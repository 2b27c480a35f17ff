# Where absolute paths lead, and why one cannot be read.

# Sets $real to $1 with its links resolved as far as it exists, or to nothing if that cannot be told.
# Sets $below to the part that does not exist, and $closed if that may only be hidden.
locate() {
  above=$1 below='' closed='' real=''
  while [ -n "$above" ] && [ ! -e "$above" ] && [ ! -L "$above" ]; do
    below=/${above##*/}$below above=${above%/*}
  done
  [ -d "$above/" ] && [ ! -x "$above/" ] && closed=1
  if cd -P "$above/" 2>/dev/null; then
    real=${PWD%/}$below
  elif [ -L "$above" ] || [ -z "${above##*/}" ]; then
    # The x keeps a name's final newlines.
    real=$(readlink -f "$above" 2>/dev/null && echo x) && real=${real%?x}$below
  elif cd -P "${above%/*}/"; then
    real=${PWD%/}/${above##*/}$below
  fi
  [ "$PWD$below" != / ] || [ -n "$real" ] || [ ! -d "$1" ] || real=/
}

# Starts the sections about the path $1. Where it leads is worked out only if $guarded is true.
introduce() {
  mark path
  printf '%s\0' "$1"
  if [ "${guarded:?}" = true ]; then locate "$1" && printf %s "$real"; fi
}

# Succeeds if $1 can be read and is of the kind $2 (-f or -d); else says why not.
is_readable() {
  if [ ! -e "$1" ]; then
    locate "$1"
    if [ -n "$closed" ]; then mark unreadable closed; else mark unreadable missing; fi
  elif ! test "$2" "$1"; then
    if [ -d "$1" ]; then mark unreadable directory; elif [ -f "$1" ]; then mark unreadable file; else mark unreadable special; fi
  elif [ ! -r "$1" ] || { [ -d "$1" ] && [ ! -x "$1" ]; }; then
    mark unreadable closed
  else
    return 0
  fi
  return 1
}
