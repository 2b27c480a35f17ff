# Prints each exported variable as NAME=VALUE, and the directory as one with no name. Each follows a
# mark with the marker $1 and the label $2. This runs in the caller's own shell, and sets nothing there.
ssh_mcp_report() {
  command -p awk -v mark="$1 $2" 'BEGIN { for (name in ENVIRON) printf "%s\n%s=%s", mark, name, ENVIRON[name] }'
  printf '%s %s\n=%s%s output\n' "$1" "$2" "$PWD" "$1"
}
