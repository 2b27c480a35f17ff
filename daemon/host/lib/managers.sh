# Talks to the service manager that $manager names, which is --system or --user.

control() { XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/run/user/$(id -u)} systemctl "${manager?}" --no-ask-password "$@"; }

# A unit between two crashes is meant to run.
activity_of() {
  activity=$(control is-active -- "$1")
  case $activity in active | activating | reloading | refreshing) echo active ;; '') false ;; *) echo inactive ;; esac
}
