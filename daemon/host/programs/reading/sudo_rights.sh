# Finds out what sudo and doas allow this login, and whether they want a password.
# Its input must stay open and empty, so that a prompt waits.
# input may_log: unless it is true, nothing is done that the host could log as a failure
# input has_password: if it is true, sudo does no such thing either, since it can simply be tried
. lib/prelude.sh

export LANGUAGE=C

# Whether sudo can be killed at its prompt at no cost. Some PAM modules count a failure before they
# prompt, or call the person's phone. And killing a wrapper would leave the real sudo waiting.
can_stop_at_prompt() {
  [ -u "$(command -v sudo)" ] || return
  modules='unix|deny|permit|env|faillock|faildelay|succeed_if|usertype|localuser|rootok|cap|sss'
  [ ! -d /etc/pam.d ] || [ -r /etc/pam.d/sudo ] || return
  ! grep -hsE '^[[:space:]]*(-?auth|@include)' /etc/pam.d/sudo /etc/pam.d/common-auth /etc/pam.d/system-auth |
    grep -qvE "pam_($modules)\.so|[[:space:]](common-[a-z-]*|system-auth)\$"
}

# `sudo -n` would be logged as a failure, and the end of input at a prompt counts as a wrong password.
list_until_prompt() {
  sh -c 'echo $$; exec sudo -k -S -p "$1" -l' sh "ssh-mcp-prompt$newline" 2>&1 | {
    read -r pid
    while IFS= read -r line; do
      case $line in *ssh-mcp-prompt*) kill -KILL "$pid" && mark prompted && break ;; esac
      printf '%s\n' "$line"
    done
  }
}

newline='
'
if ! has sudo; then
  mark no-sudo
elif can_stop_at_prompt; then
  mark listing
  list_until_prompt
elif [ "$may_log" = true ] && [ "$has_password" = false ]; then
  mark listing
  # sudo wraps its lines unless it writes to a pipe.
  sudo -k -n -l 2>&1 | cat
fi

has doas || exit 0
for file in /etc/doas.conf /usr/local/etc/doas.conf /etc/doas.d /etc/doas.d/*.conf; do
  if [ -f "$file" ] && [ -r "$file" ]; then
    mark doas
    doas -C "$file" true
    grep -E '^[^#]*nopass.*[[:space:]](cmd|as)[[:space:]]' "$file" |
      grep -qE "[[:space:]](:[^[:space:]]+|$(id -un)|$(id -u))[[:space:]]" && mark doas-exceptions
  elif [ -e "$file" ] && [ ! -r "$file" ]; then
    mark doas-unread
    # This is logged as a failure only if no rule permits it.
    if [ "$may_log" = true ]; then mark doas && doas -n true 2>&1 && echo permit nopass; fi
    break
  fi
done
exit 0
