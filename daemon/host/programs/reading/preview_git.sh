# Says what a git command would discard. The list holds our own options for `git clean`.
# input directory: where git runs
# input kind: one of the cases at the end
# input target: the commit that files or a branch are set to, or a stash
# input branch: the branch that is moved
# input most: how many commits are named
# record path: a path as git is given it
# record is_glob: whether the shell would expand it
. lib/prelude.sh
. lib/enter.sh

# A repository's settings can name programs, and a partial clone fetches what it lacks.
GIT_ALLOW_PROTOCOL=none GIT_NO_LAZY_FETCH=1
export GIT_ALLOW_PROTOCOL GIT_NO_LAZY_FETCH
filters_off=
inert_git() {
  # shellcheck disable=SC2086 # switch_off_filters lets no space or wildcard in.
  git --no-pager --no-optional-locks -c core.fsmonitor= -c core.hooksPath=/dev/null \
    -c core.quotePath=false -c log.showSignature=false -c color.ui=false $filters_off "$@"
}

# Comparing a file with the index would run its filter.
switch_off_filters() {
  keys=$(inert_git config --name-only --get-regexp '^filter\.')
  if printf '%s' "$keys" | grep -q '[^A-Za-z0-9._-]'; then
    echo 'the repository has a filter that cannot be switched off' >&2
    exit 1
  fi
  for key in $keys; do
    filter=${key%.*}
    filters_off="$filters_off -c $filter.clean= -c $filter.process= -c $filter.required=false"
  done
}

commit_of() { inert_git rev-parse -q --verify "$1^{commit}" 2>/dev/null; }

print_path() {
  IFS=
  # shellcheck disable=SC2086 # With IFS empty this matches the pattern, and evaluates nothing.
  if [ "$is_glob" = true ]; then printf '%s\n' $path; else printf '%s\n' "$path"; fi
  unset IFS
}

# Runs a command with `--` and the paths at its end.
with_paths() {
  set -f
  IFS=$newline
  # shellcheck disable=SC2086 # One path is on each line.
  set -- "$@" -- $paths
  unset IFS
  set +f
  "$@"
}

list_changes() {
  mark changes
  with_paths inert_git status --porcelain -z --untracked-files=no --no-renames --ignore-submodules=all || exit
  [ -n "$commit" ] || return 0
  # What the commit has and the index lacks is written over any untracked file of that name.
  mark overwritten
  # shellcheck disable=SC2016 # The inner shell expands it.
  with_paths inert_git diff-index --cached -z --name-only --no-renames --diff-filter=D "$commit" |
    (cd "$top" && xargs -0 sh -c 'for name; do [ ! -e "$name" ] || printf "%s\0" "$name"; done' sh)
}

list_commits() {
  tip=$(commit_of "$branch") || return 0
  if [ -z "$commit" ]; then
    echo "$target names no commit at the moment" >&2
    exit 1
  fi
  dropped=$(inert_git rev-list --count "$tip" --not "$commit") || exit
  mark commits "$dropped" "$(inert_git rev-list --count "$tip" --not "$commit" --remotes)"
  inert_git rev-list --oneline --max-count="$most" "$tip" --not "$commit"
}

list_stash() {
  mark stash
  inert_git log --walk-reflogs --max-count=1 --format='%gd: %gs' "$1" -- || exit
  inert_git diff-tree -r --name-only --no-renames "$1^1" "$1"
  if untracked=$(commit_of "$1^3"); then inert_git ls-tree -r --full-tree --name-only "$untracked"; fi
}

enter "$directory"
top=$(inert_git rev-parse --show-toplevel) || exit
mark repository && printf '%s' "$top"
switch_off_filters
newline=$(printf '\n.')
newline=${newline%.}
paths=$(if has for_each_record; then for_each_record print_path; fi)
commit=$(commit_of "$target")

case $kind in
everything | commits)
  # The word is a path, so the command is about that file alone.
  if [ -z "$commit" ] && [ -e "$target" ]; then exit 0; fi
  if [ "$kind" = commits ]; then list_commits; else list_changes; fi
  ;;
paths) list_changes ;;
commit_or_paths)
  if [ -n "$commit" ]; then
    paths=$(printf '%s\n' "$paths" | sed 1d)
    [ -n "$paths" ] || exit 0
    mark from_commit
  fi
  list_changes
  ;;
untracked) mark untracked && with_paths inert_git clean --dry-run "$@" ;;
stash) list_stash "$target" ;;
stashes)
  commit_of refs/stash >/dev/null || exit 0
  for name in $(inert_git log --walk-reflogs --format=%gd refs/stash --); do list_stash "$name"; done
  ;;
esac
