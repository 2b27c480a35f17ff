# The functions that a route to an asset calls, and what a kind does unless it says otherwise.
#
# A kind's program starts with its arguments in "$@". One of these functions is then called, and all but
# the first have the asset's $name:
#   names    prints the name of each asset that the arguments stand for
#   look     prints its state in one line, which starts with "absent" if there is no such thing
#   measure  prints the KiB of its copy, and may add the lines "gap CLAUSE" and "remark CLAUSE"
#   notes    prints what restore needs beside the copy
#   save     prints the copy
#   restore  has $was, $notes and $now. It calls wait_for_copy, reads the copy, and prints "restored"
# A function that fails says why on stderr.

names() { printf '%s\n' "${first_argument?}"; }
measure() { echo 0; }
notes() { true; }
save() { true; }

has() { command -v "$1" >/dev/null 2>&1; }

refuse() {
  echo "$*" >&2
  exit 1
}

# What is there now is saved between "ready" and "go".
wait_for_copy() { echo ready && read -r _; }

quoted() {
  for ssh_mcp_word; do
    printf "'"
    while [ "$ssh_mcp_word" != "${ssh_mcp_word#*\'}" ]; do
      printf "%s'\\\\''" "${ssh_mcp_word%%\'*}"
      ssh_mcp_word=${ssh_mcp_word#*\'}
    done
    printf "%s' " "$ssh_mcp_word"
  done
}

# Prints an assignment for each of the variables "$@" that has a value.
pass_on() {
  for ssh_mcp_name; do
    eval "ssh_mcp_value=\${$ssh_mcp_name-}"
    [ -z "$ssh_mcp_value" ] || printf '%s=%s\n' "$ssh_mcp_name" "$(quoted "$ssh_mcp_value")"
  done
}

# Runs the shell text on its input, up to the line "ssh-mcp-end". So no password is in an argument, and
# the rest of the input is left for that text.
# shellcheck disable=SC2016
ssh_mcp_reader='t=; while IFS= read -r l && [ "$l" != ssh-mcp-end ]; do t="$t$l
"; done; eval "$t"'

# Has the command from $2 on run the rest of the input in a container, with the variables that $1 names.
enter() {
  ssh_mcp_names=$1
  shift
  # shellcheck disable=SC2086 # Names of variables.
  { printf '%s\n' "${ssh_mcp_functions?}" && pass_on $ssh_mcp_names && cat; } |
    { "$@" sh -c "$ssh_mcp_reader" || { echo failed && false; }; }
}

container_engine() { if has docker; then echo docker; else echo podman; fi; }

# These make a program load or run something else.
ssh_mcp_steering='LD_[A-Z_]*|[A-Z_]*PATH|HOME|IFS|ENV|BASH[A-Z_]*|PERL[A-Z0-9_]*|PYTHON[A-Z]*'

# Sources only the plain assignments of the file $1, since the caller's text will run the rest itself. It
# refuses a file in which the rest could lead somewhere else.
read_settings() {
  ssh_mcp_value="('[^']*'|\"([^\"\`\$\\\\]|\\\\.|\\\$[{A-Za-z_])*\"|[^][:space:];&|<>()\`'\"\\\\])*"
  ssh_mcp_plain="^[[:space:]]*(set [-+]a|(export[[:space:]]+)?[A-Za-z_][A-Za-z0-9_]*=$ssh_mcp_value)([[:space:]]+#.*|[[:space:]]*)\$"
  ssh_mcp_running="^[[:space:]]*(export[[:space:]]+)?($ssh_mcp_steering)=|\\\$\\(|\\\$\\{[^}]*[^}A-Za-z0-9_:./-]"
  ! { grep -vE "$ssh_mcp_plain" "$1"; grep -E "$ssh_mcp_running" "$1"; } 2>/dev/null |
    grep -qiE '^[[:space:]]*((if|case|for|while|[.]|source|eval|unset|return)[[:space:]]|[^#=]*(PG|SQL|DB|DATABASE|DOCKER|COMPOSE)[A-Z0-9_]*=)' ||
    refuse "error: $1 works out its settings as it runs, so they are not known beforehand"
  eval "$(grep -E "$ssh_mcp_plain" "$1" 2>/dev/null | grep -vE "$ssh_mcp_running")"
}

export_settings() {
  for ssh_mcp_word; do
    printf '%s\n' "$ssh_mcp_word" | grep -qE "^($ssh_mcp_steering)=|^[^=]*\$" || export "${ssh_mcp_word?}"
  done
}

# Each line of $1 and $2 has a statement, a tab, and the statement that takes it back. This prints those
# that lead from $1 to $2.
statements_between() {
  printf '%s\n' "$1" | grep -vxF -e "$2" | cut -f2
  printf '%s\n' "$2" | grep -vxF -e "$1" | cut -f1
}
