# Searches each log.
# input query: a pattern for grep -E
# input flags: further options of grep
# input needs_utf8: true if the query can match only UTF-8 text
# input counts: true to print only how many lines match
# input kept_lines: how many lines of grep's output are kept
# input seconds: how long one reading of a log may take
# input end_lines: how many last lines are searched after the whole log has taken too long
. lib/prelude.sh
. lib/log_sources.sh
. lib/log_stamps.sh

said=$(echo | grep -E -e "$query" 2>&1 >/dev/null)
if [ -n "$said" ]; then
  mark bad-query
  echo "${said%%"$newline"*}"
  exit
fi

# Runs a program for at most $1 seconds. It fails only if the time ran out; other failures are printed.
within() {
  if has timeout; then timeout "$@"; else shift && "$@"; fi
  case $? in
  0 | 1 | 141) ;;
  124 | 143) echo 'the search timed out' >&2 && return 1 ;;
  *) echo 'the search failed' >&2 ;;
  esac
}

# translated FORMAT SOURCE COUNT ARGUMENT... prints the log through tr.
# tr needs its own limit, since it may write nothing for long, and so not notice that grep has ended.
translated() {
  format=$1 source=$2 count=$3
  shift 3
  if [ "$format" = plain ] && [ -z "$count" ]; then
    within $((seconds + 1)) tr "$@" <"$source"
  else
    print_log "$format" "$source" "$count" | within $((seconds + 1)) tr "$@"
  fi
}

# Without NUL, the hole that copytruncate leaves is gone, and the ASCII in UTF-16 can match.
print_text() { translated "$1" "$2" "$3" -d '\000'; }

# Ends with the line "timeout" if the time ran out. No line from grep -n looks like that.
matching() {
  # shellcheck disable=SC2086 # The flags are our own words.
  print_text "$@" | within "$seconds" grep -a -n -E $flags -e "$query" || printf '\ntimeout\n'
}

has_timed_out() { case $newline$1 in *"${newline}timeout$newline") true ;; *) false ;; esac }

# wanted_lines FORMAT SOURCE COUNT
wanted_lines() {
  if [ -n "$cutoff" ] && [ "$kind" = path ]; then
    print_text "$@" 2>/dev/null | { matching "$@" 4<&- </dev/null | shorten | drop_older; } 4<&0
  else
    matching "$@"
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

# check_text FORMAT SOURCE NUL marks a log that holds a byte that is not UTF-8, or the U+FFFD that
# docker puts for one. NUL is what that byte becomes. Each run of ASCII becomes one newline, so that
# grep has little to read.
check_text() {
  next='[\200-\277]'
  # shellcheck disable=SC2059 # printf turns the escapes into bytes.
  utf8=$(printf "^([\302-\337]$next|[\340-\356]$next$next|\357[\200-\276]$next|\357\277[\200-\274]|[\360-\364]$next$next$next)*\$")
  mark trouble
  if { translated "$1" "$2" '' -s '\000-\177' "$3\\n" | grep -a -q -v -E "$utf8"; } 2>&1; then
    mark other-bytes
  fi
}

# A search that ran out of time has missed the newest lines, which matter most.
search_the_end() {
  case $1 in packed-*) return ;; esac
  earlier=$lines
  collect wanted_lines "$1" "$2" "$end_lines"
  if has_timed_out "$lines"; then
    lines=$earlier
    return
  fi
  mark end-searched
  if [ -n "$lines" ]; then mark unnumbered; else lines=$earlier; fi
}

# Lines that are shown tell the daemon whether a file is text. Without any, all of it is checked.
shows_no_lines() { [ -z "$lines" ] || [ "$counts" = true ]; }

take() {
  collect wanted_lines "$1" "$2" ''
  if has_timed_out "$lines"; then
    [ "$keep_from" = start ] || search_the_end "$1" "$2"
  elif [ "$needs_utf8" = true ]; then
    # UTF-16 may hold no other byte that UTF-8 lacks.
    check_text "$1" "$2" '\377'
  elif [ "$kind" = path ] && shows_no_lines; then
    check_text "$1" "$2" '\n'
  fi
  deliver
}

take_all "$@"
