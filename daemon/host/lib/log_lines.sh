# Makes a log's lines fit into $room, the bytes that are left for them in the answer.
# input edge: how many bytes a long line keeps at each end
# input keep_from: start or end, where lines are kept if there are too many
newline='
'

# mawk takes quadratic time over a long line, so it gets each line in pieces, and then an empty one.
# With $1, it stops once it has printed more than that many bytes.
shorten() {
  sed G | if has fold; then fold -b -w 10000; else cat; fi | awk -v edge="$edge" -v most="${1-}" '
    !is_open || $0 != "" {
      is_open = 1
      line = line $0
      size = length(line)
      if (size > 2 * edge) line = substr(line, 1, edge) substr(line, size - edge + 1)
      next
    }
    { print line; total += length(line) + 1; line = ""; is_open = 0 }
    most != "" && total > most + 0 { exit }
    END { if (is_open) print line }'
}

fit() {
  if [ "$keep_from" = end ]; then shorten | tail -c $((room + 1)); else shorten "$room"; fi
}

# Sets $lines to what the command "$@" prints. Its complaints become a section.
collect() {
  mark trouble
  # The x keeps the final newlines.
  { lines=$({ "$@" | fit; } 2>&3 3>&- && echo x); } 3>&1
  lines=${lines%x}
}

# Prints $lines, and takes them off the room that is left.
deliver() {
  room=$((room - ${#lines}))
  if [ "$room" -lt 0 ]; then
    mark overflow
    room=0
  fi
  mark lines
  printf %s "$lines"
}
