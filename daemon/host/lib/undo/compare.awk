# Compares a new listing of a place with its records in $base.before, and writes the records of what
# differs to the file $diff, or else prints them. With a file, it prints shell text:
#   deleted, changed, new   how many entries there are of each
#   kb                      the room that the copies and the records of those take
#   dropped                 how many copies are not needed
#   drop_rest               a function that calls drop with all other copies, and drop_links
# $use says how the place is used.

function read_before(    name) {
  read_extras("file", base ".extras")
  for (name in acls) old_extras[name] = extras_of(name)
  for (name in capabilities) old_extras[name] = extras_of(name)
  split("", acls)
  split("", capabilities)
  while (read_record("file", base ".before")) {
    if (substr(head, 1, 7) == "before ") {
      names[++count] = path
      was[path] = substr(head, 8)
      # getfacl has followed it.
      if (path in old_extras && kind_of(was[path]) == "a") delete old_extras[path]
    } else if (head == "racy") {
      is_racy[path] = 1
    } else if (head == "unit") {
      units[path] = 1
    } else if (head == "uncopied") {
      is_uncopied[path] = 1
    } else if (head == "gaps") {
      may_lack_copies = 1
    } else if (head == "complete") {
      is_complete = 1
    }
  }
}

function read_after() {
  while (read_record("input", "")) {
    if (!is_stat() || path in is) continue
    is[path] = head
    if (!(path in was)) names[++count] = path
  }
}

function has_copy(name) {
  return copies && name in was && !(name in is_uncopied)
}

function is_suspect(name) {
  return !(name in was) || !(name in is) || was[name] != is[name] || name in is_racy
}

# A later undo tells by the sum whether the file has changed again. Without one it must assume so.
function gather(name,    old, new, kind) {
  check_copy(name)
  if (!(name in is)) return
  want_extras(name, is[name])
  if (use == "attributes") return
  split(name in was ? was[name] : "", old, " ")
  split(is[name], new, " ")
  kind = kind_of(is[name])
  if (kind == "4") {
    if (use ~ /^(named|moved)$/ && old[6] "" != new[6] "") want_sum(name, is[name])
  } else if (has_copy(name) && kind_of(old[1]) == kind && old[4] == new[4]) {
    want_sum(name, is[name])
    want_sum(base name, was[name])
  } else if (kind != "8" || new[4] <= 32 * 1048576 && (hashed_bytes += new[4]) <= 256 * 1048576) {
    want_sum(name, is[name])
  }
}

# A file can vanish between the listing and its copy, and is then none of the command's doing. cp tells
# of that only if it was given the file by name.
function check_copy(name) {
  if (!has_copy(name) || kind_of(was[name]) == "4") return
  if (may_lack_copies || diff != "" && parent_of(name) in was) enqueue("absent", base name)
}

function has_other_attributes(name, old, new) {
  return old[1] " " old[2] " " old[3] " " old_extras[name] != new[1] " " new[2] " " new[3] " " extras_of(name)
}

function differs(name,    old, new, is_other_file) {
  if (!(name in was)) return use != "attributes" && kind_of(is[name]) != "c"
  if (kind_of(was[name]) == "c" && !(name in is && kind_of(is[name]) != "c") || (base name) in is_absent) return 0
  # chmod can close a directory, and so hide what it has changed inside.
  if (!(name in is)) return use == "attributes" ? parent_of(name) in is_different : use != "created"
  split(was[name], old, " ")
  split(is[name], new, " ")
  is_other_file = old[6] "" != new[6] ""
  if (use == "created") return 0
  if (use == "moved") return is_other_file
  if (has_other_attributes(name, old, new)) return 1
  if (use == "attributes") return 0
  if (kind_of(was[name]) == "4") return use == "named" && is_other_file
  if (old[4] != new[4] || is_other_file && (old[7] > 1 || new[7] > 1 || use == "named")) return 1
  if (!has_copy(name)) return is_other_file || old[9] "" != new[9] ""
  return sums[name] == "" ? was[name] != is[name] : sums[name] != sums[base name]
}

# The database that a path is part of, if any.
function unit_of(name,    main) {
  main = name
  sub(/-(wal|shm|journal)$/, "", main)
  if (main in units) return main
  while (name in was || name in is) {
    if (name in units) return name
    name = parent_of(name)
  }
  return ""
}

# A database goes back whole, so all of it is kept if any of it differs.
function widen_to_units(    number, name, unit) {
  for (name in is_different) {
    unit = unit_of(name)
    # Readers write to these too.
    if (unit != "" && (name == unit "-shm" || name == unit "-wal" && is_empty_or_absent(name))) delete is_different[name]
    else if (unit != "") is_changed_unit[unit] = 1
  }
  for (number = 1; number <= count; number++) {
    name = names[number]
    if (!(unit_of(name) in is_changed_unit) || name in is_different) continue
    is_along[name] = 1
    if (!is_suspect(name)) gather(name)
  }
  run_queues()
}

function is_empty_or_absent(name,    field) {
  split(name in is ? is[name] : "", field, " ")
  return field[4] + 0 == 0
}

function print_record(text) {
  if (diff == "") print text "//"
  else print text "//" > diff
}

function print_difference(name,    sum, field, above) {
  if (name in was) {
    sum = !has_copy(name) ? "!" : (base name) in sums ? sums[base name] : ""
    print_entry("before", was[name], sum, old_extras[name], name, diff)
  }
  if (name in is) print_entry("after", is[name], sums[name], extras_of(name), name, diff)
  if (!has_copy(name)) return
  split(was[name], field, " ")
  # A file that is still there has kept its other names, and must not seem to have one more.
  if (diff != "" && field[7] > 1 && kind_of(was[name]) == "8" && name in is && index(is[name], " " field[5] " " field[6] " ")) still_linked[name] = 1
  kb += kind_of(was[name]) == "8" ? int((field[4] + 4095) / 4096) * 4 : kind_of(was[name]) == "4" ? 4 : 0
  for (above = name; above != "" && !(above in is_needed); above = parent_of(above)) {
    is_needed[above] = 1
    if (!(above in is_different)) kb += 4
  }
}

function tally(name,    how) {
  how = !(name in was) ? "new" : name in is || use == "attributes" ? "changed" : "deleted"
  if (kind_of(name in was ? was[name] : is[name]) == "4") directories[how]++
  else files[how]++
}

function print_work(    number, name, counts) {
  print "drop_rest() {"
  if (!("" in is_needed)) {
    if (copies) print "drop \"\""
  } else {
    for (number = 1; number <= count; number++) {
      name = names[number]
      if (has_copy(name) && !(name in is_needed) && (parent_of(name) in is_needed || !has_copy(parent_of(name)))) enqueue("drop", name)
    }
    for (name in still_linked) enqueue("drop_links", name)
    run_queues()
  }
  counts = files["deleted"] + files["changed"] + files["new"] > 0
  printf "true\n}\nkb=%d dropped=%d deleted=%d changed=%d new=%d\n", kb, dropped, counts ? files["deleted"] : directories["deleted"], counts ? files["changed"] : directories["changed"], counts ? files["new"] : directories["new"]
}

function compare(    number, name, has_units, suspects, suspect_count) {
  read_before()
  if (!is_complete) exit 1
  read_after()
  for (number = 1; number <= count; number++) if (is_suspect(names[number])) gather(suspects[++suspect_count] = names[number])
  run_queues()
  for (number = 1; number <= suspect_count; number++) if (differs(suspects[number])) is_different[suspects[number]] = 1
  for (name in units) has_units = 1
  if (has_units) widen_to_units()
  for (number = 1; number <= count; number++) {
    name = names[number]
    if (name in is_different || name in is_along) kb += (length(name) + 110) * ((name in was) + (name in is)) / 1024
    if (name in is_different) tally(name)
    else if (has_copy(name)) dropped++
    if (name in is_different || name in is_along) print_difference(name)
  }
  for (name in is_changed_unit) print_record("unit " name)
  print_record("complete")
  if (diff == "") return
  if (close(diff) != 0) exit 1
  for (name in is_needed) number = -1
  if (number < 0) is_needed[""] = 1
  print_work()
}

BEGIN {
  base = ENVIRON["base"]
  diff = ENVIRON["diff"]
  use = ENVIRON["use"]
  copies = use !~ /^(created|moved|attributes)$/
  may_lack_copies = use == "undone"
  count = kb = dropped = hashed_bytes = 0
  compare()
}
