# Takes one change out of a text that others have edited since. The three files hold the text before
# the change, after it, and now. It fails if they are too far apart to be compared.

function load(path, lines,    count, line) {
  while ((getline line < path) > 0) lines[++count] = line ""
  close(path)
  return count + 0
}

# Sets twin[i] to the place in `other` of each line of `after` that both have, in the longest such run.
function align(other, count, twin,    first, last, other_last, i, j, common) {
  for (first = 1; first <= afters && first <= count && after[first] == other[first]; first++) twin[first] = first
  last = afters
  other_last = count
  while (last >= first && other_last >= first && after[last] == other[other_last]) twin[last--] = other_last--
  if ((last - first) * (other_last - first) > 2000000) exit 1
  for (i = last; i >= first; i--) {
    for (j = other_last; j >= first; j--) {
      if (after[i] == other[j]) common[i, j] = common[i + 1, j + 1] + 1
      else if (common[i + 1, j] + 0 >= common[i, j + 1] + 0) common[i, j] = common[i + 1, j] + 0
      else common[i, j] = common[i, j + 1] + 0
    }
  }
  i = j = first
  while (i <= last && j <= other_last) {
    if (after[i] == other[j]) twin[i++] = j++
    else if (common[i + 1, j] + 0 >= common[i, j + 1] + 0) i++
    else j++
  }
  twin[afters + 1] = count + 1
}

function hold(line, is_theirs) {
  held[++holds] = line
  theirs[holds] = is_theirs
  if (is_theirs) written_by_them[line] = 1
}

# Prints what lies between two lines that nobody touched. Where others rewrote a line of the change,
# their lines come first, since the first setting is the one that counts for sshd.
function release(    i) {
  for (i = 1; i <= holds; i++) if (is_contested && theirs[i]) print held[i]
  for (i = 1; i <= holds; i++) if (theirs[i] ? !is_contested : !(held[i] in written_by_them)) print held[i]
  holds = is_contested = 0
  split("", written_by_them)
}

BEGIN {
  holds = is_contested = done_before = done_now = 0
  befores = load(ARGV[1], before)
  afters = load(ARGV[2], after)
  nows = load(ARGV[3], now)
  align(before, befores, in_before)
  align(now, nows, in_now)
  for (at = 1; at <= afters + 1; at++) {
    if (at in in_before) while (++done_before < in_before[at]) hold(before[done_before], 0)
    if (at in in_now) while (++done_now < in_now[at]) hold(now[done_now], 1)
    if (at in in_before && at in in_now) {
      release()
      if (at <= afters) print after[at]
    } else if (!(at in in_before) && !(at in in_now)) {
      is_contested = 1
    }
  }
}
