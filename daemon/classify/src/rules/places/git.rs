//! Where git works.

use super::{Listed, here};
use crate::{
    Class, Work,
    args::{Args, Syntax},
    paths::basename,
    pattern::matches,
    walk::{Call, Names},
    word::Word,
};

const CHANGES_WORK_TREE: &str = "\
    reset clean checkout switch restore stash pull merge rebase cherry-pick revert rm mv apply am \
    bisect read-tree checkout-index sparse-checkout";

/// These only add to a repository, or look at it.
const LOSES_NOTHING: &str = "\
    commit add stage fetch tag branch notes gc fsck repack maintenance log diff show grep status \
    describe help remote config lfs hash-object ls-* rev-*";

const VALUE_OPTIONS: &str = "\
    -m -e -b -B -c -o -j -u? --message --exclude --branch --depth --origin --output --reference \
    --filter --template --config --jobs --initial-branch";

pub fn git(call: &mut Call, _: &Args) -> Listed {
    let options =
        Args::parse(call.words, Syntax::leading("-C -c --git-dir --work-tree --namespace"));
    let syntax = Syntax { value_options: VALUE_OPTIONS, ..Syntax::GETOPT };
    let args = Args::parse(options.operands_from(1), syntax);
    let mut listed = Listed::All;
    call.in_subprocess(|call| {
        for directory in options.values("-C") {
            call.changes_directory(directory);
        }
        let is_elsewhere = options.has("--git-dir|--work-tree") || call.has_moved_git();
        if is_elsewhere && matches(CHANGES_WORK_TREE, options.operand(0)) {
            if let Some(tree) = options.value("--work-tree") {
                call.works_at(tree, Work::Wide, Names::Overwritten);
            }
            call.changes_unknown_files("the repository that git is pointed at");
        } else {
            listed = subcommand(call, options.operand(0), &args);
        }
    });
    listed
}

fn subcommand(call: &mut Call, name: &str, args: &Args) -> Listed {
    let is_mild = call.part().class == Class::Change;
    let moves_branch = name == "branch" && args.has("-d|-D|-f|-m|-M|--delete|--force|--move");
    if matches(CHANGES_WORK_TREE, name) || moves_branch {
        let with_ignored = match name {
            "clean" => args.has("-x|-X"),
            _ => name == "stash" && args.has("-a|--all"),
        };
        // git refuses to overwrite uncommitted changes, except in these.
        let may_name_files = name == "checkout" && !args.has("-b") && !args.operands.is_empty();
        let discards = may_name_files || args.has_exactly("--abort|--skip|-f|--force");
        let names = if discards && is_mild { Names::Overwritten } else { Names::Existing };
        call.works_at(&here(), Work::Repository { with_ignored }, names);
        return if call.part().class == Class::Opaque { Listed::Some } else { Listed::All };
    }
    match (name, &args.operands[..]) {
        ("clone", [_, directory, ..]) | ("init", [directory, ..]) => {
            call.works_at(directory, Work::Wide, Names::Made);
        }
        ("clone", [url]) if url.is_known() => {
            let name =
                basename(url.text.trim_end_matches("/.git")).rsplit(':').next().unwrap_or_default();
            let suffix = if args.has("--bare|--mirror") { ".git" } else { "" };
            let directory = Word::literal(format!("{}{suffix}", name.trim_end_matches(".git")));
            call.works_at(&directory, Work::Wide, Names::Made);
        }
        ("init", []) if !args.has("--bare") => {
            call.works_at(&Word::literal(".git"), Work::Wide, Names::Made)
        }
        ("clone" | "init", _) => call.works_at(&here(), Work::Wide, Names::Made),
        ("worktree", [verb, directory, ..]) if matches("add|remove", &verb.text) => {
            call.works_at(directory, Work::Wide, Names::Made);
        }
        ("submodule", _) => call.works_at(&here(), Work::Wide, Names::Existing),
        ("push", _) => call.changes_elsewhere("what it pushes to the remote"),
        ("config", _) if args.has("--global|--system|-f|--file") => return Listed::Some,
        _ if is_mild && (matches(LOSES_NOTHING, name) || args.has("-o|--output")) => {
            for file in args.values("-o|--output").filter(|_| name != "commit") {
                let work = if name == "format-patch" { Work::Wide } else { Work::Written };
                call.works_at(file, work, Names::Made);
            }
        }
        ("archive", _) => {}
        _ if call.part().class == Class::Opaque || is_mild => return Listed::Some,
        _ => call.changes_elsewhere(format!("what git {name} removes from the repository")),
    }
    Listed::All
}
