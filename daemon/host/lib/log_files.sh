# The logs that are files: which ones a path means, and how each is unpacked.
# input recursive: true to walk directories
# input trusts_names: true to take a file with a plain name to be plain, without looking into it
# input excluded: the globs that a walk leaves out
. lib/paths.sh
. lib/exclude.sh

# choose_unpacker FILE FIRST-BYTES sets $unpacker to a program, or to nothing. The bytes count for
# more than the name: logrotate calls a file .gz whatever packed it.
choose_unpacker() {
  case $2 in
  '1f 8b'* | '1f 9d'*) unpacker=gzip ;;
  'fd 37 7a 58 5a 00'*) unpacker=xz ;;
  '28 b5 2f fd'*) unpacker=zstd ;;
  '42 5a 68 3'?' 31 41 59'*) unpacker=bzip2 ;;
  '04 22 4d 18'*) unpacker=lz4 ;;
  *)
    case $1 in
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

# Sets $first_bytes to the start of the file $1, in hex.
read_first_bytes() {
  # shellcheck disable=SC2046 # Splitting evens out the spaces, on which no two od agree.
  set -- $(exec od -An -v -tx1 -N8 "$1" 2>/dev/null)
  first_bytes=$*
}

take_file() {
  first_bytes=
  choose_unpacker "$1" ''
  if [ "$trusts_names" = false ] || [ -n "$unpacker" ]; then read_first_bytes "$1"; fi
  choose_unpacker "$1" "$first_bytes"
  case $first_bytes in
  '50 4b 03 04'* | '37 7a bc af'*) cannot_read 'it is a zip or 7z archive; unpack it with ssh_exec' ;;
  '4c 50 4b 53 48 48 52 48') cannot_read 'it is a file of the journal; give a unit instead' ;;
  *)
    if [ -z "$unpacker" ]; then
      take plain "$1"
    elif has "$unpacker"; then
      take "packed-$unpacker" "$1"
    else
      cannot_read "this host has no $unpacker to unpack it; fetch it with ssh_download"
    fi
    ;;
  esac
}

is_before_cutoff() { [ -n "$cutoff" ] && [ "$1" -lt "$cutoff" ]; }

last_change() { stat -L -c %Y "$1" 2>/dev/null || stat -L -f %m "$1" 2>/dev/null; }

take_named_file() {
  introduce "$1"
  is_readable "$1" -f || return 0
  if [ -n "$cutoff" ] && changed=$(last_change "$1") && is_before_cutoff "$changed"; then
    mark too-old
  else
    take_file "$1"
  fi
}

introduce_found() {
  introduce "$1"
  mark found "$argument"
}

can_list() { [ -r "$1/" ] && [ -x "$1/" ]; }

# walk DIRECTORY GLOB TOP prints the files whose names match GLOB, or all if it is empty, each followed
# by NUL. Whatever else it meets and cannot read is named on descriptor 3. The walk began at TOP.
walk() {
  if ! can_list "$1"; then
    { introduce_found "$1" && is_readable "$1/" -d; } >&3
    return
  fi
  # With IFS empty this matches the glob, and evaluates nothing.
  IFS=
  if [ -n "$2" ]; then
    for file in "$1"/$2; do offer "$file" "$3"; done
  else
    for file in "$1"/* "$1"/.[!.]* "$1"/..?*; do offer "$file" "$3"; done
  fi
  unset IFS
  [ "$recursive" = true ] || return 0
  for directory in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    if [ ! -d "$directory" ] || is_left_out "$directory" "$3"; then
      continue
    elif [ -L "$directory" ]; then
      { introduce_found "$directory" && mark unreadable link; } >&3
    else
      walk "$directory" "$2" "$3"
    fi
  done
}

# is_left_out PATH TOP
is_left_out() { is_excluded ".${1#"$2"}"; }

# offer PATH TOP
offer() {
  unset IFS
  if is_left_out "$1" "$2"; then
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

# take_found_file FILE LAST-CHANGE takes or skips a file, and counts it for `take_found_files`.
# Only the first hundred that are skipped are named.
take_found_file() {
  if is_before_cutoff "$2"; then
    reason=too-old
  elif [ "$files_left" -eq 0 ] || [ "$room" -le 0 ]; then
    reason=over-limit
  else
    files_left=$((files_left - 1))
    introduce_found "$1"
    is_readable "$1" -f && take_file "$1"
    return
  fi
  if [ "$named" -lt 100 ]; then
    named=$((named + 1))
    introduce_found "$1"
    mark $reason
  elif [ $reason = too-old ]; then
    unnamed_old=$((unnamed_old + 1))
  else
    unnamed_limit=$((unnamed_limit + 1))
  fi
}

# take_found_files DIRECTORY GLOB
take_found_files() {
  if ! can_list "$1"; then
    introduce "${1:-/}"
    is_readable "$1/" -d
    return
  fi
  { found=$(walk "$1" "$2" "$1" | newest_first); } 3>&1
  if [ -z "$found" ]; then
    introduce "$1/${2:-*}"
    mark unreadable unmatched
  fi
  named=0 unnamed_old=0 unnamed_limit=0
  if [ "$recursive" = true ]; then files_left=1000; else files_left=50; fi
  IFS=$newline
  set -f
  for record in $found; do
    unset IFS
    file=${record#* }
    # The x keeps a name's final newlines.
    case $file in *\\*) file=$(printf %bx "$file") && file=${file%x} ;; esac
    if [ -n "$file" ]; then
      take_found_file "$file" "${record%%[. ]*}"
    else
      introduce "$1/${2:-*}"
      cannot_read 'stat failed on some of its files, which may have been rotated meanwhile; repeat this call'
    fi
  done
  unset IFS
  set +f
  mark unnamed "$unnamed_old" "$unnamed_limit"
}

is_glob() { case $1 in *[*?[]*) true ;; *) false ;; esac }

take_path() {
  if [ "$recursive" = true ] && [ -d "$1" ]; then
    take_found_files "${1%/}" ''
  elif [ ! -e "$1" ] && is_glob "${1##*/}"; then
    take_found_files "${1%/*}" "${1##*/}"
  else
    take_named_file "$1"
  fi
}
