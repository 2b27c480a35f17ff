# Goes to the directory $1, or ends the program. `cd` would not say why in the same words under
# every shell.
enter() {
  ls -d "$1/." >/dev/null && cd "$1" || exit
}
