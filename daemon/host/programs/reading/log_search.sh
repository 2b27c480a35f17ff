# shellcheck shell=sh disable=SC2154,SC2086 # The daemon and the earlier scripts set the variables; $flags holds our own words.
# Searches each log for $query with the grep options $flags, for at most $seconds. Keeps $kept_lines
# from the end that $keep_from names. If $needs_utf8 is true, the query can match only UTF-8 text.
. lib/prelude.sh
. lib/paths.sh
. lib/exclude.sh
. lib/log_sources.sh
. lib/log_files.sh
. lib/log_lines.sh
. lib/log_stamps.sh

echo | grep -E -e "$query" 2>&1 >/dev/null | { read -r said && mark bad-query && echo "$said"; } && exit

# Runs a program for at most $1 seconds. It fails only if the time ran out; other failures are printed.
within() {
  if has timeout; then timeout "$@"; else shift && "$@"; fi
  case $? in
  0 | 1 | 141) ;;
  124 | 143) echo 'the search timed out' >&2 && return 1 ;;
  *) echo 'the search failed' >&2 ;;
  esac
}

# Without NUL, the hole that copytruncate leaves is gone, and the ASCII in UTF-16 can match.
# tr needs its own limit, since it writes nothing in a hole and so cannot notice that grep has ended.
print_text() {
  if [ "$format$last" = plain ]; then
    within $((seconds + 1)) tr -d '\000' <"$log"
  else
    print_log | within $((seconds + 1)) tr -d '\000'
  fi
}

# Ends with the line "timeout" if the time ran out. No line from grep -n looks like that.
matching() {
  print_text | within "$seconds" grep -a -n -E $flags -e "$query" || printf '\ntimeout\n'
}

wanted_lines() {
  if [ -n "$cutoff" ] && [ "$kind" = path ]; then
    print_text 2>/dev/null | { matching 4<&- </dev/null | shorten | drop_older; } 4<&0
  else
    matching
  fi | if [ "$counts" = true ]; then
    count_lines
  elif [ "$keep_from" = end ]; then
    tail -n "$kept_lines"
  else
    head -n "$kept_lines"
  fi
}

# Prints the count where a match has its line number, with a ? before it if some had no date.
count_lines() {
  cut -b 1-24 | awk '/^\?/ { doubt = "?" } /^\??[0-9]+:/ { count++ } END { if (count) print doubt count ":" }'
}

# Succeeds if the log holds NUL, a byte that is not UTF-8, or the U+FFFD that docker puts for one.
has_other_bytes() {
  next='[\200-\277]'
  # shellcheck disable=SC2059 # printf turns the escapes into bytes.
  utf8=$(printf "^([^\200-\377]|[\302-\337]$next|[\340-\356]$next$next|\357[\200-\276]$next|\357\277[\200-\274]|[\360-\364]$next$next$next)*\$")
  [ -n "$(print_log 2>/dev/null | tr -s '\000' '\377' | within "$seconds" grep -a -m 1 -v -E "$utf8" | cut -b 1)" ]
}

take() {
  if [ "$kind" = path ]; then
    [ "$format" = plain ] || read_start
    mark start && echo "$start"
  fi
  if [ "$needs_utf8" = true ] && mark trouble && has_other_bytes 2>&1; then mark other-bytes; fi
  collect wanted_lines
  case $newline$lines in
  *"${newline}timeout$newline") [ "$keep_from" = start ] || [ "$format" = packed ] || search_the_end ;;
  esac
  deliver
}

# A search that ran out of time has missed the newest lines, which matter most.
search_the_end() {
  earlier=$lines last=$end_lines
  collect wanted_lines
  last=
  case $newline$lines in
  *"${newline}timeout$newline") lines=$earlier ;;
  "$newline") mark end-searched && lines=$earlier ;;
  *) mark end-searched && mark unnumbered ;;
  esac
}

take_all "$@"
