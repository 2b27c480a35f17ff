//! `cp`, `mv`, `install` and `ln`: where each source ends up, and what it replaces there.

use crate::{
    Class, Touch,
    args::Args,
    paths::basename,
    pattern::matches,
    walk::{Call, WriteMode},
    word::Word,
};

/// Where files are copied to.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub path: &'a Word,
    /// The command works only if the path is a directory, for example because of several sources.
    pub must_be_directory: bool,
}

pub fn sources_and_destination<'a>(
    args: &'a Args,
    operands: &'a [Word],
) -> Option<(&'a [Word], Destination<'a>)> {
    if let Some(path) = args.value("-t|--target-directory") {
        return Some((operands, Destination { path, must_be_directory: true }));
    }
    let (path, sources) = operands.split_last()?;
    if sources.is_empty() {
        return None;
    }
    Some((sources, Destination { path, must_be_directory: sources.len() > 1 }))
}

pub fn copy(call: &mut Call, args: &Args, operands: &[Word]) {
    let Some((sources, destination)) = sources_and_destination(args, operands) else { return };
    let is_move = call.name() == "mv";
    if is_move && destination.path.text == "/dev/null" {
        let reason = format!("moves {} into /dev/null", Word::joined(sources).text);
        call.mark(Class::Destructive, reason);
    }
    let mode = if args.has_exactly("-n|-b|-i|--no-clobber|--backup|--interactive") {
        WriteMode::Append
    } else if matches!(sources, [only] if matches("/dev/null|/dev/zero", &only.text)) {
        WriteMode::Truncate
    } else if args.has("-r|-R|-a|--recursive|--archive") {
        WriteMode::ReplaceTree
    } else {
        WriteMode::Replace
    };
    // With one of these, it can succeed and leave no second copy of the content.
    let may_not_copy = args.has(
        "-n|-i|-u|-l|--no-clobber|--interactive|--update|--link|--symbolic-link|\
            --attributes-only",
    ) || (call.name() == "cp" && args.has("-s"));
    for source in sources {
        call.reads(source);
        put(call, args, source, destination, mode);
    }
    let mut foreign = Vec::new();
    for source in sources {
        if is_move && !call.moves_away(source, destination.path) {
            foreign.push(source);
        }
        if !may_not_copy {
            call.backs_up(source, destination.path);
        }
    }
    // This comes last, because after it nothing in the call counts as the caller's own.
    for source in foreign {
        for new_path in new_paths(call, source, destination) {
            call.moves_to(source, &new_path);
        }
    }
}

pub fn link(call: &mut Call, args: &Args, operands: &[Word]) {
    let Some((sources, destination)) = sources_and_destination(args, operands) else {
        // With one operand, the link is made in the current directory.
        return call.touches(&Word::literal("."), Touch::Replaced, operands.first());
    };
    // Repointing a symbolic link loses nothing. `-n` says that the destination is one, and
    // directories such as `sites-enabled` hold only links.
    let replaces = args.has("-f|--force")
        && !args.has_exactly("-n|-b|--no-dereference")
        && !destination.path.text.contains("-enabled");
    let mode = if replaces { WriteMode::Replace } else { WriteMode::Append };
    for source in sources {
        put(call, args, source, destination, mode);
        for new_path in new_paths(call, source, destination) {
            call.makes_link(source, &new_path);
        }
    }
}

/// Judges one source, and says which path it changes.
fn put(call: &mut Call, args: &Args, source: &Word, destination: Destination, mode: WriteMode) {
    call.without_touching(|call| write_destination(call, source, destination, mode));
    let is_copy = call.name() == "cp";
    let never_goes_inside = args.has("-T|--no-target-directory")
        || (call.name() == "ln" && args.has("-n|--no-dereference"));
    let writes_through = is_copy && !args.has("-l|-s|--link|--symbolic-link|--remove-destination");
    let how = if writes_through { Touch::Written } else { Touch::Replaced };
    call.touches(destination.path, how, if never_goes_inside { None } else { Some(source) });
    if args.has("-b|-S|--backup|--suffix|--parents") {
        call.may_change_other_files();
    }
    let copies_links = is_copy
        && args.has(
            "-a|-d|-P|-r|-R|-s|-l|--archive|--recursive|--no-dereference|--link|--symbolic-link",
        );
    if copies_links || matches!(call.name(), "mv" | "ln") {
        call.may_put_links_at(destination.path);
    }
}

/// Judges putting `source` at the destination, or inside it if that is a directory.
pub fn write_destination(
    call: &mut Call,
    source: &Word,
    destination: Destination,
    mode: WriteMode,
) {
    if matches!(call.name(), "mv" | "ln") {
        call.replaces_entries(|call| write_at_or_inside(call, source, destination, mode));
    } else {
        write_at_or_inside(call, source, destination, mode);
    }
}

fn write_at_or_inside(call: &mut Call, source: &Word, destination: Destination, mode: WriteMode) {
    let path = destination.path;
    // The sources of these may be on another host.
    let is_local = !matches!(call.name(), "rsync" | "scp");
    // A dated name is taken to be new.
    let is_unnamed = source.glob || source.is_arbitrary() || source.is_find_result;
    if is_local && is_unnamed {
        call.writes_unnamed(source, path, mode);
    }

    // A tree goes inside an existing directory, and merges with it only if named as `tree/.`.
    let goes_inside = mode == WriteMode::ReplaceTree && basename(&source.text) != ".";
    let mode_at_path = if goes_inside { WriteMode::Replace } else { mode };
    let is_directory = is_directory(call, destination);
    if !is_directory && source.may_be_several() && path.is_known() {
        // It may also be just one file.
        call.may_write(path, mode_at_path);
    } else if !is_directory {
        call.writes(path, mode_at_path);
    }

    // Only the host knows whether a plain name is a directory, so both readings are judged.
    let inside = inside(source, path);
    if source.is_exact() && !is_directory {
        call.may_write(&inside, mode);
    } else if source.is_exact() || (is_directory && path.is_arbitrary()) {
        call.writes(&inside, mode);
    } else {
        call.writes(&Word { glob: true, ..inside }, WriteMode::Append);
    }
}

fn inside(source: &Word, directory: &Word) -> Word {
    let name = basename(&source.text);
    directory.with_text(format!("{}/{name}", directory.text.trim_end_matches('/')))
}

/// Each path at which the source may end up.
fn new_paths(call: &mut Call, source: &Word, destination: Destination) -> Vec<Word> {
    let mut paths = vec![inside(source, destination.path)];
    if !is_directory(call, destination) && !source.may_be_several() {
        paths.push(destination.path.clone());
    }
    paths
}

pub fn is_directory(call: &mut Call, destination: Destination) -> bool {
    let word = destination.path;
    destination.must_be_directory
        || word.text.ends_with('/')
        || matches(".|..|~|/tmp|/var/tmp", &word.text)
        || call.paths(word).iter().any(|path| call.is_protected(path))
}
