# Takes a call's change out of passwd, shadow, group or gshadow, entry by entry. The three files hold
# the table before the call, after it, and now. In the environment, `names` has the accounts and groups
# that the call names, and `*` if it may have changed any that were there. `table` is the table's path.

function load(path, entries, order,    count, line, fields) {
  while ((getline line < path) > 0) {
    split(line, fields, ":")
    order[++count] = fields[1] ""
    entries[fields[1]] = line ""
    lines[path, count] = line
  }
  close(path)
  return count + 0
}

function may_have_changed(name) { return name in named || "*" in named }

function is_member(name, list) { return index("," list ",", "," name ",") > 0 }

function members(group, was, became, is,    result, count, each, i, is_ours) {
  result = ""
  count = split(was, each, ",")
  for (i = 1; i <= count; i++) {
    is_ours = !is_member(each[i], became) && (may_have_changed(each[i]) || group in named)
    if (is_ours || is_member(each[i], is)) result = result "," each[i]
  }
  count = split(is, each, ",")
  for (i = 1; i <= count; i++) {
    is_ours = is_member(each[i], became) && each[i] in named
    if (!is_ours && !is_member(each[i], was)) result = result "," each[i]
  }
  return substr(result, 2)
}

function reverted(name, line,    was, became, is, count, i, result) {
  count = split(before[name], was, ":")
  split(after[name], became, ":")
  if (split(line, is, ":") != count) return may_have_changed(name) ? before[name] : line
  result = name
  for (i = 2; i <= count; i++) {
    if (i in lists_members) is[i] = members(name, was[i], became[i], is[i])
    else if (may_have_changed(name) && (is[i] "") == (became[i] "")) is[i] = was[i]
    result = result ":" is[i]
  }
  return result
}

BEGIN {
  for (at = split(ENVIRON["names"], words, " "); at > 0; at--) named[words[at]] = 1
  if (ENVIRON["table"] ~ /(group|gshadow)$/) lists_members[4] = 1
  if (ENVIRON["table"] ~ /gshadow$/) lists_members[3] = 1
  befores = load(ARGV[1], before, before_order)
  load(ARGV[2], after, after_order)
  nows = load(ARGV[3], now, now_order)

  # An entry that the call removed comes back behind the one that it used to follow.
  previous = ":"
  for (at = 1; at <= befores; at++) {
    key = before_order[at]
    if (key in now) previous = key
    else if (!(key in after) && may_have_changed(key)) behind[previous] = behind[previous] before[key] "\n"
  }
  printf "%s", behind[":"]
  for (at = 1; at <= nows; at++) {
    key = now_order[at]
    entry = lines[ARGV[3], at]
    if (key in before && key in after && before[key] != after[key]) print reverted(key, entry)
    else if (key in before || !(key in after) || !(key in named)) print entry
    printf "%s", behind[key]
    delete behind[key]
  }
}
