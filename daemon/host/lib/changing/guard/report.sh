# The timer's account of what it did, a line for each thing. $box is the guard's directory.

# $1 is one of the words of `Finding` in the daemon, and $2 what it is about.
report() { printf '%s %s\n' "$1" "$2" >>"$box/report"; }

# Succeeds if the list $2, whose items are set apart by spaces, holds $1.
is_among() { case " $2 " in *" $1 "*) true ;; *) false ;; esac; }

content_of() { [ ! -f "$1" ] || cat "$1"; }

# A file that is missing counts as an empty one.
is_same_text() { [ "$(content_of "$1")" = "$(content_of "$2")" ]; }
