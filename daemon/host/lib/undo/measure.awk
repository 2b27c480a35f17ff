# Reads the listing of a place, and works out what it takes to keep it. It writes the records of its
# entries to the file $before, if that is set, and prints shell text:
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

function add_entry(    field, kind, ctime) {
  states[path] = head
  names[++count] = path
  if (count > most_entries) give_up("many")
  split(head, field, " ")
  kind = kind_of(head)
  if (kind != "4") files++
  ctime = field[9] + 0
  if (ctime > newest) newest = ctime
  if (kind == "4" && !is_in_tree) is_partial[path] = 1
  if (kind == "4" && is_in_tree) devices[path] = field[5]
  if (copies && (kind == "8" || is_in_tree)) kb += kind == "8" ? int((field[4] + 4095) / 4096) * 4 : kind == "4" ? 4 : 0
  if (kb > most_kb) give_up("large")
}

function read_listing() {
  while (read_record("input", "")) {
    if (is_stat()) {
      if (!(path in states)) add_entry()
    } else if (head == "trees" || head == "names") {
      is_in_tree = head == "trees"
    } else if (head == "skipped") {
      skipped[path] = 1
    } else if (head ~ /^gap /) {
      gaps[substr(head, 5)] = 1
    } else if (head ~ /^obstacle /) {
      give_up(substr(head, 10))
    }
  }
}

function check_entry(name,    field, kind, parent) {
  split(states[name], field, " ")
  kind = kind_of(states[name])
  parent = parent_of(name)
  if (name in devices && parent in devices && devices[name] "" != devices[parent] "") leave_out(name, "mount")
  if (!copies) return
  if (kind == "c") leave_out(name, "")
  else if (kind ~ /[26]/) leave_out(name, "special")
  # The owner can read it if the second of the four hex digits is odd.
  if (uid != 0 && kind ~ /[84]/ && (field[2] != uid || states[name] !~ /^.[13579bdf]/)) enqueue("closed", name)
  if (uid != 0 && field[2] != uid && use ~ /^(removed|named|whole|replaced)$/ && !(name in is_partial)) gaps["owner"] = 1
  if (name ~ /\/(PG_VERSION|ibdata1|aria_log_control|WiredTiger)$/ && parent in devices && !(parent_of(parent_of(parent)) in engines)) {
    engines[parent] = 1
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

function print_copies(    number, name, parent, field) {
  for (number = 1; number <= count; number++) {
    name = names[number]
    if (name in is_left_out || name in is_partial) continue
    parent = parent_of(name)
    if (!(parent in states) || parent in is_partial || kind_of(states[parent]) != "4") enqueue("copy " quote(parent), name)
    if (kind_of(states[name]) != "8") continue
    split(states[name], field, " ")
    if (field[7] > 1) enqueue("link " quote(parent), name)
    if (name ~ /\.(db|db3|sqlite|sqlite3)$/ || (name "-wal") in states || (name "-journal") in states || use == "database") {
      databases[name] = 1
    }
  }
  run_queues()
  for (name in databases) print "database " quote(name)
}

# An entry that changed within a tick of the listing could change again and keep its ctime. "?" marks it.
function is_racy(state,    field, tick) {
  split(state, field, " ")
  tick = field[9] ~ /\.0*$/ ? 2 : 0.02
  return field[9] + tick >= newest && field[9] + 4 >= now
}

function write_entries(file,    number, name, sum) {
  for (number = 1; number <= count; number++) want_extras(names[number], states[names[number]])
  run_queues()
  for (number = 1; number <= count; number++) {
    name = names[number]
    sum = name in is_left_out ? "!" : is_racy(states[name]) ? "?" : ""
    print_entry("before", states[name], sum, extras_of(name), name, file)
  }
  for (name in engines) print "unit " name "//" > file
  print "complete//" > file
  if (close(file) != 0) give_up("failed")
}

function measure(    number, name, gap, words) {
  read_listing()
  for (name in skipped) leave_out(name, "")
  for (number = 1; number <= count; number++) check_entry(names[number])
  run_queues()
  for (name in is_closed) if (!(name in is_partial) || name in devices) leave_out(name, "closed")
  for (name in engines) number = -1
  if (number < 0) leave_out_running_engines()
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
