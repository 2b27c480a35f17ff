# The saved changes of one user. Each command or write has a checkpoint, which is a directory named
# ID.MILLISECONDS.KIBIBYTES. A plan's checkpoints share its ID. In version 2, one holds:
#   about      "2", then "undo" if an undo made it, and a summary on the next line
#   N.state    for the place N: "kept" or "sealed", how the place is used, and the KiB of its copies
#   N/         the copies, each under its full path
#   N.links/   a further hard link to each file that had several names
#   N.list     until it is sealed, the calls of listing.sh that list the place
#   N.before   until then, the records of entries.awk for what was there
#   N.extras   until then, its ACLs and capabilities
#   N.diff     from then on, the records before and after for what differs
#   done       a record for each path that has been put back
#   incomplete made if the change did more to files than was saved
#   undoing    touched when an undo starts, which keeps it from expiring for a day
#   undone     made once all has been put back
# While a command works in a directory that holds the store, its checkpoint is in a shelter outside.
# A checkpoint of assets has their kind as a further word in "about". In place of the files of places, it holds:
#   0.route    assignments to user, earlier_user, earlier and route, as lib/assets.sh takes them
#   N.state    for the asset N, from 1 on: "kept asset" and the KiB of its copy. It is written last
#   N.name     its name
#   N.was      its state before, and N.became its state after, if the command was seen to end
#   N.notes    what else its kind needs to restore it
#   N.copy     its content, such as a dump
#   N.done     made once it has been put back
# first_format.sh describes version 1.
. lib/kinds.sh

newline='
'
# Under sudo, HOME may still be the login's.
# shellcheck disable=SC3067 # Every shell has -O.
if [ -O / ]; then is_root=true; else is_root=false; fi
# shellcheck disable=SC3067
if [ "$is_root" = false ] || [ -O "$HOME" ]; then own_files=$HOME; else own_files=~root; fi
if cd -P "$own_files" 2>/dev/null; then own_files=$PWD; fi
own_files=${own_files%/}/.ssh-mcp
if cd -P "$own_files" 2>/dev/null; then own_files=$PWD; fi
store=$own_files/changes
if [ -k /var/tmp ]; then shelters=/var/tmp; else shelters=/tmp; fi
if cd -P "$shelters" 2>/dev/null; then shelters=$PWD; fi
shelter=${own_files%/*}
shelter=${shelters%/}/.ssh-mcp-shelter-${shelter##*/}
# What the checkpoint of one small file takes, with the directories above its copy.
usual_kb=32
cd / || exit

# Nobody else may have had a hand in what is put back.
# shellcheck disable=SC3067
is_own_store() { [ -O "$store" ] && [ -O "$own_files" ]; }

# shellcheck disable=SC3067
is_own_shelter() { is_directory "$shelter" && [ -O "$shelter" ]; }

# Sets $checkpoint to the directory whose name starts with $1, which is ID.MILLISECONDS, or fails. Most
# have the usual size in their name, which spares a look through all.
find_checkpoint() {
  checkpoint=$store/$1.$usual_kb
  [ -d "$checkpoint" ] && is_own_store && return
  for checkpoint in "$store/$1".*; do [ -d "$checkpoint" ] && is_own_store && return; done
  for checkpoint in "$shelter/$1".*; do [ -d "$checkpoint" ] && is_own_shelter && return; done
  checkpoint=
  return 1
}
