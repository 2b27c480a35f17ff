# The part of places.sh that knows git.

# Prints the shallowest directories that git ignores in the work tree $1. git reads no hook for that.
list_ignored() {
  GIT_NO_LAZY_FETCH=1 git -C "$1" -c core.fsmonitor=false -c core.quotePath=false ls-files -oi --exclude-standard --directory |
    awk -F/ '/\/$/ { print NF, $0 }' | sort -n | head -n 100
} 2>/dev/null

# Adds the work tree that holds the directory $1, and git's own state. Ignored directories are left
# out unless $2 or $is_generous is true.
add_repository() {
  find_hit "$1" true || return 0
  top=$hit
  while [ -n "$top" ] && [ ! -e "$top/.git" ]; do top=${top%/*}; done
  [ -n "$top" ] || return 0
  git_directory=$top/.git
  if [ -f "$git_directory" ]; then
    read -r _ git_directory <"$top/.git"
    case $git_directory in /*) ;; *) git_directory=$top/$git_directory ;; esac
  fi
  shared=$git_directory
  if { read -r shared <"$git_directory/commondir"; } 2>/dev/null; then
    case $shared in /*) ;; *) shared=$git_directory/$shared ;; esac
  fi
  for name in index HEAD MERGE_HEAD MERGE_MSG MERGE_MODE CHERRY_PICK_HEAD REVERT_HEAD; do add_name "$git_directory/$name" false; done
  for name in config packed-refs logs/refs/stash; do add_name "$shared/$name" false; done
  for name in "$shared/refs" "$shared/reftable" "$git_directory/rebase-merge" "$git_directory/rebase-apply"; do add_tree "$name" false; done
  skip "$top/.git"
  [ "$2" = true ] || [ "${is_generous-}" = true ] || while read -r _ ignored; do
    [ -z "$ignored" ] || { skip "$top/${ignored%/}" && print_call say gap ignored; }
  done <<END
$(list_ignored "$top")
END
  add_tree "$top" false
}
