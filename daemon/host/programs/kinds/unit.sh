# A systemd unit's state: whether it is active, and what is-enabled says. $2 chooses the manager.
. lib/managers.sh

manager=${2:---system}

names() {
  has systemctl || refuse 'this host has no systemd'
  case ${first_argument?} in
  *[*?[]*) control list-units --all --plain --no-legend -- "$first_argument" | cut -d' ' -f1 | grep . || echo - ;;
  *.*) echo "$first_argument" ;;
  *) echo "$first_argument.service" ;;
  esac
}

look() {
  activity=$(activity_of "${name?}") || exit
  enabled=$(control is-enabled -- "$name" 2>/dev/null)
  echo "$activity ${enabled:-not-found}"
}

# The links that enable, mask or stand for the unit, each followed by its target. systemctl alone would not
# bring back one that was made by hand.
notes() {
  if [ "$manager" = --user ]; then units=${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user; else units=/etc/systemd/system; fi
  [ ! -d "$units" ] || find "$units" -type l \( -name "$name" -o -lname "*/$name" \) -printf '%p\t%l\n' | sort
}

# $1 is what is-enabled should say.
set_enabled() {
  case $(look) in *masked*) control unmask --runtime -- "$name" && control unmask -- "$name" ;; esac
  case $1 in
  enabled) control enable -- "$name" ;;
  enabled-runtime) control enable --runtime -- "$name" ;;
  masked) control mask -- "$name" ;;
  masked-runtime) control mask --runtime -- "$name" ;;
  *) control disable -- "$name" ;;
  esac
}

set_links() {
  tab=$(printf '\t')
  notes | grep -vxF -e "$1" | while IFS=$tab read -r link _; do rm -f "$link"; done
  printf '%s\n' "$1" | while IFS=$tab read -r link target; do
    [ -z "$link" ] || [ -L "$link" ] || { mkdir -p "${link%/*}" && ln -s "$target" "$link"; }
  done
}

restore() {
  wait_for_copy || exit
  : "${was?}" "${now?}"
  [ "${was%% *}" = active ] || control stop -- "$name"
  if [ "${was#* }" != "${now#* }" ]; then
    set_enabled "${was#* }" >/dev/null 2>&1
    set_links "${notes?}"
    control daemon-reload
  fi
  if [ "${was%% *}" = active ]; then
    [ "$(control show -p NeedDaemonReload -- "$name")" != NeedDaemonReload=yes ] || control daemon-reload
    control reset-failed -- "$name" 2>/dev/null
    control start -- "$name"
  fi
  now=$(look)
  # The change's other steps may have made or removed the unit's file.
  case $was:$now in "$now:"* | inactive*not-found:inactive*disabled | inactive*:inactive*not-found) echo restored ;; *) refuse "it is now $now" ;; esac
}
