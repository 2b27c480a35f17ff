# shellcheck shell=sh
# Where each path really leads. Arguments come in pairs: follow or keep (the last link), and a path.
while [ $# -gt 0 ]; do
  last=$1 path=$2
  shift 2
  if [ ! -e "$path" ] && [ ! -L "$path" ]; then
    # Behind a closed directory, a path only looks missing.
    above=${path%/}
    while [ -n "$above" ] && [ ! -e "$above" ] && [ ! -L "$above" ]; do above=${above%/*}; done
    if [ -e "$above/" ] && [ ! -x "$above/" ] || { [ -L "$above" ] && [ ! -e "$above" ]; }; then mark unresolvable; else mark missing; fi
    continue
  fi
  # The x keeps a name's final newlines.
  if [ "$last" = follow ]; then
    real=$(readlink -f "$path" 2>/dev/null && echo x) && real=${real%?x}
  else
    real=$(readlink -f "${path%/*}/" 2>/dev/null && echo x) && real=${real%?x} && real=${real%/}/${path##*/}
  fi || {
    mark unresolvable
    continue
  }
  if [ -d "$real" ] && [ ! -L "$real" ]; then
    mark directory
  elif [ -f "$real" ] && [ -s "$real" ]; then
    mark file "$(stat -c %s "$real" 2>/dev/null || echo 1)"
  else
    mark file 0
  fi
  printf %s "$real"
done
