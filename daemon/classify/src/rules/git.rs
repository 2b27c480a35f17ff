//! Git, Subversion and Mercurial, which can discard changes and rewrite history.

use super::{
    apply_table,
    table::{
        BY_VERB, Program, change, destructive, dry_run, judged_by, mild, opaque, program, read,
        risky, routine, unlisted,
    },
};
use crate::{
    Class,
    args::{Args, Syntax},
    pattern::matches,
    stream::Stream,
    walk::Call,
    word::Word,
};

const DISCARDS: &str = "discards uncommitted changes";
const REWRITES_REMOTE: &str = "overwrites or deletes history on the remote";

/// Settings whose value git runs as a command.
const COMMAND_SETTINGS: &str = "alias.*|*.pager|*.editor|*command|*.fsmonitor|*.external|*.helper";

/// An operand of `checkout` that looks like one of these is a path rather than a branch.
const LIKELY_PATHS: &str =
    ".|./*|*/|.env*|*.json|*.yml|*.yaml|*.js|*.ts|*.py|*.php|*.rb|*.conf|*.lock|*.md|*.txt|*.sh";

pub const PROGRAMS: &[Program] = &[
    program("git", &[judged_by("", git)])
        .value_options("-C -c --git-dir --work-tree --namespace")
        .options_end_after(1),
    program(
        "svn hg",
        &[
            destructive("revert|strip", DISCARDS),
            destructive("update|up -C|--clean", DISCARDS),
            read(
                "status|st|log|info|diff|list|ls|blame|cat|summary|branches !--diff-cmd|--config*",
            ),
            mild(
                "checkout|co|clone|add|commit|ci|update|up|pull|export",
                "works on a working copy",
            ),
        ],
    )
    .reads_with("-quv", "-clr"),
    program(
        "gh glab",
        &[
            read("api !-X|--method|-f|-F|--field|--raw-field|--input"),
            read("auth status"),
            read("pr|mr diff|checks"),
            read(
                "pr|issue|repo|gist|mr|run|workflow|release|label|secret|variable list|ls|view|\
                status|watch",
            ),
            read("search repos|issues|prs|code|commits"),
            routine(
                "pr|issue|mr comment|note|edit|ready|review|reopen !--approve|-a",
                "comments on or edits a request or an issue",
            ),
            routine("repo fork|set-default", "forks or chooses a repository"),
            risky("release create", "publishes a release"),
            BY_VERB,
        ],
    )
    .reads_with(
        "--log --log-failed --comments --paginate --exit-status --name-only --watch",
        "-bHLqRs --repo --json --jq --limit --state --status --branch --workflow --job --author \
         --label --search",
    ),
];

const SUBCOMMANDS: Program = program(
    "",
    &[
        read("$"),
        opaque("ls-remote -u|--exec|--upload-pack", "has git run another program"),
        read(
            "status|log|show|diff|shortlog|blame|annotate|whatchanged|describe|rev-parse|\
             rev-list|ls-files|ls-tree|cat-file|show-ref|for-each-ref|merge-base|name-rev|\
             count-objects|check-ignore|diff-tree|cherry|version|ls-remote|show-branch|\
             verify-commit|verify-tag|diff-index|diff-files|check-attr|range-diff|var|\
             check-ref-format !--upload-pack|--exec|--output|--ext-diff|\
             --textconv|--filters|--help",
        ),
        read("grep !-O|--open-files-in-pager|--textconv"),
        destructive("reset --hard|--merge", DISCARDS),
        read("clean -n|--dry-run ?-d|-x|-X|-f"),
        destructive("clean", "deletes untracked files"),
        destructive("checkout|switch -f|--force|--discard-changes|--ours|--theirs", DISCARDS),
        destructive("checkout|switch -B|-C", "moves a branch, abandoning its commits"),
        mild("checkout|switch", "switches to {}").and_judge(checkout),
        mild("restore -S|--staged !-W|--worktree", "unstages {}"),
        destructive("restore", DISCARDS),
        dry_run("push -n|--dry-run"),
        destructive(
            "push -f|-d|--force|--force-with-lease|--delete|--mirror|--prune",
            REWRITES_REMOTE,
        ),
        destructive("push .. +*|:*", REWRITES_REMOTE),
        destructive("branch -D|-M|-f|--force", "deletes or moves the branch {}, merged or not"),
        read(
            "branch|tag ?-a|-r|-v|-l|-n*|-i|-1|-2|-3|-5|-9|--all|--remotes|--list|\
             --show-current|--contains|--no-contains|--merged|--no-merged|--sort|--format|\
             --points-at|--verbose|--color|--no-color|--column|--no-column|--abbrev|\
             --no-abbrev $",
        ),
        read(
            "branch|tag -l|--list|--merged|--no-merged|--contains|--no-contains|--points-at ?-a|\
             -r|-v|-n|-i|--all|--remotes|--verbose|--sort|--format|--no-color",
        ),
        destructive("tag -d|--delete", "deletes the tag {}"),
        destructive("stash drop|clear", "deletes stashed changes"),
        read("stash list|show !--output|--ext-diff"),
        destructive("reflog expire|delete", "erases the record of earlier commits"),
        read("reflog !--output $"),
        read("reflog show|HEAD|HEAD@*|main|master|origin/*|refs/*|list|exists !--output"),
        destructive("gc --prune", "deletes unreachable commits"),
        destructive("prune|filter-branch|filter-repo", "rewrites or prunes history"),
        destructive("update-ref -d", "deletes the ref {}"),
        mild("rm --cached|-n|--dry-run", "stops tracking {}"),
        destructive("rm", "deletes {}"),
        destructive("worktree|submodule remove|deinit -f|--force", DISCARDS),
        destructive("read-tree|checkout-index --reset|-f|--force", DISCARDS),
        destructive("remote remove|rm", "removes the remote {}"),
        read("remote ?-v|--verbose $"),
        read("remote get-url|show"),
        read("worktree|sparse-checkout list"),
        read("submodule status|summary"),
        read(
            "config -l|--list|--get|--get-all|--get-regexp ?--get*|--global|--local|--system|\
             --show-origin|--show-scope|--name-only|-f|--file|--bool|--int|--type|-z",
        ),
        read("config *.* ?--global|--local|--system $"),
        change("submodule foreach", |call, _, _| run_after(call, "foreach")),
        change("bisect run", |call, _, _| run_after(call, "run")),
        opaque("rebase -x|--exec", "runs a command at each commit"),
        read("config get|list ?--global|--local|--system|--all|--show-*|--regexp"),
        read("tag -v|--verify ?-"),
        read("notes|submodule ?- $"),
        read("notes list|show"),
        read("bundle verify|list-heads"),
        read("lfs ls-files|status|env|version|locks"),
        read("symbolic-ref * ?--short|-q|--quiet $"),
        read("hash-object ?-t|--stdin|--no-filters"),
        read("fsck !--lost-found"),
        read("help ?-a|-g|--all|--guides"),
        read("apply --check|--stat|--numstat|--summary ?-v|-R|--verbose|--reverse"),
        read("add -n|--dry-run ?-A|-u|-v|--all"),
        read("format-patch --stdout ?-1|-2|-3|-n"),
        mild("clone|pull|merge", "brings commits into a working tree")
            .and_judge(update_working_tree),
        dry_run("apply|am --check|--stat"),
        risky("apply|am", "applies the patch {}"),
        mild("rebase|cherry-pick --continue|--abort", "goes on with or gives up a rebase"),
        risky("rebase", "rewrites the branch's commits"),
        risky("revert", "reverts {}"),
        risky("reset .. *~*|*^*|origin/*", "moves the branch back"),
        risky("remote set-url|rename", "points a remote elsewhere"),
        risky(
            "config .. *ooksPath|*ookspath|*.fsmonitor|*ommand|alias.*",
            "has git run another program",
        ),
        mild("commit", "makes a commit"),
        risky(
            "push prod*|staging|live|deploy*|heroku|dokku",
            "pushes to a remote whose name suggests a deployment",
        ),
        mild("push", "pushes commits"),
        mild("fetch", "fetches commits"),
        mild(
            "add|mv|stash|branch|tag|init|config|remote|reset|worktree|submodule|\
             cherry-pick|bisect|notes|gc|fsck|repack|archive|bundle|format-patch|\
             sparse-checkout|lfs|maintenance|log|diff|show|grep|help|hash-object|\
             symbolic-ref|difftool|describe",
            "works on a repository, and loses no commit",
        ),
        unlisted(""),
    ],
)
.value_options("-m -e -b --message --exclude --sort --format --contains --points-at --output")
.reads_with(
    "-abcdefghijklmnopqrstuvwxyzABCDEFGHILMPRSTUW --no-* --show-* --ignore* --is-* \
    --name-* --color* --word-diff* --abbrev* --max-* --min-* --diff-filter --find-* --full-* \
    --git-* --all* --short* --stat* --numstat --dirstat --summary --oneline --graph --decorate \
    --pretty --format --date* --since --until --after --before --author* --committer --grep \
    --merges --first-parent --follow --reverse --left-right --cherry* --topo-order --skip --count \
    --patch --raw --unified --cached --staged --check --quiet --exit-code --porcelain --branch* \
    --tags --heads --remotes --refs --verbose --verify --symbolic* --untracked* --others \
    --modified --deleted --stage --exclude* --error-unmatch --always --dirty --long --exact-match \
    --match --contains --sort --line-number --files-with-matches --relative --recursive \
    --merge-base --push --unreachable --dangling",
    "",
);

fn git(call: &mut Call, args: &Args, words: &[Word]) {
    if !args.has_only("-C|-P|--no-pager|--git-dir|--work-tree|--no-optional-locks")
        || args.may_hide_option()
    {
        call.mark_change();
    }
    for setting in args.values("-c") {
        judge_setting(call, setting);
    }
    call.in_subprocess(|call| {
        for directory in args.values("-C") {
            call.changes_directory(directory);
        }
        apply_table(call, &SUBCOMMANDS, words);
    });
}

/// Judges the command in a setting such as `-c core.pager=less`.
fn judge_setting(call: &mut Call, setting: &Word) {
    let Some((key, value)) = setting.text.split_once('=') else { return };
    if !matches(COMMAND_SETTINGS, &key.to_lowercase()) {
        return;
    }
    // An alias names a subcommand of git, unless it starts with `!`.
    let code = if key.starts_with("alias.") && !value.starts_with('!') {
        format!("git {value}")
    } else {
        value.trim_start_matches('!').into()
    };
    call.runs_shell(&setting.with_text(code), &Stream::Closed);
}

/// With paths, `checkout` restores files instead of switching branches.
fn checkout(call: &mut Call, args: &Args, operands: &[Word]) {
    let has_paths = operands.len() > 1
        || operands.iter().any(|word| word.glob || matches(LIKELY_PATHS, &word.text))
        || call.words.iter().any(|word| word.text == "--");
    if has_paths && !args.has("-b") && args.operand(0) == "checkout" {
        call.mark(Class::Destructive, DISCARDS);
    }
}

fn update_working_tree(call: &mut Call, _: &Args, _: &[Word]) {
    call.may_rebuild_files();
    call.may_create_under(&Word::literal("."));
}

/// Judges the words after `keyword` as a shell command.
fn run_after(call: &mut Call, keyword: &str) {
    let words = match call.words.iter().position(|word| word.text == keyword) {
        Some(index) => &call.words[index + 1..],
        None => call.words,
    };
    let command = Args::parse(words, Syntax::leading(""));
    call.runs_shell(&Word::joined(&command.operands), &Stream::Closed);
}

#[test]
fn examples() {
    super::check(
        "risky git rebase main
        risky git apply fix.patch
        change git push origin main
        read git --no-pager diff HEAD~1 -- src
        read git branch -avv
        read git clean -nd
        change git -c color.ui=never log
        change git log --output=log.txt
        change git checkout -b fix origin/main
        change git commit -m 'reset --hard and delete'
        change git restore --staged app.js
        destructive git checkout -- .
        destructive git push origin :old
        destructive git stash drop
        destructive git submodule foreach git reset --hard
        read git branch --merged main
        read git symbolic-ref --short HEAD
        change git symbolic-ref HEAD refs/heads/main
        read git apply --check fix.patch
        change git hash-object -w a.txt",
    );
}
