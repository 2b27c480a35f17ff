# Prints what of the real path $1 is mounted or mounted over, in any container: "." for itself, and
# "./NAME" for something inside it. It fails if that cannot be told.
#
# In mountinfo, fields 1 and 2 number the mount and its parent, 3 is the filesystem, 4 the path within
# it, and 5 the mount point. Processes whose list begins the same share their mounts, so only one of
# them is read to the end.
find_mounts() {
  [ -e /proc/self/mountinfo ] || return 0
  [ -r /proc/1/mountinfo ] || return
  head -c 50 /proc/[0-9]*/mountinfo 2>/dev/null | target=$1 awk '
    function decode(text, plain, at) {
      while ((at = index(text, "\\")) > 0) {
        plain = plain substr(text, 1, at - 1) sprintf("%c", substr(text, at + 1, 1) * 64 + substr(text, at + 2, 1) * 8 + substr(text, at + 3, 1))
        text = substr(text, at + 4)
      }
      return text == "/" && plain == "" ? "" : plain text
    }
    function report(path, name) {
      if (index(path "/", inner "/") != 1) return
      name = "." substr(path, length(inner) + 1)
      gsub(/\n/, "?", name)
      if (!printed[name]++) print name
    }
    BEGIN {
      target = ENVIRON["target"]
      while ((getline < "/proc/self/mountinfo") > 0) {
        point = decode($5)
        if (index(target "/", point "/") == 1 && length(point) >= longest + 0) {
          longest = length(point)
          filesystem = $3
          inner = decode($4) substr(target, longest + 1)
        }
      }
    }
    previous ~ /^==> / && !($0 in seen) {
      split(previous, heading, " ")
      while ((getline line < heading[2]) > 0) {
        was_read = seen[$0] = 1
        split(line, field, " ")
        parent_of[field[1]] = field[2]
        point_of[field[1]] = field[5]
        if (field[3] == filesystem && field[4] !~ /\/\/deleted$/) report(root_of[field[1]] = decode(field[4]))
      }
      close(heading[2])
      for (id in parent_of) {
        if (!((parent = parent_of[id]) in root_of)) continue
        report(root_of[parent] substr(decode(point_of[id]), length(decode(point_of[parent])) + 1))
      }
      split("", parent_of)
    }
    { previous = $0 }
    END { exit filesystem == "" || !was_read }' 2>/dev/null
}
