# Making and removing copies of files and trees.

# A directory without write permission cannot be emptied as it is.
discard() {
  rm -rf "$@" 2>/dev/null && return
  find "$@" -type d -exec chmod u+rwx {} \; 2>/dev/null
  rm -rf "$@"
}

# Before 0.0.30, the cp of uutils may drop the setuid bit of a file that it links. It is one program with
# ls, which spares most hosts the question.
cp_can_link() {
  # shellcheck disable=SC3013 # Every shell has -ef.
  [ "$(command -v cp)" -ef "$(command -v ls)" ] || return 0
  case $(cp --version 2>&1) in *'cp 0.0.'[12]*) false ;; esac
}
