# Calls the functions of an asset's kind, at the end of its route. programs/kinds/route.sh lists them.
# input route_functions: the text of that program
# input kind_functions: the text of the kind's
# input login: the login's name or uid, which root stands in for where a route names no user
. lib/undo/store.sh

eval "$route_functions"

tab=$(printf '\t')

# Runs the text on its input as the user $1. With $2 "whole", all of the input is text, which is faster to read.
run_as() {
  # shellcheck disable=SC2016
  if [ "${2-}" = whole ]; then reader='eval "$(cat)"'; else reader=${ssh_mcp_reader?}; fi
  if [ "$is_root" = false ] || [ "$1" = root ] || [ "${1:-$login}" = 0 ]; then
    (cd && exec sh -c "$reader")
  else
    account=${1:-$(id -nu "$login")}
    # runuser opens a lighter session than su.
    if has runuser; then switch=runuser; else switch=su; fi
    $switch -s /bin/sh "$account" -c "cd 2>/dev/null; $reader"
  fi
}

# Sets $passed to what the route takes from before its change of user.
begin_route() {
  passed='' opening=$route_functions
  # They are passed on into a container.
  case ${route?} in *ssh-mcp-end*) opening="ssh_mcp_functions=$(quoted "$route_functions"); eval \"\$ssh_mcp_functions\"" ;; esac
  [ -z "${earlier?}" ] || passed=$(printf '%s\n' "$route_functions" "$earlier" | run_as "${earlier_user?}" whole) ||
    passed="refuse 'error: its settings are not known beforehand'"
}

# Prints the text that calls the function $1 for $name. What is printed next is that function's input.
print_request() {
  printf '%s\n' "$opening" "$passed" "${route?}" "set +a; first_argument=\$1 name=$(quoted "${name-}")" "$kind_functions" "$1; exit" ssh-mcp-end
}

ask() {
  case ${route?} in *ssh-mcp-end*) extent=part ;; *) extent=whole ;; esac
  print_request "$1" | run_as "${user?}" "$extent"
}

# Sets $answer to what the function $1 prints, or else $said to why it failed.
get() {
  answer=$({ said=$(ask "$1" 2>&1 >&3) || printf '\nssh-mcp-failed %s' "$said"; } 3>&1)
  case $answer in *ssh-mcp-failed*) explain "${answer#*ssh-mcp-failed }" && false ;; esac
}

# Sets $said to the line of the complaints $1 that says most.
explain() {
  said=$(printf '%s\n' "$1" | grep -i -e 'error[: ]' -e fatal: || printf '%s\n' "$1" | grep .)
  said=$(printf '%.240s' "${said%%"$newline"*}")
}

# Sets $was, $kb, $gap and $remark for $name, or fails with $obstacle and $said. $1 is the most KiB.
measure_asset() {
  kb=0 gap='' remark='' obstacle=unable
  get look || return
  was=$answer
  if [ "${was%% *}" != absent ]; then
    get measure || return
    while read -r key clause; do
      case $key in gap) gap=$clause ;; remark) remark=$clause ;; *[!0-9]* | '') ;; *) kb=$key ;; esac
    done <<END
$answer
END
  fi
  said='' obstacle=''
  [ "$kb" -le 64 ] || [ "$kb" -le "$1" ] || { obstacle=large && false; }
}

# Sets $room_kb to the most that one more asset may take, where $1 is its own limit, if it has one.
find_room() {
  room_kb=$((${budget_kb:?} - ${used_kb:?}))
  [ -z "$1" ] || [ "$room_kb" -le "$1" ] || room_kb=$1
}

# Runs the function $1 for each asset of the route with its $name and $number, and says how that went.
# It fails if the work must not go on, with $2 as keep_place takes it, or "working" if only a failure stops it.
for_each_asset() {
  begin_route
  number=0 kept_count=0 has_gap=false has_failed=false obstacle=unable last_obstacle=''
  if get names; then
    # "-" stands for none.
    while IFS= read -r name; do
      [ "$name" != - ] || continue
      number=$((number + 1))
      if "$1" </dev/null; then
        kept_count=$((kept_count + 1))
        mark saving named "$kb" "${was%% *}" "$name$tab$remark"
        [ -z "$gap" ] || { has_gap=true && mark saving gap "$name${tab}gap$tab$gap"; }
      else
        has_gap=true last_obstacle=$obstacle last_said=$said
        [ "$obstacle" != failed ] || has_failed=true
        mark saving gap "$name$tab$obstacle$tab$said"
      fi
    done <<END
$answer
END
  else
    has_gap=true last_obstacle=unable last_said=$said
  fi
  if [ "$kept_count" = 0 ] && [ "$has_gap" = true ]; then
    mark saving missed 0 "$last_obstacle" "$tab$last_said"
  else
    mark saving kept 0 "$kept_count"
  fi
  case $2 in
  whole | present) [ "$has_gap" = false ] ;;
  some) [ "$kept_count" != 0 ] && [ "$has_failed" = false ] ;;
  working) [ "$has_failed" = false ] ;;
  esac
}
