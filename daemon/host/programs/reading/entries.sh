# Prints a record for what is at each path of a list, and which files are open.
# input list: as listing.sh takes it
# input with_sums: true to read each file for its sum
# input with_open: true to look for open files
. lib/prelude.sh
. lib/undo/listing.sh
. lib/undo/describe.awk

mark records
run_awk "$list" "$describe_awk" side=now "with_sums=$with_sums" || exit
if [ "$with_open" = true ] && [ -d /proc/self/fd ]; then
  mark open && eval "$find_open $identify_open" | sort -u
  mark written && eval "$find_open -perm -200 $identify_open" | sort -u
  # These show what other users' databases hold, whose processes are closed to us.
  mark locks && cat /proc/locks 2>/dev/null
elif [ "$with_open" = true ] && has lsof; then
  held=$(lsof -n -P -F aDi 2>/dev/null | awk '/^a/ { access = $0 } /^D/ { device = substr($0, 2) } /^i/ { print device, substr($0, 2), access }')
  mark open && printf '%s\n' "$held"
  mark written && printf '%s\n' "$held" | grep 'a[uw]$'
fi
mark end
