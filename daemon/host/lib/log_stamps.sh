# Filters the matches in a file by time. The first three inputs are empty if there is no $cutoff.
# input now: the host's time, in seconds since the epoch
# input offset: the host's distance from UTC, in seconds
# input year: the host's year
# input context: how many lines are wanted around a match

# stamp(line) gives the time of the line's own stamp, or 0. A date that the line only mentions is none.
# It sets `span` to the seconds that the stamp leaves open, `slack` to those that its zone
# does, and `has_zone`. Older awks have no {n}.
# shellcheck disable=SC2016 # The quoted text is awk.
read_stamps='
function midnight(y, m, d) {
  if (m < 3) { y--; m += 12 }
  return 86400 * (365 * y + int(y / 4) - int(y / 100) + int(y / 400) + int((153 * (m - 3) + 2) / 5) + d - 719469)
}
function month(name,    at) {
  at = index("JanFebMarAprMayJunJulAugSepOctNovDec", name)
  return at % 3 == 1 ? (at + 2) / 3 : 0
}
# Moves what the pattern matches at the start of `rest` into `got`.
function eat(pattern) {
  if (!match(rest, "^(" pattern ")")) return 0
  got = substr(rest, 1, RLENGTH)
  rest = substr(rest, RLENGTH + 1)
  return 1
}
function time_of_day(    part, count, hour) {
  span = 86399
  if (!eat("[T:_]| +") || !eat("[0-2]?[0-9]:[0-5][0-9](:[0-6][0-9])?")) return 0
  count = split(got, part, ":")
  span = count == 2 ? 59 : 0
  hour = part[1]
  eat("[.,][0-9]+")
  if (eat(" ?[AP]M( |]|$)")) hour = hour % 12 + (got ~ /P/ ? 12 : 0)
  return hour * 3600 + part[2] * 60 + part[3]
}
function zone(    sign) {
  has_zone = 1
  if (eat(" ?(UTC|GMT)?[-+][01][0-9]:?[0-5][0-9]|[-+][01][0-9]")) {
    sign = got ~ /-/ ? -1 : 1
    gsub(/[^0-9]/, "", got)
    return sign * (substr(got, 1, 2) * 3600 + substr(got, 3, 2) * 60)
  }
  if (eat("Z| UTC| GMT")) return 0
  # The name of a zone that is not that of the host could mean any distance.
  has_zone = rest ~ /^ ([A-Z][A-Z]?[SDE]T|MSK)( |]|:|$)/ && index(rest, " " zone_name) != 1
  if (has_zone) slack = any_zone
  return offset
}
function leading_stamp(text,    part, y, m, d, has_weekday, seconds) {
  rest = text
  slack = 0
  eat("(<[0-9]+>(1 )?)?[[]?")
  if (eat("1[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]+")) {
    seconds = substr(got, 1, 10) + 0
    span = 0; has_zone = 1
    # A number that is far from the present is more likely an id.
    return length(got) % 3 == 1 && seconds > now - 5 * 365 * 86400 && seconds < now + 86400 ? seconds : 0
  }
  has_weekday = eat("(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? ")
  if (eat("[12][09][0-9][0-9][-/.][01][0-9][-/.][0-3][0-9]")) {
    split(got, part, "[-/.]"); y = part[1] + 0; m = part[2] + 0; d = part[3]
    sub(/^ +- /, " ", rest)
  } else if (rest ~ /^[IWEF][01][0-9][0-3][0-9] [0-9][0-9]:/ && eat(".....")) {
    # glog, as in Kubernetes.
    m = substr(got, 2, 2) + 0; d = substr(got, 4, 2)
  } else if (rest ~ /^[2-9][0-9][01][0-9][0-3][0-9] +[0-9]+:[0-5][0-9]:/ && eat("...... *")) {
    # Old versions of MySQL and MariaDB.
    y = 2000 + substr(got, 1, 2); m = substr(got, 3, 2) + 0; d = substr(got, 5, 2); rest = " " rest
  } else if (eat("[A-Z][a-z][a-z] [0-3]?[0-9], [12][09][0-9][0-9]")) {
    split(got, part, ",? "); y = part[3] + 0; m = month(part[1]); d = part[2]
  } else if (eat("[0-3]?[0-9][-/ ][A-Z][a-z][a-z][-/ ][12][09][0-9][0-9]")) {
    split(got, part, "[-/ ]"); y = part[3] + 0; m = month(part[2]); d = part[1]
  } else if (eat("[A-Z][a-z][a-z] +[0-3]?[0-9]") && rest ~ /^ [0-9][0-9]:/) {
    split(got, part, " "); m = month(part[1]); d = part[2]
  }
  if (m < 1 || m > 12) return 0
  seconds = time_of_day()
  seconds -= zone()
  if (!y && has_weekday && eat("( [A-Z]+)? [12][09][0-9][0-9]")) y = substr(got, length(got) - 3) + 0
  # With no year, it is the latest such day that has begun somewhere.
  if (!y) for (y = year + 1; midnight(y, m, d) > now + 2 * 86400; ) y--
  return midnight(y, m, d) + seconds
}
function stamp(line,    time) {
  line = substr(line, 1, 1000)
  gsub("\033[[][0-9;]*m", "", line)
  time = leading_stamp(line)
  if (time) return time
  # The access log of a web server, logfmt, and the audit log.
  if (match(line, "^(([^ ]+ )?[0-9a-f.:]+ - [^ ]+ [[]|(level=[a-z]+ )?(time|ts|t)=\"?|type=[A-Z_]+ msg=audit[(])"))
    return leading_stamp(substr(line, RLENGTH + 1))
  # Redis; Ruby; the slow log of MySQL; a level that comes first; HAProxy.
  if (match(line, "^([0-9]+:[MSCX] |[A-Z], [[]|# Time: |[[]?(TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)[]:]* +([[][^]0-9][^]]*] +)?|[0-9a-f.:]+:[0-9]+ [[])"))
    return leading_stamp(substr(line, RLENGTH + 1))
  # A member of a JSON record, but not of an object inside it, apart from that of MongoDB.
  if (match(line, "\"(time|ts|@?timestamp|datetime|StartUTC)\": ?\"?|^[{]\"t\":[{]\"[$]date\":\"") && substr(line, 1, RSTART) ~ /^[{][^{]*$/)
    return leading_stamp(substr(line, RSTART + RLENGTH))
  return 0
}
'

# Reads the output of grep -n. A match whose age is unknown is kept, with a ? before its number.
# shellcheck disable=SC2016 # The quoted text is awk.
filter_matches='
# A line is "old here" if its stamp names no zone, and in another zone than ours it could be new.
function age(line,    time, latest) {
  time = stamp(line)
  if (!time) return "unknown"
  latest = time + span
  if (!has_zone && time > now + 120) return "unknown"
  if (time - slack >= cutoff) return "new"
  if (latest + slack >= cutoff) return "unknown"
  return !has_zone && latest + any_zone >= cutoff ? "old here" : "old"
}
# The last line before this one that is not indented. Descriptor 4 holds the log a second time.
function heading_of(number,    line) {
  for (; lines_read < number; lines_read++) {
    if (("cut -b 1-1000 <&4 2>/dev/null" | getline line) <= 0) return ""
    if (line !~ /^[ \t]/) heading = line
  }
  return heading
}
function age_of_match(number, line) {
  if (line !~ /^[ \t]/) return age(line)
  # An indented line, as in a stack trace, belongs to the record above it.
  sub(/^[ \t]+/, "", line)
  return age(line) == "new" ? "new" : age(heading_of(number))
}
!match($0, /^[0-9]+[-:]/) { if ($0 == "timeout") print; next }
{ number = substr($0, 1, RLENGTH - 1) + 0; is_match = substr($0, RLENGTH, 1) == ":"; text = substr($0, RLENGTH + 1) }
!is_match && number <= context_ends { print; next }
!is_match { held[number % (context + 1)] = $0; next }
{
  match_age = age_of_match(number, text)
  if (match_age == "old here") without_zone++
  if (match_age ~ /^old/) { left_out++; next }
  for (before = number - context; before < number; before++)
    if (before > 0 && index(held[before % (context + 1)], before "-") == 1) print held[before % (context + 1)]
  split("", held)
  print (match_age == "new" ? "" : "?") $0
  context_ends = number + context
}
END {
  # The lines go through further filters, so the counts take the way of the complaints.
  marker = ENVIRON["marker"]
  if (left_out) printf "%s older %d %d\n%s trouble\n", marker, left_out, without_zone, marker | "cat >&2"
}
'

# The marker is no argument, since every user of the host could read that. Zones lie up to 26 hours apart.
drop_older() {
  marker=${marker:?} awk -v now="$now" -v cutoff="$cutoff" -v offset="$offset" -v year="$year" -v context="$context" \
    -v zone_name="$(date +%Z)" -v any_zone=$((26 * 3600)) "$read_stamps$filter_matches"
}
