. lib/faillock.sh

ssh_mcp_tally "${marker:?}"
