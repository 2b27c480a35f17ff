# Turns firewalld's list of zones or policies into one line for each setting: the option that selects
# its place, and what follows `--add-` in the option that makes it. `kind` is zone or policy.
BEGIN { OFS = "\t" }
NF == 0 { next }
/^[^ \t]/ { place = "--" kind "=" $1; next }
sub(/^\t/, "") { print place, setting "=" $0; next }

{
  sub(/rich rules:/, "rich-rules:")
  setting = $1
  sub(/s?:$/, "", setting)
  if ($2 == "yes") print place, setting
  else if ($2 != "no") for (at = 2; at <= NF; at++) print place, setting "=" $at
}
