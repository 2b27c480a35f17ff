# Says where paths really lead.
# record path: an absolute path
# record follows_last_link: whether a link at its end is followed
# record pattern: nothing, or a glob; the answers are then about its matches' names inside $path
. lib/prelude.sh

# Behind a closed directory or a dangling link, the path $1 only looks missing.
describe_missing() {
  above=${1%/}
  while [ -n "$above" ] && [ ! -e "$above" ] && [ ! -L "$above" ]; do above=${above%/*}; done
  if [ -e "$above/" ] && [ ! -x "$above/" ]; then
    mark unresolvable
  elif [ -L "$above" ] && [ ! -e "$above" ]; then
    mark unresolvable
  else
    mark missing
    if cd -P "$above/" 2>/dev/null; then printf %s "${PWD%/}${1#"$above"}"; fi
  fi
}

# Sets $real to where the path $1 leads. The x keeps a name's final newlines.
read_links() { real=$(readlink -f "$1" 2>/dev/null && echo x) && real=${real%?x}; }

# Sets $real for the path $1, which exists. A link at its end is followed only if $2 is true.
find_real() {
  if [ "$2" = true ] && { [ -L "$1" ] || [ -d "$1" ]; }; then
    read_links "$1"
  elif has readlink && cd -P "${1%/*}/" 2>/dev/null; then
    # This is the usual case, and it starts no program.
    real=${PWD%/}/${1##*/}
  else
    read_links "${1%/*}/" && real=${real%/}/${1##*/}
  fi
}

# It takes the same arguments.
resolve() {
  if [ ! -e "$1" ] && [ ! -L "$1" ]; then
    describe_missing "$1"
    return
  fi
  if ! find_real "$1" "$2"; then
    mark unresolvable
    return
  fi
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
  count=0
  IFS=
  # shellcheck disable=SC2086 # With IFS empty this matches the pattern, and evaluates nothing.
  set -- $pattern
  unset IFS
  for match; do
    if [ ! -e "$match" ] && [ ! -L "$match" ]; then continue; fi
    match=${match%/}
    copy=$path/${match##*/}
    if [ "$count" -ge 100 ] && [ ! -s "$copy" ]; then continue; fi
    mark name
    printf %s "${match##*/}"
    resolve "$copy" "$follows_last_link"
    count=$((count + 1))
    if [ "$count" -ge 300 ]; then break; fi
  done
  mark end
}

answer() {
  if [ -n "$pattern" ]; then resolve_matches; else resolve "$path" "$follows_last_link"; fi
}

for_each_record answer
