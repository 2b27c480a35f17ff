# Prints a mark, with the marker $1, that sums up the login's failures, if pam_faillock holds any.
ssh_mcp_tally() {
  [ -s "/run/faillock/$USER" ] || return 0
  ssh_mcp_sum=$(cksum 2>/dev/null <"/run/faillock/$USER") && echo "$1 tally $ssh_mcp_sum"
}
