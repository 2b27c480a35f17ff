# Ends the write of one file. The argument, if any, says why.
fail() {
  mark failed "$@"
  exit 1
}
