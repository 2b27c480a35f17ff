# Reads the listing of a place, and works out what it takes to keep it. It writes records of its
# entries, with no SUM or EXTRAS, to the file $before if that is set, and prints shell text:
#   files, kb    how many files the place has, and how much room their copies take
#   gaps         words for what cannot be kept
#   obstacle     why nothing can, if so
#   keep_all     a function that calls copy, link and database with the paths for each
# $use says how the place is used, $uid who keeps it, and $most_kb and $most_entries when to give up.

function give_up(reason) {
  print "obstacle=" reason
  exit
}

# Leaves out the copy of a path. The directories above it then cannot be copied whole.
function leave_out(name, gap) {
  is_left_out[name] = 1
  if (gap != "") gaps[gap] = 1
  for (name = parent_of(name); name in states && !(name in is_partial); name = parent_of(name)) is_partial[name] = 1
}

# This runs for every entry, so it notes those that need more, and little else goes through all again.
function add_entry(    field, kind, parent) {
  states[path] = head
  names[++count] = path
  if (count > most_entries) give_up("many")
  split(head, field, " ")
  kind = kind_of(head)
  if (field[9] + 4 >= now) recent[path] = field[9]
  if (field[9] + 0 > newest) newest = field[9] + 0
  if (kind != "4") {
    files++
  } else if (!is_in_tree) {
    is_partial[path] = 1
  } else {
    devices[path] = field[5] ""
    parent = parent_of(path)
    if (parent in devices && devices[parent] != devices[path]) to_leave_out[path] = "mount"
  }
  if (copies) plan_copy(kind, field)
}

function plan_copy(kind, field) {
  if (kind == "8") kb += int((field[4] + 4095) / 4096) * 4
  else if (kind == "4" && is_in_tree) kb += 4
  else if (kind ~ /[26c]/) to_leave_out[path] = kind == "c" ? "" : "special"
  if (kb > most_kb) give_up("large")
  # The owner can read it if the second of the four hex digits is odd.
  if (uid != 0 && (field[2] != uid || head !~ /^.[13579bdf]/) && kind ~ /[84]/) enqueue("closed", path)
  if (uid != 0 && field[2] != uid && use ~ /^(removed|named|whole|replaced)$/ && !(path in is_partial)) gaps["owner"] = 1
  if (kind != "8") return
  if (field[7] > 1) multiple[path] = 1
  if (use == "database" || path ~ /(\.(db|db3|sqlite|sqlite3)|-wal|-journal)$/) may_be_sqlite[path] = 1
  if (path ~ /\/(PG_VERSION|ibdata1|aria_log_control|WiredTiger)$/ && parent_of(path) in devices) engines[parent_of(path)] = 1
}

function read_listing() {
  while (read_record("input", "")) {
    if (is_stat()) {
      if (!(path in states)) add_entry()
    } else if (head == "trees" || head == "names") {
      is_in_tree = head == "trees"
    } else if (head == "skipped") {
      to_leave_out[path] = ""
    } else if (head ~ /^gap /) {
      gaps[substr(head, 5)] = 1
    } else if (head ~ /^obstacle /) {
      give_up(substr(head, 10))
    }
  }
}

function load_open_files(    command, line) {
  command = ENVIRON["list_open_files"]
  while ((command | getline line) > 0) is_open[line] = 1
  close(command)
}

function engine_of(name) {
  while (name in states && !(name in engines)) name = parent_of(name)
  return name in engines ? name : ""
}

# The copy of a running database's directory would be torn.
function leave_out_running_engines(    number, name, engine, field, is_running) {
  load_open_files()
  for (number = 1; number <= count; number++) {
    name = names[number]
    split(states[name], field, " ")
    engine = engine_of(name)
    if (engine != "" && ((field[5] " " field[6]) in is_open || name ~ /\/(postmaster\.pid|ibtmp1)$/)) is_running[engine] = 1
  }
  for (number = 1; number <= count; number++) {
    if (engine_of(names[number]) in is_running) leave_out(names[number], "live")
  }
  for (engine in is_running) delete engines[engine]
}

function print_copies(    number, name, parent, is_checked) {
  for (number = 1; number <= count; number++) {
    name = names[number]
    if (name in is_left_out || name in is_partial) continue
    parent = parent_of(name)
    if (!(parent in devices) || parent in is_partial) enqueue("copy " quote(parent), name)
  }
  for (name in multiple) if (!(name in is_left_out)) enqueue("link " quote(parent_of(name)), name)
  run_queues()
  for (name in may_be_sqlite) {
    sub(/-(wal|shm|journal)$/, "", name)
    if (kind_of(name in states ? states[name] : "") == "8" && !(name in is_left_out) && !is_checked[name]++) print "database " quote(name)
  }
}

function write_entries(file,    number, name) {
  for (number = 1; number <= count; number++) print "before " states[names[number]] " " names[number] "//" > file
  for (name in is_left_out) print "uncopied " name "//" > file
  # An entry that changed within a tick of the listing could change again and keep its ctime.
  for (name in recent) if (recent[name] + (recent[name] ~ /\.0*$/ ? 2 : 0.02) >= newest) print "racy " name "//" > file
  for (name in engines) print "unit " name "//" > file
  print "complete//" > file
  if (close(file) != 0) give_up("failed")
}

function measure(    name, has_engines, gap, words) {
  read_listing()
  run_queues()
  for (name in to_leave_out) leave_out(name, to_leave_out[name])
  for (name in is_closed) if (!(name in is_partial) || name in devices) leave_out(name, "closed")
  # PostgreSQL marks each of its databases as it does their common directory.
  for (name in engines) {
    if (parent_of(parent_of(name)) in engines) delete engines[name]
    has_engines = 1
  }
  if (has_engines) leave_out_running_engines()
  if (ENVIRON["before"] != "") write_entries(ENVIRON["before"])
  print "keep_all() {"
  if (copies) print_copies()
  words = ""
  for (gap in gaps) words = words " " gap
  printf "true\n}\nfiles=%d kb=%d gaps=%s obstacle=\n", files, kb, quote(words)
}

BEGIN {
  use = ENVIRON["use"]
  uid = ENVIRON["uid"] + 0
  most_kb = ENVIRON["most_kb"] + 0
  most_entries = ENVIRON["most_entries"] + 0
  copies = use !~ /^(created|moved|attributes|undone)$/
  count = files = kb = newest = 0
  srand()
  now = srand()
  measure()
}
