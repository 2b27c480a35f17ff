# Rewrites nft's listing of a table with a line for each element of a set, so that it can be merged.
# Elements that come and go by themselves get a comment that says so.

function add(element) {
  sub(/^[ \t]+/, "", element)
  elements[++count] = "add element " table " " set " { " element " }" (is_volatile ? " # volatile" : "")
}

BEGIN { count = is_in_elements = 0 }
NF == 0 { next }
/^table / { table = $2 " " $3 }
/^\t(set|map) / { set = $2; is_volatile = 0 }
/^\t\t(flags .*(dynamic|timeout)|timeout )/ { is_volatile = 1 }
sub(/^\t\telements = [{] /, "") { is_in_elements = 1 }

is_in_elements {
  if (sub(/ [}]$/, ",")) is_in_elements = 0
  rest = $0
  while (match(rest, /^([^",]|"[^"]*")+,/)) {
    add(substr(rest, 1, RLENGTH - 1))
    rest = substr(rest, RLENGTH + 1)
  }
  next
}

{ print }
END { if (NR > 0) for (at = 1; at <= count; at++) print elements[at] }
