# Prints what a boot would put in force untested, each area with the command that tests it and its paths.
. lib/prelude.sh
. lib/guard/base.sh
. lib/guard/untested.sh

outwait_pending "$root_base" || mark pending
for untested in "$root_base"/untested/*; do
  [ -f "$untested/paths" ] || continue
  is_loaded_at_boot "${untested##*/}" || continue
  is_in_force "$untested" false && continue
  mark untested && command_to_test "$untested" && cat "$untested/paths"
done
mark end
