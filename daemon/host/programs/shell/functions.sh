# What a warm shell is told once, so that the text around each piece of work is short.
. lib/alone.sh
. lib/faillock.sh

# Has the next ssh_mcp_close tell whether the shell is alone again.
ssh_mcp_watch() { read -r _ _ _ _ ssh_mcp_since </proc/loadavg; }

# Tells what is at some paths, before or after a command, and keeps that command's exit status. $1 starts
# each mark, which ends with the sum of the file, "missing" or "other".
ssh_mcp_look() {
  ssh_mcp_status=$? ssh_mcp_label=$1
  shift
  for ssh_mcp_path; do
    if [ ! -e "$ssh_mcp_path" ] && [ ! -L "$ssh_mcp_path" ]; then
      ssh_mcp_state=missing
    elif [ -L "$ssh_mcp_path" ] || [ ! -f "$ssh_mcp_path" ]; then
      ssh_mcp_state=other
    else
      # The limit gives up on a huge file after a second, without a program to measure it first.
      # shellcheck disable=SC3045 # Every shell that we use has -t.
      ssh_mcp_state=$(ulimit -t 1 && exec sha256sum <"$ssh_mcp_path") || ssh_mcp_state=other
    fi
    echo "$ssh_mcp_label ${ssh_mcp_state%% *}"
  done 2>/dev/null
  return "$ssh_mcp_status"
}

# Prints the closing mark on both streams. $1 is the marker, and $2 the work's exit status.
ssh_mcp_close() {
  ssh_mcp_alone=''
  if [ -n "${ssh_mcp_since-}" ] && ssh_mcp_is_alone "$ssh_mcp_since"; then ssh_mcp_alone=alone; fi
  ssh_mcp_since=''
  echo "$1 exit $2 $ssh_mcp_alone"
  echo "$1 end" >&2
}

# Keeps alive what the work has left in the background. Once we close the channel, such a process
# would die of SIGPIPE at its next output. So the shell opens its own output pipes for reading, waits
# for that moment, and leaves a reader on each. A reader ends with its pipe's last writer, and usually
# at once. Only Linux allows this.
ssh_mcp_drain() {
  if [ -z "$ssh_mcp_alone" ] && [ -p /proc/self/fd/1 ] && [ -r /proc/self/fd/1 ]; then
    {
      read -r _
      exec >/dev/null 2>&1
      (read -r _ && exec cat) <&6 &
      (read -r _ && exec cat) <&7 &
      exit
    } 6</proc/self/fd/1 7</proc/self/fd/2
  fi
}

# Runs the function ssh_mcp_work where there is only one stream for output. Its stderr is kept in a
# file without a name, and follows after a mark with the marker $1.
ssh_mcp_errors_last() {
  if ! ssh_mcp_file=$(mktemp 2>/dev/null || mktemp /dev/shm/tmp.XXXXXX 2>&1); then
    printf '%s error-stream\n%s\n' "$1" "$ssh_mcp_file"
    return 1
  fi
  # shellcheck disable=SC2094 # It is read only once the work has ended.
  {
    rm -f "$ssh_mcp_file"
    ssh_mcp_work 2>&8 8>&- 9<&-
    ssh_mcp_status=$?
    echo "$1 error-stream"
    cat <&9
  } 8>"$ssh_mcp_file" 9<"$ssh_mcp_file"
  return "$ssh_mcp_status"
}
