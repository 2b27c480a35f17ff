# Reads the output of listing.sh, and gathers further facts about its entries.
#
# A record ends with "//" and a newline, which no path holds. That of an entry is
#   SIDE MODE UID GID SIZE DEVICE INODE LINKS MTIME CTIME.NANOSECONDS SUM EXTRAS PATH//
# MODE is in hex, with the kind in it. SUM stands for the content, and EXTRAS is ACL;CAPABILITIES.
# Either is "-" if there is none. In place of a SUM, "!" says that no copy was kept.

function quote(text) {
  gsub("\047", "\047\"\047\"\047", text)
  return "\047" text "\047"
}

# Sets record to the next one from a "file", a "command" or the "input", without its end.
function next_record(from, source,    line, got) {
  record = ""
  while (1) {
    if (from == "file") got = (getline line < source)
    else if (from == "command") got = (source | getline line)
    else got = (getline line)
    if (got <= 0) break
    record = record line
    if (substr(record, length(record) - 1) == "//") {
      record = substr(record, 1, length(record) - 2)
      return 1
    }
    record = record "\n"
  }
  if (from != "input") close(source)
  return 0
}

# The same, and splits it into head and path.
function read_record(from, source,    at) {
  if (!next_record(from, source)) return 0
  at = index(record, " /")
  head = at ? substr(record, 1, at - 1) : record
  path = at ? substr(record, at + 1) : ""
  return 1
}

# Whether head is what stat printed. If so, its three words for the fraction of a second become one.
function is_stat() {
  if (!sub(/ [^ ]* [^ .]*\./, ".", head)) return 0
  sub(/ [^ ]*$/, "", head)
  if (index(path, replacement)) path = true_name(path)
  return 1
}

# The stat of uutils prints the replacement character for bytes that are not UTF-8. A glob finds the
# name with the inode that is in head. A directory is listed just before what it holds.
function true_name(shown,    parent, name, rest, pattern, field, command) {
  parent = parent_of(shown)
  rest = parent in true_names ? substr(shown, length(parent) + 1) : shown
  parent = parent in true_names ? true_names[parent] : ""
  name = parent rest
  pattern = quote(rest)
  if (gsub(replacement, "\047*\047", pattern)) {
    split(head, field, " ")
    command = "find " quote(parent) pattern " -prune -inum " field[6] " -exec sh -c " quote("printf \"%s//\\n\" \"$@\"") " sh {} + 2>/dev/null"
    while (next_record("command", command)) if (substr(record, length(parent) + 1) ~ /[^ -~]/) name = record
  }
  if (name != shown) has_lossy_tools = 1
  return true_names[shown] = name
}

# 8 for a file, 4 for a directory, a for a link, 1 for a pipe and c for a socket. The rest are devices.
function kind_of(state) {
  return substr(state, 1, 1)
}

function parent_of(name) {
  match(name, "/[^/]*$")
  return substr(name, 1, RSTART - 1)
}

function print_entry(side, state, sum, extra, name, file,    line) {
  line = side " " state " " (sum == "" ? "-" : sum) " " (extra == "" ? "-" : extra) " " name "//"
  if (file == "") print line
  else print line > file
}

# Adds a path to those for one run of a program. A queue is the name of a fact, or else shell text
# that is printed with the paths after it.
function enqueue(queue, name) {
  queued[queue] = queued[queue] " " quote(name)
  if (length(queued[queue]) > 30000) run_queue(queue)
}

function run_queue(queue,    words) {
  words = queued[queue]
  queued[queue] = ""
  if (words == "") return
  if (queue == "sum") read_sums(words)
  else if (queue == "target") read_targets(words)
  else if (queue == "acl") read_extras("command", "exec getfacl -s -n -p -E" words " 2>/dev/null")
  else if (queue == "capabilities") read_extras("command", "exec getcap" words " 2>/dev/null")
  else if (queue == "closed") read_closed(words)
  else if (queue == "absent") read_failing(words, "[ -e \"$p\" ] || [ -L \"$p\" ]", is_absent)
  else print queue words " || return"
}

function run_queues(    queue) {
  for (queue in queued) run_queue(queue)
}

function first_sum(command,    line) {
  line = ""
  command | getline line
  close(command)
  return substr(line, 1, 16)
}

# Has sums[name] set to what stands for a file's content, a link's target or a directory's names.
function want_sum(name, state) {
  if (kind_of(state) == "a") enqueue("target", name)
  else if (kind_of(state) == "4") sums[name] = first_sum("ls -A " quote(name) " 2>/dev/null | " hasher)
  else if (kind_of(state) != "8") sums[name] = "special"
  # Each program has its own way to print such a name.
  else if (name ~ /[\\\n\r]/ || has_lossy_tools && name ~ /[^ -~]/) sums[name] = first_sum("{ " hasher " <" quote(name) "; } 2>/dev/null")
  else enqueue("sum", name)
}

function read_sums(words,    command, line) {
  command = "exec " hasher words " 2>/dev/null"
  while ((command | getline line) > 0) sums[substr(line, index(line, " ") + 2)] = substr(line, 1, 16)
  close(command)
}

function read_targets(words,    at, target) {
  while (next_record("command", "exec stat " ENVIRON["stat_option"] " " quote(ENVIRON["link_format"]) words " 2>/dev/null")) {
    at = index(record, "//")
    target = substr(record, at + 2)
    target = substr(target, index(target, " -> ") + 4)
    gsub(/[ \t\n]/, "_", target)
    gsub("/", "|", target)
    sums[substr(record, 1, at - 1)] = "=" target
  }
}

# Has extras_of(name) tell the ACL, and for root the capabilities, where the host has the tools.
function want_extras(name, state) {
  if (has_getfacl && kind_of(state) ~ /[84]/) enqueue("acl", name)
  if (has_getcap && kind_of(state) == "8") enqueue("capabilities", name)
}

function extras_of(name) {
  if (!(name in acls) && !(name in capabilities)) return ""
  return (name in acls ? acls[name] : "") ";" (name in capabilities ? capabilities[name] : "")
}

# getfacl writes a backslash as two, and some other bytes in octal.
function unescape(text,    plain, at, digits) {
  plain = ""
  while ((at = index(text, "\\")) > 0) {
    plain = plain substr(text, 1, at - 1)
    digits = substr(text, at + 1, 3)
    if (digits ~ /^[0-7][0-7][0-7]$/) {
      plain = plain sprintf("%c", substr(digits, 1, 1) * 64 + substr(digits, 2, 1) * 8 + substr(digits, 3, 1))
      text = substr(text, at + 4)
    } else {
      plain = plain "\\"
      text = substr(text, at + 2)
    }
  }
  return plain text
}

# Reads what getfacl and getcap print, from a "file" or a "command".
function read_extras(from, source,    line, name, text) {
  while ((from == "file" ? (getline line < source) : (source | getline line)) > 0) {
    if (line ~ /^# file: /) {
      acls[name = unescape(substr(line, 9))] = ""
    } else if (line ~ /^(default:)?(user|group|mask|other):/) {
      acls[name] = acls[name] (acls[name] == "" ? "" : ",") line
    } else if (line ~ /^\// && match(line, / (cap_|=)/)) {
      text = substr(line, RSTART + 1)
      gsub(" ", "~", text)
      capabilities[substr(line, 1, RSTART - 1)] = text
    }
  }
  close(source)
}

# Sets is_closed[name] for each path that cannot be read. Only a real try takes groups and ACLs into account.
function read_closed(words) {
  read_failing(words, "[ -r \"$p\" ] && { [ ! -d \"$p\" ] || [ -x \"$p\" ]; }", is_closed)
}

# Sets failing[name] for each path $p that fails a test of the shell.
function read_failing(words, test, failing,    command) {
  command = "for p in" words "; do " test " || printf \"%s//\\n\" \"$p\"; done"
  while (next_record("command", command)) failing[record] = 1
}

BEGIN {
  split("", is_absent)
  split("", is_closed)
  replacement = "\357\277\275"
  hasher = ENVIRON["hasher"]
  has_getfacl = ENVIRON["has_getfacl"] == "true"
  has_getcap = ENVIRON["has_getcap"] == "true"
}
