# Prints what one checkpoint holds, as records.
# input name: its ID.MILLISECONDS, or the name of an old version
# input version_of: for an old version, the path of its file
. lib/prelude.sh
. lib/undo/listing.sh
. lib/undo/lists.sh
. lib/undo/first_format.sh
. lib/undo/compare.awk
. lib/undo/describe.awk
. lib/undo/relatives.awk

describe() { run_awk "$1$(print_word "$2")" "$describe_awk" "side=$3"; }

# Takes the arguments that for_each_first_path gives.
print_first_path() {
  say first "$3" "$4" "$1"
  [ -z "$2" ] || { say copied "$2" && describe trees "$2" before; }
  describe trees "$1" after
  say complete
}

# A place that was never sealed is compared with what is there now.
print_place() {
  read -r stage use _ <"$1.state" || return
  say place "$stage" "$use" "$1"
  if [ "$stage" = sealed ]; then cat "$1.diff"; else run_awk ". $(print_word "$1.list")" "$compare_awk" "base=$1" "use=$use"; fi
}

mark records
if [ -n "$version_of" ]; then
  print_first_path "$version_of" "$own_files/versions/$name" same 0
elif ! find_checkpoint "$name" || [ -e "$checkpoint/undone" ]; then
  say gone
else
  [ ! -f "$checkpoint/done" ] || cat "$checkpoint/done"
  [ ! -f "$checkpoint/incomplete" ] || say incomplete
  [ ! -f "$checkpoint/paths" ] || for_each_first_path "$checkpoint" print_first_path
  for file in "$checkpoint"/*.state "$checkpoint"/*.diff; do
    case $file in
    *'*'.*) ;;
    *.state) print_place "${file%.state}" || say damaged ;;
    *) [ -f "${file%.diff}.state" ] || say damaged ;;
    esac
  done
  run_awk "cat $(print_word "$checkpoint")/*.diff 2>/dev/null" "$relatives_awk" "store=$store"
fi
say end
