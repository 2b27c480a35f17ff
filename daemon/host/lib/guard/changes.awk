# Prints the old state, the new state and the path of all that differs between two listings.
BEGIN { FS = OFS = "\t" }

{
  paths[$2] = 1
  if (FILENAME == ARGV[1]) was[$2] = $1
  else became[$2] = $1
}

function state(listing, name) { return name in listing ? listing[name] : "none" }

END {
  if (NR == 0) exit
  for (path in paths) {
    old = state(was, path)
    new = state(became, path)
    # What is seen through a link or a directory that took the place of something else is not this path.
    for (above = path; sub(/\/[^\/]*$/, "", above);) {
      if (state(was, above) ~ /^(file|link)/ && state(was, above) != state(became, above)) new = old
      if (state(was, above) ~ /^dir/ && state(became, above) ~ /^link/) new = "none"
    }
    if (old != new) print old, new, path
  }
}
