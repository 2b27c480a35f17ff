# Prints one section for each account in the list, with its home if there is such an account. Its mark says
# whether the login can enter that.
. lib/prelude.sh

for user; do
  home=''
  # Only the shell's own ~ works on every system, and it takes no variable.
  case $user in '' | [-0-9]* | *[!A-Za-z0-9._-]*) ;; *) eval "home=~$user" ;; esac
  case $home in /*) ;; *) home='' ;; esac
  if [ ! -d "$home" ]; then mark home missing; elif [ -x "$home" ]; then mark home open; else mark home closed; fi
  printf %s "$home"
done
