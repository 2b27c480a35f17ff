# Saves the files of an area, and takes a call's changes to them back.
#
# An area's directory holds its `patterns`, the `targets` of its links and the `parents` of both. `before`
# and `after` each hold a `list` of states, and copies under `files`. `changes` is what the call did.
. lib/changing/place.sh
. lib/changing/guard/report.sh
. lib/guard/states.awk
. lib/guard/changes.awk
. lib/guard/merge.awk
. lib/guard/accounts.awk

tab=$(printf '\t')
newline='
'

# Prints all that exists of the patterns on its input.
expand() (
  IFS=''
  while read -r pattern; do
    for entry in $pattern; do ! is_there "$entry" || printf '%s\n' "$entry"; done
  done
)

# Runs "$@" on the paths of its input, of which some may have vanished.
on_each() { tr '\n' '\0' | xargs -0 "$@" /dev/null 2>/dev/null; }

# Prints all that the area in the directory $1 holds. A name that a line cannot hold is left out.
walk() {
  # shellcheck disable=SC2016 # For the inner shell, which puts the paths in front of the tests.
  roots_of "$1" | tr '\n' '\0' |
    xargs -0 sh -c 'a=$1 b=$2; shift 2; exec find /dev/null "$@" \( -name "$a" -o -name "$b" \) -prune -o -print' - "*$tab*" "*$newline*" 2>/dev/null |
    sed '\,^/dev/null$,d' | sort -u
}

# Prints two words of a sum before each path on its input. Some builds of BusyBox have no cksum.
sum_each() { if has cksum; then on_each cksum; else on_each md5sum | sed 's/  / 0 /'; fi; }

roots_of() { cat "$1/patterns" "$1/targets" | expand; }

# Prints the state of each path on its input that exists: its kind, then a link's owner and target, or
# else its mode, its owner and a file's sum. With `parent` as $1, all that leads to a directory is of that kind.
list_states() (
  paths=$(cat) follow=''
  [ "${1-}" != parent ] || follow=-L
  {
    printf '%s\n' "$paths" | if stat -c %a / >/dev/null 2>&1; then
      on_each stat $follow -c 'stat %a %u:%g %n'
    else
      on_each stat $follow -f 'stat %Mp%03Lp %u:%g %N'
    fi
    printf '%s\n' "$paths" | while IFS= read -r entry; do
      ! is_file "$entry" || printf '%s\n' "$entry"
    done | sum_each | sed 's/^/sum /'
    printf '%s\n' "$paths" | while IFS= read -r entry; do
      if [ -n "$follow" ] && [ -d "$entry" ]; then kind=parent
      elif [ -L "$entry" ]; then
        kind='link' target=$(exec readlink "$entry")
        case $target in *"$tab"* | *"$newline"*) continue ;; esac
        printf 'target %s\n' "$target"
      elif [ -d "$entry" ]; then kind='dir'
      elif [ -f "$entry" ]; then kind='file'
      else continue
      fi
      printf '%s %s\n' "$kind" "$entry"
    done
  } | awk "$states_awk"
)

# Sets $state to that of the path $1. $2 is as for list_states.
describe() {
  state=$(printf '%s\n' "$1" | list_states "${2-}")
  state=${state%%"$tab"*}
  state=${state:-none}
}

sum_of() { printf '%s\n' "$1" | sum_each | awk '{ sum = $1 "+" $2 } END { print sum }'; }

# Without these tools every file would pass for unchanged.
check_tools() {
  describe "$box/timer.sh"
  case $state in file*+*) ;; *) echo 'the host lacks stat, xargs, awk, or both cksum and md5sum' && return 1 ;; esac
}

# Links are followed only now. A file that a later link leads to would look as if the call had made it.
mark_out_area() {
  true >"$1/targets"
  for _ in links links_behind_links; do
    walk "$1" | while IFS= read -r entry; do
      [ ! -L "$entry" ] || readlink -f "$entry"
    done | grep -vE '^/(dev|proc|sys)/' >"$1/found"
    mv "$1/found" "$1/targets" || return
  done
  walk "$1" >"$1/found"
  roots_of "$1" | awk '{ while (sub(/\/[^\/]*$/, "") && $0 != "") print }' | sort -u | grep -vxF -f "$1/found" >"$1/parents"
  kilobytes=$(roots_of "$1" | on_each du -sk | awk '{ sum += $1 } END { print sum + 0 }')
  [ "$kilobytes" -le 32768 ] || { echo "the files of the area ${1##*/} take over 32 MiB" && return 1; }
}

# Copies the files from $2 on, which lie in one directory, to their paths below $1.
copy_siblings() {
  [ $# -gt 1 ] || return 0
  into=$1${2%/*} && shift
  mkdir -p "$into" || return
  cp -a "$@" "$into" && return
  # A file may vanish meanwhile, as the lock of an editor does.
  for file; do [ ! -e "$file" ] || cp -a "$file" "$into" || return; done
}

# Copies the files on its input to their paths below $1.
copy_files() (
  while IFS= read -r entry; do
    if [ $# -gt 1 ] && [ "${entry%/*}" != "${2%/*}" ]; then
      copy_siblings "$@" || exit
      set -- "$1"
    fi
    set -- "$@" "$entry"
  done
  copy_siblings "$@"
)

# Saves the area in the directory $1 as $2, which is before or after.
save_files() {
  rm -rf "${1:?}/$2" && mkdir -p "$1/$2/files" || return
  { list_states parent <"$1/parents" && walk "$1" | list_states; } >"$1/$2/list" || return
  awk -F "$tab" '$1 ~ /^file/ && $1 !~ /unread$/ { print $2 }' "$1/$2/list" | copy_files "$1/$2/files"
}

# Succeeds if the path $1 lies at, under or above one of the patterns on its input.
is_covered() {
  while IFS= read -r pattern; do
    [ -n "$pattern" ] || continue
    # shellcheck disable=SC2254 # It may be a glob.
    case $1 in "$pattern"* | $pattern*) return 0 ;; esac
    case $pattern in "$1"/*) return 0 ;; esac
  done
  return 1
}

is_account_table() { case $1 in /etc/passwd | /etc/shadow | /etc/group | /etc/gshadow) true ;; *) false ;; esac; }

# Lists the differences in the area $1 that the call can have made. The others are somebody else's.
list_changes() {
  awk "$changes_awk" "$1/before/list" "$1/after/list" | sort -t "$tab" -k 3 |
    while IFS= read -r change; do
      subject=${change##*"$tab"}
      if [ "$is_wide" = true ] || is_covered "$subject" <"$box/own_paths" || is_covered "$subject" <"$1/targets" ||
        is_account_table "$subject"; then
        printf '%s\n' "$change"
      fi
    done >"$1/changes"
}

# Keeps what is about to be replaced, in case it holds somebody's work.
keep_rejected() {
  is_there "$1" && ! is_there "$box/rejected$1" || return 0
  mkdir -p "$box/rejected${1%/*}" && cp -a "$1" "$box/rejected$1"
}

# Prints one word of the state that a path should get: its old one, unless others have set another.
wanted_word() {
  printf '%s\n' "$was" "$became" "$is" | awk -v at="$1" '{ word[NR] = $at "" } END { print word[word[2] == word[3] ? 1 : 3] }'
}

set_attributes() {
  examine "$1"
  [ "$ids" = "$3" ] || chown "$3" "$1"
  # GNU's chmod leaves a directory's setgid bit alone if the number is short.
  chmod "00$2" "$1" 2>/dev/null || chmod "$2" "$1"
}

# Gives the path $1 the content of $2, the mode $3 and the owner $4. $5 is the model for its labels.
install_file() {
  staged=$1.guard-new
  rm -f "$staged"
  if ! { cp -a "$5" "$staged" && chmod 600 "$staged" && cat "$2" >"$staged"; }; then
    # The disk is full, or the directory is closed to the login.
    is_file "$1" && write_in_place "$2" "$1" "$3" "$4" ''
    return
  fi
  set_attributes "$staged" "$3" "$4"
  examine "$1" "$staged"
  # A rename would lose the file's other names, or a group that the login cannot give.
  if [ "${links:-1}" -gt 1 ] || [ "$second_ids" != "$4" ]; then way=overwrite; else way=either; fi
  put_in_place "$way" "$staged" "$1" "$3" "$4" ''
}

is_text() { [ "$(cat "$@" | tr -dc '\000' | wc -c)" -eq 0 ]; }

# Sets $content to a file with what the file $path should hold. The area's directory is $1.
choose_content() {
  old=$1/before/files$path new=$1/after/files$path content=$box/merged
  [ "$was" != none ] || old=/dev/null
  if [ "${was##* }" = "${became##* }" ]; then
    content=$path
  elif is_account_table "$path" && ! is_covered "$path" <"$box/own_paths"; then
    table=$path names=$names awk "$accounts_awk" "$old" "$new" "$path" >"$content"
  elif [ "${is##* }" = "${became##* }" ] || [ "${became##* }" = unread ]; then
    content=$old
  else
    is_text "$old" "$new" "$path" && awk "$merge_awk" "$old" "$new" "$path" >"$content"
  fi
}

# For a file that was there after the call, and still is. Sets $wanted.
revert_file() {
  if [ "$was" = none ]; then wanted=$is; else wanted="file $(wanted_word 2) $(wanted_word 3) "; fi
  # shellcheck disable=SC2086 # The words of a state.
  set -- "$1" $wanted
  [ -r "$path" ] || chmod u+r "$path"
  choose_content "$1" || return
  wanted="file $3 $4 $(sum_of "$content")"
  [ "$wanted" != "$is" ] || return 0
  keep_rejected "$path"
  if [ "$content" = "$path" ]; then set_attributes "$path" "$3" "$4"; else install_file "$path" "$content" "$3" "$4" "$path"; fi
}

# Puts what was at $path in the place of what the call left there.
revert_whole() {
  # The way in matters more than that copy, for which a full disk may have no room.
  case $is in dir*) keep_rejected "$path" || return ;; *) keep_rejected "$path" ;; esac
  # shellcheck disable=SC2086 # The words of a state.
  case $was in link*) set -- "$1" "${was#link }" ;; *) set -- "$1" $was ;; esac
  case $is in dir*) rm -rf "$path" ;; *) rm -f "$path" ;; esac
  case $was in
  link*) ln -s "${2#* }" "$path" && chown -h "${2%% *}" "$path" ;;
  file*) install_file "$path" "$1/before/files$path" "$3" "$4" "$1/before/files$path" ;;
  dir* | parent*) mkdir -m 700 "$path" && set_attributes "$path" "$3" "$4" ;;
  esac
}

# Takes back the change of $path from $was to $became, and checks the result. The area's directory is $1.
revert_path() {
  describe "$path" "${was%% *}"
  is=$state wanted=$was
  [ "$is" != "$was" ] || return 0
  case "${was%% *} ${became%% *} ${is%% *}" in
  'file file file') revert_file "$1" ;;
  'dir dir dir' | 'parent parent parent')
    wanted="${was%% *} $(wanted_word 2) $(wanted_word 3)"
    set_attributes "$path" "$(wanted_word 2)" "$(wanted_word 3)"
    ;;
  'none dir dir') if [ -z "$(ls -A "$path")" ]; then rmdir "$path"; else wanted=$is; fi ;;
  'none file file') if [ "${is##* }" = "${became##* }" ]; then revert_whole "$1"; else revert_file "$1"; fi ;;
  *) if [ "$is" = "$became" ]; then revert_whole "$1"; else wanted=$is; fi ;;
  esac
  rm -f "$path.guard-new" "$box/merged" 2>/dev/null
  ! has restorecon || restorecon "$path" 2>/dev/null
  describe "$path" "${was%% *}"
  if [ "$state" != "$wanted" ]; then report differs "$path"
  elif [ "$state" = "$is" ]; then report left "$path"
  elif [ "$state" != "$was" ]; then report merged "$path"
  elif [ "$state" = none ]; then report removed "$path"
  else report restored "$path"
  fi
}

# A directory comes back before its files, and goes after them.
revert_files() {
  { grep -v '^none' "$1/changes"; grep '^none' "$1/changes" | sort -r -t "$tab" -k 3; } |
    while IFS=$tab read -r was became path; do revert_path "$1" </dev/null; done
}
