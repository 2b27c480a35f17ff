//! Where the programs work that copy, edit and make single files, or change who may use them.

use super::{Listed, derives, extended, here, under};
use crate::{
    Class, Landing, Work,
    args::{Args, Syntax},
    paths::{ancestors, basename},
    pattern::matches,
    place::Manner,
    rules::{
        files::{
            copying::{Destination, is_directory, sources_and_destination},
            permissions::is_chmod_option,
        },
        filters::scripts_and_files,
    },
    walk::{Call, Names, Transfer},
    word::Word,
};

pub fn transfer(call: &mut Call, args: &Args) -> Listed {
    let here = here();
    let in_here = (&args.operands[..], Destination { path: &here, must_be_directory: true });
    let given = sources_and_destination(args, &args.operands);
    let Some((sources, destination)) = given.or((call.name() == "ln").then_some(in_here)) else {
        if args.operands.iter().any(Word::may_be_several) {
            call.changes_unknown_files(format!("the files that {} is given", call.name()));
        }
        return Listed::All;
    };
    // With a final slash, a directory may still be given a new name.
    let bare = destination.path.with_text(destination.path.text.trim_end_matches('/'));
    let landing = if args.has("-T|--no-target-directory") {
        Landing::At
    } else if call.name() == "ln" && args.has("-n|--no-dereference") {
        // It replaces a link to a directory, and still goes into a real one.
        Landing::Either
    } else if bare.text.is_empty() || is_directory(call, Destination { path: &bare, ..destination })
    {
        Landing::Inside
    } else {
        Landing::AsFound
    };
    for source in sources {
        let manner = manner(call.name(), args, source);
        let keeps_old = args.has_exactly("-n|-i|-b|--no-clobber|--interactive|--backup");
        // Only a directory can be given a new name that ends in a slash.
        let is_inside = landing == Landing::AsFound
            && destination.path.text.ends_with('/')
            && !matches!(manner, Manner::Move | Manner::CopyTree);
        let landing = if is_inside { Landing::Inside } else { landing };
        let merges = manner == Manner::CopyTree && !keeps_old;
        let names = if merges { Names::Overwritten } else { Names::Made };
        let mut transfer =
            Transfer { source, destination: destination.path, manner, landing, names };
        let with_parents =
            extended(destination.path, &format!("/{}", source.text.trim_start_matches('/')));
        if !args.has("--parents") {
            call.transfers(&transfer);
        } else if source.is_exact() && !source.text.starts_with('~') {
            call.makes_directory(&parent(&with_parents));
            transfer.destination = &with_parents;
            call.transfers(&Transfer { landing: Landing::At, ..transfer });
        } else {
            call.works_at(destination.path, Work::Wide, names);
        }
        if args.has("-b|-S|--backup|--suffix") {
            let inside = under(destination.path, &source.with_text(basename(&source.text)));
            let at = (landing != Landing::Inside).then_some(&bare);
            for path in at.into_iter().chain((landing != Landing::At).then_some(&inside)) {
                derives(call, &extended(path, "*~"));
                if let Some(suffix) = args.value("-S|--suffix") {
                    derives(call, &with_suffix(path, suffix));
                }
            }
        }
    }
    Listed::All
}

fn manner(program: &str, args: &Args, source: &Word) -> Manner {
    let is_symbolic = program != "install" && args.has("-s|--symbolic|--symbolic-link");
    let is_relative =
        is_symbolic && !source.text.starts_with(['/', '~']) && !args.has("-r|--relative");
    match program {
        "mv" => Manner::Move,
        "cp" if args.has("-r|-R|-a|--recursive|--archive") => Manner::CopyTree,
        _ if program == "ln" || is_symbolic || args.has("-l|--link") => {
            Manner::Link { relative: is_relative.then(|| source.text.clone()) }
        }
        _ => Manner::CopyFile,
    }
}

fn parent(path: &Word) -> Word {
    let text = path.text.trim_end_matches('/');
    path.with_text(text.rfind('/').map_or(".", |slash| &text[..slash.max(1)]))
}

fn with_suffix(path: &Word, suffix: &Word) -> Word {
    Word { certainty: path.certainty.max(suffix.certainty), ..extended(path, &suffix.text) }
}

pub fn install(call: &mut Call, args: &Args) -> Listed {
    if args.has("-d|--directory") {
        for directory in &args.operands {
            call.makes_directory(directory);
            call.works_at(directory, Work::Attributes { recursive: false }, Names::Existing);
        }
        return Listed::All;
    }
    if args.has("-D") {
        let directory = args.value("-t|--target-directory").cloned();
        if let Some(directory) = directory.or(args.operands.last().map(parent)) {
            call.makes_directory(&directory);
        }
    }
    transfer(call, args)
}

pub fn create(call: &mut Call, args: &Args) -> Listed {
    for path in &args.operands {
        match call.name() {
            "mkdir" => call.makes_directory(path),
            _ => call.works_at(path, Work::Created, Names::Made),
        }
    }
    Listed::All
}

pub fn remove_empty(call: &mut Call, args: &Args) -> Listed {
    let levels = if args.has("-p|--parents") { usize::MAX } else { 1 };
    for directory in &args.operands {
        let paths = ancestors(directory.text.trim_end_matches('/')).take(levels);
        for path in paths.filter(|path| !matches!(*path, "" | "." | "~")) {
            call.works_at(&directory.with_text(path), Work::Replaced, Names::Deleted);
        }
    }
    Listed::All
}

pub fn shred(call: &mut Call, args: &Args) -> Listed {
    call.forget_places();
    for file in &args.operands {
        call.works_at(file, Work::Written, Names::Existing);
        if args.has("-u|--remove") {
            call.works_at(file, Work::Replaced, Names::Existing);
        }
    }
    Listed::All
}

pub fn sed(call: &mut Call, args: &Args) -> Listed {
    if args.has("-i|--in-place") {
        let (_, files) = scripts_and_files(args, "-e|--expression");
        let work = if args.has("--follow-symlinks") { Work::Written } else { Work::Replaced };
        edit_in_place(call, files, &work, args.value("-i|--in-place"));
    }
    if args.has("-f|--file") {
        call.changes_elsewhere("any other files that the script of sed writes");
    }
    unless_opaque(call)
}

pub fn perl(call: &mut Call, args: &Args) -> Listed {
    if !args.has("-i") {
        return Listed::Some;
    }
    call.forget_places();
    let has_code = args.has("-e|-E");
    let files = args.operands_from(usize::from(!has_code));
    edit_in_place(call, files, &Work::Replaced, args.value("-i"));
    if has_code { unless_opaque(call) } else { Listed::Some }
}

pub fn awk(call: &mut Call, args: &Args) -> Listed {
    if !args.values("-i|--include").any(|library| library.text == "inplace") {
        return Listed::Some;
    }
    edit_in_place(call, scripts_and_files(args, "-e|--source").1, &Work::Replaced, None);
    unless_opaque(call)
}

/// A program that is opaque may run other commands.
pub fn unless_opaque(call: &mut Call) -> Listed {
    if call.part().class == Class::Opaque { Listed::Some } else { Listed::All }
}

/// In the suffix of the backup, a `*` stands for the file's name.
fn edit_in_place(call: &mut Call, files: &[Word], work: &Work, suffix: Option<&Word>) {
    for file in files {
        call.works_at(file, work.clone(), Names::Existing);
        match suffix {
            Some(suffix) if suffix.text.contains('*') => {
                let name = file.with_text(suffix.text.replace('*', basename(&file.text)));
                derives(call, &under(&parent(file), &name));
                derives(call, &file.with_text(suffix.text.replace('*', &file.text)));
            }
            Some(suffix) => derives(call, &with_suffix(file, suffix)),
            None => {}
        }
    }
}

pub fn convert_line_ends(call: &mut Call, args: &Args) -> Listed {
    call.forget_places();
    let work = if args.has("-F|--follow-symlink") { Work::Written } else { Work::Replaced };
    edit_in_place(call, &args.operands, &work, None);
    Listed::All
}

pub fn chmod(call: &mut Call, args: &Args) -> Listed {
    let operands = call.words.iter().filter(|word| !is_chmod_option(&word.text));
    let files: Vec<Word> = operands.skip(usize::from(!args.has("--reference"))).cloned().collect();
    change_attributes(call, args, &files)
}

pub fn chown(call: &mut Call, args: &Args) -> Listed {
    let files = args.operands_from(usize::from(!args.has("--reference")));
    // These change a link itself, which only a place that does not follow it shows.
    if args.has("-h|--no-dereference") {
        edit_in_place(call, files, &Work::Replaced, None);
    }
    change_attributes(call, args, files)
}

pub fn setfacl(call: &mut Call, args: &Args) -> Listed {
    if args.has("--restore") {
        return Listed::Some;
    }
    change_attributes(call, args, &args.operands)
}

fn change_attributes(call: &mut Call, args: &Args, files: &[Word]) -> Listed {
    let recursive = args.has("-R|--recursive");
    for file in files {
        call.works_at(file, Work::Attributes { recursive }, Names::Existing);
    }
    if recursive && args.has("-L|--logical") {
        call.changes_elsewhere("the modes and owners behind the links that it follows");
    }
    Listed::All
}

pub fn patch(call: &mut Call, args: &Args) -> Listed {
    call.forget_places();
    let directory = args.value("-d|--directory").cloned().unwrap_or_else(here);
    let Some(file) = args.value("-o|--output").or(args.operands.first()) else {
        call.works_at(&directory, Work::Wide, Names::Overwritten);

        return Listed::All;
    };
    let file = under(&directory, file);
    call.works_at(&file, Work::Written, Names::Made);
    for suffix in [".orig", ".rej"].into_iter().chain(args.values("-z").map(|z| z.text.as_str())) {
        derives(call, &extended(&file, suffix));
    }
    if let Some(rejects) = args.value("-r") {
        call.works_at(&under(&directory, rejects), Work::Written, Names::Made);
    }
    Listed::All
}

/// Perl's `rename` takes an expression, and that of util-linux two texts.
pub fn rename(call: &mut Call, args: &Args) -> Listed {
    let is_expression =
        matches("s/*|y/*|tr/*|s#*|s,*|*$_*", args.operand(0)) || args.operand(0).starts_with("s|");
    let skipped = if args.has("-e|-E") {
        0
    } else if is_expression {
        1
    } else {
        2
    };
    let files = args.operands_from(skipped);
    for file in files {
        call.works_beside(file);
    }
    let rules = args.operands.iter().take(skipped).chain(args.values("-e|-E"));
    let most_slashes = if skipped == 2 { 0 } else { 3 };
    let may_leave = rules.into_iter().any(|rule| {
        let own_slashes = if matches("s/*|y/*|tr/*", &rule.text) { most_slashes } else { 0 };
        rule.text.matches('/').count() > own_slashes
    });
    if files.is_empty() || may_leave { Listed::Some } else { Listed::All }
}

pub fn split(call: &mut Call, args: &Args) -> Listed {
    let (prefix, usual) = match call.name() {
        "csplit" => (args.value("-f|--prefix"), "xx"),
        _ => (args.operands.get(1), "x"),
    };
    let pieces = extended(prefix.unwrap_or(&Word::literal(usual)), "*");
    call.works_at(&pieces, Work::Written, Names::Existing);
    call.works_at(&pieces, Work::Created, Names::Made);
    unless_opaque(call)
}

pub fn ssh_keygen(call: &mut Call, args: &Args) -> Listed {
    if args.has("-A|-s|-k|-K|-M|-Y") {
        return Listed::Some;
    }
    call.forget_places();
    let edits_hosts = args.has("-R|-H");
    let usual = match args.value("-t") {
        _ if edits_hosts => "~/.ssh/known_hosts".into(),
        Some(kind) => format!("~/.ssh/id_{}", kind.text.replace('-', "_")),
        None if args.has("-f") => String::new(),
        None => return Listed::Some,
    };
    let file = args.value("-f").cloned().unwrap_or(Word::literal(usual));
    // Under sudo, the usual files are another account's.
    if !args.has("-f") && call.part().privileged {
        return Listed::Some;
    }
    call.works_at(&file, Work::Written, Names::Made);
    call.works_at(
        &extended(&file, if edits_hosts { ".old" } else { ".pub" }),
        Work::Written,
        Names::Made,
    );
    Listed::All
}

pub fn htpasswd(call: &mut Call, args: &Args) -> Listed {
    if let Some(file) = args.operands.first().filter(|_| !args.has("-n")) {
        call.works_at(file, Work::Written, Names::Made);
    }
    Listed::All
}

pub fn openssl(call: &mut Call, _: &Args) -> Listed {
    let has = |options| call.words.iter().any(|word| matches(options, &word.text));
    if has("ca|rehash|-CAcreateserial|-CAserial|-writerand") { Listed::Some } else { Listed::All }
}

pub fn sqlite(call: &mut Call, _: &Args) -> Listed {
    let value_options = "-cmd -init -separator -newline -nullvalue -vfs";
    let args =
        Args::parse(call.words, Syntax { value_options, single_dash: true, ..Syntax::GETOPT });
    let Some((file, queries)) = args.operands.split_first() else { return Listed::Some };
    let input = call.input_text();
    let mut changes_rows = queries.is_empty();
    for query in queries.iter().chain(args.values("-cmd")).chain(&input) {
        for line in query.text.lines().map(str::trim) {
            let lower = line.to_lowercase();
            let saves = matches(".backup* .save* .output* .once* .clone* vacuum*into*", &lower);
            let output = line.rsplit(' ').next().filter(|_| saves && line.contains(' '));
            if let Some(output) = output {
                let output = query.with_text(output.trim_matches(['\'', '"', ';']));
                call.works_at(&output, Work::Written, Names::Made);
            } else if lower.contains("attach ") || lower.starts_with(".open") {
                call.changes_unknown_files("the other databases that it opens");
            }
            changes_rows |= !saves && !lower.starts_with(".dump");
        }
    }
    if changes_rows && file.text != ":memory:" && !args.has_exactly("-readonly") {
        let path = match file.text.strip_prefix("file:") {
            Some(address) => file.with_text(address.split('?').next().unwrap_or_default()),
            None => file.clone(),
        };
        call.works_at(&path, Work::Database, Names::Made);
    }
    Listed::All
}
