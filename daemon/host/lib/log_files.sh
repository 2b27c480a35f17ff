# shellcheck shell=sh disable=SC2034,SC2154 # The variables are shared with the other scripts of the tool.
# The logs that are files: which ones a path means, and how each is unpacked.
# $recursive is true to walk directories. If $trusts_names is true, a file with a plain name is taken to be plain.

# Sets $unpacker to the program for the file $log, or to nothing. $1 is its first bytes in hex, which
# count for more than its name: logrotate calls a file .gz whatever packed it.
choose_unpacker() {
  case $1 in
  '1f 8b'* | '1f 9d'*) unpacker=gzip ;;
  'fd 37 7a 58 5a 00'*) unpacker=xz ;;
  '28 b5 2f fd'*) unpacker=zstd ;;
  '42 5a 68 3'?' 31 41 59'*) unpacker=bzip2 ;;
  '04 22 4d 18'*) unpacker=lz4 ;;
  *)
    case $log in
    *.gz | *.Z) unpacker=gzip ;;
    *.xz) unpacker=xz ;;
    *.zst) unpacker=zstd ;;
    *.bz2) unpacker=bzip2 ;;
    *.lz4) unpacker=lz4 ;;
    *.lzma) unpacker=lzma ;;
    *.lz) unpacker=lzip ;;
    *.lzo) unpacker=lzop ;;
    *.br) unpacker=brotli ;;
    *) unpacker= ;;
    esac
    ;;
  esac
}

# Sets $start to the first bytes of the log, in hex.
read_start() {
  # shellcheck disable=SC2046 # Splitting evens out the spaces, on which no two od agree.
  set -- $(if [ "$format" = plain ]; then exec od -An -v -tx1 -N64 "$log"; else print_log | od -An -v -tx1 -N64; fi 2>/dev/null)
  start=$*
}

take_file() {
  log=$1 format=plain start=
  choose_unpacker ''
  if [ "$trusts_names" = false ] || [ -n "$unpacker" ]; then read_start; fi
  case $start in
  '50 4b 03 04'* | '37 7a bc af'*) mark unreadable other && echo 'it is a zip or 7z archive; unpack it with ssh_exec' && return ;;
  '4c 50 4b 53 48 48 52 48'*) mark unreadable other && echo 'it is a file of the journal; give a unit instead' && return ;;
  esac
  choose_unpacker "$start"
  if [ -n "$unpacker" ]; then
    if ! has "$unpacker"; then
      mark unreadable other && echo "this host has no $unpacker to unpack it; fetch it with ssh_download"
      return
    fi
    format=packed
  fi
  take
}

take_named_file() {
  introduce "$1"
  is_readable "$1" -f || return 0
  if [ -n "$cutoff" ]; then
    changed=$(stat -L -c %Y "$1" 2>/dev/null) || changed=$(stat -L -f %m "$1" 2>/dev/null) || changed=$cutoff
    [ "$changed" -lt "$cutoff" ] && mark skipped old && return
  fi
  take_file "$1"
}

introduce_found() {
  introduce "$1"
  mark found "$argument"
}

# Prints the files in the directory $1 whose names match $pattern, or all if it is empty, each followed
# by NUL. Whatever else it meets and cannot read is named on descriptor 3.
walk() {
  if [ ! -r "$1/" ] || [ ! -x "$1/" ]; then
    { introduce_found "$1" && is_readable "$1/" -d; } >&3
    return
  fi
  # With IFS empty this matches the pattern, and evaluates nothing.
  IFS=
  if [ -n "$pattern" ]; then
    for file in "$1"/$pattern; do offer "$file"; done
  else
    for file in "$1"/* "$1"/.[!.]* "$1"/..?*; do offer "$file"; done
  fi
  unset IFS
  [ "$recursive" = true ] || return 0
  for directory in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    [ -d "$directory" ] || continue
    ! is_left_out "$directory" || continue
    if [ -L "$directory" ]; then
      { introduce_found "$directory" && mark unreadable link; } >&3
    else
      walk "$directory"
    fi
  done
}

is_left_out() { [ -n "${excluded-}" ] && is_excluded ".${1#"$top"}"; }

offer() {
  unset IFS
  if is_left_out "$1"; then
    return
  elif [ -f "$1" ]; then
    printf '%s\0' "$1"
  elif [ -d "$1" ] && [ "$recursive" = true ]; then
    return
  elif [ -e "$1" ] || [ -L "$1" ]; then
    { introduce_found "$1" && is_readable "$1" -f; } >&3
  fi
}

# Turns the names from `walk` into lines of "TIME NAME", with the name escaped for printf's %b.
# A line with no name says that some could not be examined.
newest_first() {
  if stat -c %Y / >/dev/null 2>&1; then set -- -c '%.9Y %n//'; else set -- -f '%m %N//'; fi
  # The / keeps stat from failing when there are no names. The // ends a name, which may hold newlines.
  { xargs -0 stat -L "$@" / 2>/dev/null || echo '0 //'; } | awk '
    { gsub(/\\/, "&&"); record = record $0 }
    record !~ /\/\/$/ { record = record "\\n"; next }
    record !~ /^[^ ]* \/\/\/$/ { print substr(record, 1, length(record) - 2) }
    { record = "" }' | sort -k1,1nr
}

# Takes or skips one file that a glob or a walk found. Only the first hundred that are skipped are named.
take_found_file() {
  if [ -n "$cutoff" ] && [ "$changed" -lt "$cutoff" ]; then
    reason=old
  elif [ "$taken" -ge "$most_files" ] || [ "$room" -le 0 ]; then
    reason=limit
  else
    taken=$((taken + 1))
    introduce_found "$1"
    is_readable "$1" -f && take_file "$1"
    return
  fi
  if [ "$named" -lt 100 ]; then
    named=$((named + 1))
    introduce_found "$1"
    mark skipped $reason
  elif [ $reason = old ]; then
    unnamed_old=$((unnamed_old + 1))
  else
    unnamed_limit=$((unnamed_limit + 1))
  fi
}

take_found_files() {
  if [ ! -r "$1/" ] || [ ! -x "$1/" ]; then
    introduce "${1:-/}"
    is_readable "$1/" -d
    return
  fi
  top=$1
  { found=$(walk "$1" | newest_first); } 3>&1
  [ -n "$found" ] || { introduce "$1/${pattern:-*}" && mark unreadable unmatched; }
  taken=0 named=0 unnamed_old=0 unnamed_limit=0 most_files=50
  [ "$recursive" = false ] || most_files=1000
  IFS=$newline
  set -f
  for record in $found; do
    unset IFS
    changed=${record%%[. ]*} file=${record#* }
    case $file in *\\*) file=$(printf %bx "$file") && file=${file%x} ;; esac
    if [ -n "$file" ]; then
      take_found_file "$file"
    else
      introduce "$1/${pattern:-*}"
      mark unreadable other && echo 'stat failed on some of its files, which may have been rotated meanwhile; repeat this call'
    fi
  done
  unset IFS
  set +f
  mark unnamed "$unnamed_old" "$unnamed_limit"
}

take_path() {
  if [ "$recursive" = true ] && [ -d "$1" ]; then
    pattern=
    take_found_files "${1%/}"
  elif [ -e "$1" ] || case ${1##*/} in *[*?[]*) false ;; esac; then
    take_named_file "$1"
  else
    pattern=${1##*/}
    take_found_files "${1%/*}"
  fi
}
