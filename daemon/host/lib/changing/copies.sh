# Making and removing copies of files and trees.

# A directory without write permission cannot be emptied as it is.
discard() {
  rm -rf "$@" 2>/dev/null && return
  find "$@" -type d -exec chmod u+rwx {} \; 2>/dev/null
  rm -rf "$@"
}

# The cp of uutils 0.0 changes the mode of each file that it links. It is one program with ls, which
# spares most hosts the question.
cp_can_link() {
  # shellcheck disable=SC3013 # Every shell has -ef.
  [ "$(command -v cp)" -ef "$(command -v ls)" ] || return 0
  case $(cp --version 2>&1) in *'cp 0.0.'*) false ;; esac
}
