# Joins what stat, cksum and the shell found out about paths into a line for each: its state, a tab and
# the path. Each line of the input starts with a word that says what it holds.

# Gives what follows the first `count` words.
function rest(count,    text) {
  for (text = $0; count > 0; count--) sub(/^[^ ]* /, "", text)
  return text
}

# BSD prints a 0 in front of the mode.
$1 == "stat" { owners[rest(3)] = $3; modes[rest(3)] = $2 ~ /^0...$/ ? substr($2, 2) : $2; next }
$1 == "sum" { sums[rest(3)] = $2 "+" $3; next }
$1 == "target" { target = rest(1); next }

{ path = rest(1) }
!(path in owners) { next }
$1 == "link" { print "link " owners[path] " " target "\t" path; next }
$1 == "file" { print "file " modes[path] " " owners[path] " " (path in sums ? sums[path] : "unread") "\t" path; next }
{ print $1 " " modes[path] " " owners[path] "\t" path }
