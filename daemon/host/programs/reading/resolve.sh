# shellcheck shell=sh disable=SC2154 # The daemon sets the inputs.
# Says where paths really lead. Each record has $path and $follows_last_link. With a $pattern too,
# $path is a directory, and the answers are about the names that the matches would have in it.
. lib/prelude.sh

resolve() {
  if [ ! -e "$path" ] && [ ! -L "$path" ]; then
    # Behind a closed directory, a path only looks missing.
    above=${path%/}
    while [ -n "$above" ] && [ ! -e "$above" ] && [ ! -L "$above" ]; do above=${above%/*}; done
    if [ -e "$above/" ] && [ ! -x "$above/" ] || { [ -L "$above" ] && [ ! -e "$above" ]; }; then
      mark unresolvable
    else
      mark missing
      if cd -P "$above/" 2>/dev/null; then printf %s "${PWD%/}${path#"$above"}"; fi
    fi
    return
  fi
  # The x keeps a name's final newlines.
  if { [ "$follows_last_link" = false ] || { [ ! -L "$path" ] && [ ! -d "$path" ]; }; } && has readlink && cd -P "${path%/*}/" 2>/dev/null; then
    # This is the usual case, and it starts no program.
    real=${PWD%/}/${path##*/}
  elif [ "$follows_last_link" = true ]; then
    real=$(readlink -f "$path" 2>/dev/null && echo x) && real=${real%?x}
  else
    real=$(readlink -f "${path%/*}/" 2>/dev/null && echo x) && real=${real%?x} && real=${real%/}/${path##*/}
  fi || {
    mark unresolvable
    return
  }
  if [ -d "$real" ] && [ ! -L "$real" ]; then
    mark directory
  elif [ -f "$real" ] && [ -s "$real" ] && [ ! -L "$real" ]; then
    mark file 1
  else
    mark file 0
  fi
  printf %s "$real"
}

# A glob may match any number of files. Past the first hundred, only names that are taken matter, and
# two hundred of those are enough to ask.
resolve_matches() {
  directory=$path count=0
  IFS=
  # shellcheck disable=SC2086 # With IFS empty this matches the pattern, and evaluates nothing.
  set -- $pattern
  unset IFS
  for match; do
    if [ ! -e "$match" ] && [ ! -L "$match" ]; then continue; fi
    match=${match%/}
    path=$directory/${match##*/}
    if [ "$count" -ge 100 ] && [ ! -s "$path" ]; then continue; fi
    mark name
    printf %s "${match##*/}"
    resolve
    count=$((count + 1))
    if [ "$count" -ge 300 ]; then break; fi
  done
  mark end
}

answer() {
  if [ -n "$pattern" ]; then resolve_matches; else resolve; fi
}

for_each_record answer
