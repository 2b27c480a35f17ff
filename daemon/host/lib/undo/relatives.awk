# Reads the records of what differs, and prints "relative DEVICE INODE PATH//" for a surviving name of
# each file that has lost one. Only files on another filesystem than $store need that, since the store
# could keep no link to them. The search widens from the lost name, for a few seconds.

function device_of(name,    command, device) {
  command = "exec stat -c %d " quote(name "/") " 2>/dev/null"
  command | getline device
  close(command)
  return device ""
}

function read_differences(    field, id) {
  while (read_record("input", "")) {
    split(head, field, " ")
    id = field[6] " " field[7]
    if (field[1] == "after") {
      if (path in ids && ids[path] == id) unlisted[id]++
      else arrivals[path] = 1
    } else if (field[1] == "before" && kind_of(field[2]) == "8" && field[8] > 1 && field[11] != "!" && !(path in ids)) {
      ids[path] = id
      if (!(id in unlisted)) unlisted[id] = links[id] = field[8]
      unlisted[id]--
    }
  }
}

# The undo may take such a path away.
function has_arrived(name) {
  while (name != "" && !(name in arrivals)) name = parent_of(name)
  return name != ""
}

function search(directory,    command) {
  is_searched[directory] = 1
  command = "exec timeout 3 find " quote(directory "/") " -xdev -type f -exec stat -c \"%d %i %n//\" {} + 2>/dev/null"
  while (read_record("command", command)) {
    sub("//+", "/", path)
    if (!(head in links) || head in is_found || has_arrived(path)) continue
    is_found[head] = 1
    print "relative " head " " path "//"
  }
}

function seconds() {
  srand()
  return srand()
}

function find_relatives(    name, id, field, above, store_device, deadline) {
  read_differences()
  deadline = seconds() + 4
  for (name in ids) {
    id = ids[name]
    if (unlisted[id] <= 0 || unlisted[id] >= links[id]) continue
    if (store_device == "") store_device = device_of(ENVIRON["store"])
    split(id, field, " ")
    above = name
    while (field[1] "" != store_device && above != "" && !(id in is_found) && seconds() < deadline) {
      above = parent_of(above)
      if (!(above in devices)) devices[above] = device_of(above)
      if (devices[above] == field[1] "" && !(above in is_searched)) search(above)
    }
  }
}

BEGIN { find_relatives() }
