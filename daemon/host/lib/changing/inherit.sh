# Gives a new tree the owners, modes, ACLs and capabilities of the old one, wherever both have the name.
# Programs are started for each distinct value, and never for each file.

# Sets $stat_option and $stat_format to what makes stat print "MODE UID:GID NAME//".
# No name holds //, so that ends one that has line breaks.
choose_stat_format() {
  stat_option=-c stat_format='%a %u:%g %n//'
  stat -c %a / >/dev/null || stat_option=-f stat_format='%Mp%03Lp %u:%g %N//'
}

# Prints "KIND MODE UID:GID NAME//" for each file (f), directory (d) and link (l) in the directory $1.
list_states() (
  cd "$1" || exit
  choose_stat_format
  find . -type f -exec stat "$stat_option" "f $stat_format" {} + \
    -o -type d -exec stat "$stat_option" "d $stat_format" {} + \
    -o -type l -exec stat "$stat_option" "l $stat_format" {} +
) 2>/dev/null

# Prints the same for what each name of the directory $2 leads to in the directory $1, through any links.
# A link can lead to any program of the host, so a file's setuid and setgid bits are left out.
list_through_links() (
  choose_stat_format
  cd "$1" || exit
  # shellcheck disable=SC2016
  (cd "$2" && find . -print0) | xargs -0 sh -c 'format=$1 && shift
    find -L "$@" -prune -type f -exec stat -L "$0" "f $format" {} + -o -type d -exec stat -L "$0" "d $format" {} +
  ' "$stat_option" "$stat_format" | sed 's/^f [0-7]\([0-7]\{3\}\) /f \1 /'
) 2>/dev/null

# Works in the directory $1, on the names that the listings $3 (old) and $4 (new) have in common.
# $2 is what to take from the old: owner, group, file-mode or directory-mode. With acl, it prints ACLs.
# Of two old lines for one name, the later counts.
inherit() (
  cd "$1" || exit
  printf '%s\n' "$3" 'new//' "$4" | awk -v what="$2" '
    function command_for(state, part) {
      split(state, part, /[ :]/)
      if (what == "owner") return "chown " part[3] ":" part[4]
      if (what == "group") return "chgrp " part[4]
      if (what == "acl") return "getfacl -n"
      if (substr(what, 1, 1) != part[1]) return ""
      # With fewer than five digits, GNU chmod leaves the setgid bit of a directory alone.
      return "chmod " substr("00000", length(part[2]) + 1) part[2]
    }
    { record = record $0 }
    record !~ /\/\/$/ { record = record "\n"; next }
    record == "new//" { is_new = 1 }
    match(record, /^[fd] [0-7]+ [0-9]+:[0-9]+ /) {
      command = command_for(substr(record, 1, RLENGTH))
      name = substr(record, index(record, " .") + 1)
      name = substr(name, 1, length(name) - 2)
      key = substr(record, 1, 1) name
      if (!is_new) {
        old[key] = command
      } else if ((key in old) && (old[key] != command || what == "acl")) {
        # xargs reads a backslash as a quote.
        gsub("[^A-Za-z0-9./]", "\\\\&", name)
        names[old[key], ++count[old[key]]] = name
      }
    }
    { record = "" }
    END {
      for (command in count) {
        xargs = "xargs " command
        for (number = 1; number <= count[command]; number++) print names[command, number] | xargs
        if (close(xargs) != 0) has_failed = 1
      }
      exit has_failed
    }'
)

# From the directory $1 to the directory $2, whose listings are $3 and $4. Without its ACL, a file's
# mode would give its group all that the ACL gave to anyone. So this fails if ACLs cannot be copied.
inherit_acls() {
  if ! has getfacl; then
    ! find "$1" "$2" ! -type l -exec ls -ldn {} + 2>/dev/null | grep -q '^[-d][-rwxsStT]\{9\}+'
  elif [ -n "$(getfacl -R -P -s -n "$1" "$2" 2>/dev/null | head -n 1)" ]; then
    acls=$(inherit "$1" acl "$3" "$4") || return
    printf '%s\n\n' "$acls" | grep -v -e '^# owner: ' -e '^# group: ' | (cd "$2" && setfacl --restore=-)
  fi
}

# From the directory $1 to the directory $2. It must follow any chown, which drops capabilities.
inherit_capabilities() {
  has getcap || return 0
  (cd "$1" && getcap -r . 2>/dev/null) | while IFS= read -r line; do
    capable=${line%% cap_*} && capable=${capable%% =*}
    [ ! -f "$2/$capable" ] || setcap "${line#"$capable "}" "$2/$capable" || exit
  done
}
