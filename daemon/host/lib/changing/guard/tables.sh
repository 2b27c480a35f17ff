# Saves the kernel's firewall, a file for each table, and brings tables to a wanted state.
#
# `nft.FAMILY.TABLE` is nft's listing, and `PROGRAM.TABLE` that of one kind of iptables. Both may show the
# same table, but each can load only its own rules. `notes/` says which kinds of rule such a table has.
. lib/changing/guard/report.sh
. lib/guard/nft_table.awk
. lib/guard/comparable.awk

# Prints the iptables program for the family $1 and the kind $2, nft or legacy, if the host has it.
iptables_of() {
  if has "$1tables-$2-save"; then
    echo "$1tables-$2"
  elif has "$1tables-save"; then
    case $("$1tables" -V) in *nf_tables*) own_kind=nft ;; *) own_kind=legacy ;; esac
    [ "$own_kind" != "$2" ] || echo "$1tables"
  fi
}

# Leaves out what an unused table has too, so that it equals a missing one.
rules_only() { sed -e '/^[#*]/d' -e '/^COMMIT/d' -e '/^:[^ ]* ACCEPT/d' -e 's/^\(:.*\) \[.*/\1 [0:0]/'; }

# Notes under $1 which kinds of rule the table $3 of the family $2 has. $4 is what iptables-save printed.
note_kinds() {
  # iptables gives each rule a counter, and uses no sets. It leaves out silently much that it cannot read.
  code=$(nft --debug=netlink list table "$2" "$3" 2>/dev/null)
  case $code in *'[ match name '* | *'[ target name '*) true >"$1/notes/foreign.$2.$3" ;; esac
  case $4$code in *" is incompatible"* | *"contains incompatible"* | *'[ lookup '*) true >"$1/notes/native.$2.$3" ;; esac
  ! content_of "$1/nft.$2.$3" | grep -qvE '^table |[}]$|^[[:space:]]*(chain|type .* hook) |counter' || true >"$1/notes/native.$2.$3"
}

save_tables() {
  rm -rf "$1" && mkdir -p "$1/notes" || return
  ! has nft || nft list tables 2>/dev/null | while read -r _ family table; do
    nft -s list table "$family" "$table" 2>/dev/null | awk "$nft_table_awk" >"$1/nft.$family.$table" || exit
  done || return
  for family in ip ip6; do
    program=$(iptables_of "$family" nft)
    for table in filter nat mangle raw security; do
      [ -f "$1/nft.$family.$table" ] || ! has nft || continue
      listing=''
      [ -z "$program" ] || listing=$("$program-save" -t "$table" 2>/dev/null)
      note_kinds "$1" "$family" "$table" "$listing"
      [ -z "$listing" ] || [ -e "$1/notes/native.$family.$table" ] || printf '%s\n' "$listing" | rules_only >"$1/$program.$table"
    done
    program=$(iptables_of "$family" legacy)
    [ -z "$program" ] || content_of "/proc/net/${family}_tables_names" | while read -r table; do
      "$program-save" -t "$table" | rules_only >"$1/$program.$table"
    done
  done
}

# Fails, with the reason, if a table that is saved under $1 could not be loaded again.
check_tables() {
  for note in "$1"/notes/native.*; do
    [ -e "$note" ] || continue
    name=${note##*/native.}
    [ -e "$1/notes/foreign.$name" ] || ! has nft || continue
    echo "the table ${name%.*} ${name#*.} has rules that only nft can load, and $(has nft && echo 'others that only iptables can' || echo 'nft is missing')"
    return 1
  done
}

# Prints a table without what changes by itself.
steady_part() { content_of "$1" | grep -v ' # volatile$'; }

is_same_table() {
  is_same_text "$1" "$2" ||
    [ "$(content_of "$1" | awk "$comparable_awk" | sort)" = "$(content_of "$2" | awk "$comparable_awk" | sort)" ]
}

# The next two take the name of a table's file, and the directory that has its wanted state.
load_with_nft() {
  set -- "${1#nft.}" "$2/$1"
  { printf '%s table %s %s\n' add "${1%%.*}" "${1#*.}" delete "${1%%.*}" "${1#*.}" && content_of "$2"; } >"$box/batch"
  nft -f "$box/batch"
}

load_with_iptables() {
  {
    echo "*${1#*.}"
    # A policy that the wanted rules do not name would stay as it is. An empty chain would go.
    "${1%.*}-save" -t "${1#*.}" 2>/dev/null | awk '/^:/ && $2 == "DROP" { print $1, "ACCEPT [0:0]" }'
    content_of "$2/nft.${1%%tables*}.${1#*.}" | awk '$1 == "chain" && $2 ~ /^(INPUT|OUTPUT|FORWARD|(PRE|POST)ROUTING)$/ { print ":" $2, "ACCEPT [0:0]" }'
    content_of "$2/$1" | grep '^:'
    content_of "$2/$1" | grep -v '^:'
    echo COMMIT
  } >"$box/batch"
  "${1%.*}-restore" <"$box/batch"
}

# Succeeds if iptables must load the table of nft's file $1: it has rules that only iptables can load, or
# others have changed it and iptables can read it whole.
is_for_iptables() {
  case $1 in nft.ip.* | nft.ip6.*) ;; *) return 1 ;; esac
  [ ! -e "$box/before/tables/notes/foreign.${1#nft.}" ] || return 0
  set -- "$1" "${1#nft.}" && set -- "$1" "$2" "$(iptables_of "${2%%.*}" nft).${2#*.}"
  [ ! -e "$box/before/tables/notes/native.$2" ] && [ -e "$box/now/tables/$3" ] && ! is_same_text "$box/after/tables/$1" "$box/now/tables/$1"
}

load_table() {
  case $1 in nft.*) ;; *) load_with_iptables "$@"; return ;; esac
  is_for_iptables "$1" || { load_with_nft "$@"; return; }
  set -- "${1#nft.}" "$2"
  load_with_iptables "$(iptables_of "${1%%.*}" nft).${1#*.}" "$2"
}

table_names() { for file in "$box"/wanted/tables/*.* "$box"/actual/tables/*.*; do [ ! -f "$file" ] || echo "${file##*/}"; done | sort -u; }

table_in_words() {
  case $1 in
  nft.*) set -- "${1#nft.}" && echo "the firewall's table ${1%%.*} ${1#*.}" ;;
  *-legacy.*) echo "the firewall's legacy table ${1%%tables*} ${1#*.}" ;;
  *) echo "the firewall's table ${1%%tables*} ${1#*.}" ;;
  esac
}

# A running firewalld looks after its own tables.
is_firewallds() { case $1 in nft.*.firewalld*) [ -s "$box/wanted/firewalld" ] ;; *) false ;; esac; }

needs_loading() {
  if is_same_text "$box/before/tables/$1" "$box/after/tables/$1"; then
    ! is_same_table "$box/wanted/tables/$1" "$box/actual/tables/$1"
  else
    ! is_same_text "$box/wanted/tables/$1" "$box/actual/tables/$1"
  fi
}

# A merged table that iptables has loaded is checked in iptables' own listing.
is_as_wanted() {
  if is_for_iptables "$1" && ! is_same_text "$box/after/tables/$1" "$box/now/tables/$1"; then return 0; fi
  is_same_table "$box/wanted/tables/$1" "$box/actual/tables/$1"
}

revert_tables() {
  # nft's turn comes first. What iptables then still sees differently is hidden from nft, or legacy.
  for kind in '^nft' '^ip'; do
    save_tables "$box/actual/tables"
    for name in $(table_names | grep "$kind"); do
      if is_firewallds "$name" || ! needs_loading "$name"; then continue; fi
      case $name in *-legacy.* | nft.*) ;; *) [ ! -e "$box/before/tables/notes/native.${name%%tables*}.${name#*.}" ] || continue ;; esac
      # The way in matters more than a rule of others that cannot be kept. The check below names the loss.
      load_table "$name" "$box/wanted/tables" || load_table "$name" "$box/before/tables"
    done
  done
  save_tables "$box/actual/tables"
  for name in $({ table_names && ls "$box/now/tables"; } | grep '[.]' | sort -u); do
    is_firewallds "$name" && continue
    if ! is_as_wanted "$name"; then
      report differs "$(table_in_words "$name")"
    elif ! is_same_table "$box/now/tables/$name" "$box/actual/tables/$name" || ! is_same_text "$box/before/tables/$name" "$box/after/tables/$name"; then
      report restored "$(table_in_words "$name")"
    fi
  done
}
