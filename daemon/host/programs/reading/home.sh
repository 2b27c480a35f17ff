# Prints one section for each account in the list, with its home if there is such an account.
. lib/prelude.sh

for user; do
  mark home
  # Only the shell's own ~ works on every system, and it takes no variable.
  case $user in '' | [-0-9]* | *[!A-Za-z0-9._-]*) continue ;; esac
  eval "home=~$user"
  case ${home-} in /*) printf %s "$home" ;; esac
done
