# Prints the SHA-256 of each file in the list, in one section each. It is empty if there is none.
. lib/prelude.sh
. lib/digest.sh

choose_hasher 0
for path; do
  mark sum
  [ -z "$hasher" ] || [ ! -f "$path" ] || $hasher 2>/dev/null <"$path"
done
