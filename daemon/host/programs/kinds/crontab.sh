# A crontab. Its name is its user's.

names() { if [ -n "${first_argument?}" ]; then echo "$first_argument"; else id -nu; fi; }

# Only root may name a user.
own_crontab() { if [ "${name?}" = "$(id -nu)" ]; then crontab "$@"; else crontab -u "$name" "$@"; fi; }

save() { own_crontab -l; }

look() {
  if text=$(own_crontab -l 2>&1); then
    echo "present $(printf %s "$text" | cksum)"
  else
    case $text in *'no crontab'* | *'No such file'*) echo absent ;; *) refuse "$text" ;; esac
  fi
}

restore() {
  wait_for_copy || exit
  if [ "${was?}" = absent ]; then own_crontab -r; else own_crontab -; fi
  [ "$(look)" = "$was" ] && echo restored
}
