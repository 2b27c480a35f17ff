//! Where the programs work that pack, unpack, download and synchronise.

use super::{Listed, derives, extended, files::unless_opaque, here, under};
use crate::{
    Landing, Work,
    args::{Args, Syntax},
    paths::basename,
    pattern::matches,
    place::Manner,
    rules::{
        archives::{TAR, with_dashes},
        files::copying::{Destination, is_directory},
        transfers::remote_path,
    },
    walk::{Call, Names, Transfer},
    word::Word,
};

pub const COMPRESSORS: &str = "\
    gzip gunzip pigz unpigz bzip2 bunzip2 lbzip2 pbzip2 xz unxz lzma unlzma zstd unzstd zstdmt \
    brotli lzip plzip compress uncompress";

/// The suffix of each compressor, by a pattern for its names.
const SUFFIXES: &[(&str, &str)] = &[
    ("*bzip2|bunzip2", ".bz2"),
    ("*lzip", ".lz"),
    ("*zip|*pigz", ".gz"),
    ("*xz", ".xz"),
    ("*lzma", ".lzma"),
    ("*zstd*", ".zst"),
    ("brotli", ".br"),
    ("*compress", ".Z"),
];

pub const RSYNC_VALUE_OPTIONS: &str = "\
    -e -f -B -T -M --rsh --rsync-path --exclude --include --filter --*-from --port --chown --chmod \
    --*-dest --*-dir --suffix --log-file --*-size --bwlimit --timeout --max-delete --password-file \
    --out-format --info --usermap --groupmap";

pub const WGET_VALUE_OPTIONS: &str = "\
    -O -o -a -P -T -t -U -i -e -w -l -A -R --output-document --output-file --append-output \
    --directory-prefix --method --header --user --password --timeout --tries --post-* --user-agent";

fn unpacks_into(call: &mut Call, directory: &Word, keeps_old_files: bool) {
    let names = if keeps_old_files { Names::Made } else { Names::Overwritten };
    call.works_at(directory, Work::Wide, names);
}

pub fn compress(call: &mut Call, args: &Args) -> Listed {
    let name = call.name();
    if args.has_exactly("-c|-t|-l|--stdout|--to-stdout|--test|--list") {
        return Listed::All;
    }
    let usual = SUFFIXES.iter().find(|(names, _)| matches(names, name)).map_or("", |one| one.1);
    let suffix = args.value("-S|--suffix").map_or(usual, |suffix| &suffix.text);
    let unpacks = name.contains("un") || args.has("-d|--decompress|--uncompress");
    let keeps = match matches("*zstd* brotli", name) {
        true => !args.has("--rm|-j"),
        false => args.has_exactly("-k|--keep"),
    };
    let output = args.value("-o");
    if let Some(output) = output {
        call.works_at(output, Work::Written, Names::Made);
    }
    for file in args.operands.iter().filter(|file| file.text != "-") {
        if args.has("-r|--recursive") {
            call.works_at(file, Work::Whole, Names::Existing);
        } else if !keeps {
            call.works_at(file, Work::Replaced, Names::Existing);
        }
        let short = [".tgz", ".tbz2", ".tbz", ".txz", ".tzst"];
        if output.is_some() {
            continue;
        } else if !unpacks {
            derives(call, &extended(file, suffix));
        } else if let Some(stem) = file.text.strip_suffix(suffix) {
            derives(call, &file.with_text(stem));
        } else if let Some(stem) = short.iter().find_map(|end| file.text.strip_suffix(end)) {
            derives(call, &file.with_text(format!("{stem}.tar")));
        } else {
            call.works_beside(file);
        }
    }
    Listed::All
}

pub fn tar(call: &mut Call, _: &Args) -> Listed {
    let args = Args::parse(&with_dashes(call.words), TAR);

    // Each `-C` starts from the one before it.
    let mut directories = Vec::new();
    for directory in args.values("-C|--directory") {
        directories.push(under(directories.last().unwrap_or(&here()), directory));
    }
    let has_early_operand = args.flags.iter().any(|flag| flag.name == "-C" && flag.position > 0);
    if directories.is_empty() || has_early_operand {
        directories.push(here());
    }
    if args.has("-x|--extract|--get") && !args.has_exactly("-O|--to-stdout") {
        for directory in &directories {
            unpacks_into(call, directory, args.has_exactly("-k|--keep-old-files|--skip-old-files"));
        }
        if args.has("-P|--absolute-names") {
            call.changes_unknown_files("the files that the archive names by absolute paths");
        }
    }
    let edited =
        args.values("-f|--file").filter(|_| args.has("-r|-u|-A|--append|--update|--delete"));
    for file in edited.chain(args.values("-g|--listed-incremental")) {
        call.works_at(file, Work::Written, Names::Made);
    }
    if args.has("--remove-files") {
        for directory in &directories {
            for file in &args.operands {
                call.works_at(&under(directory, file), Work::Removed, Names::Deleted);
            }
        }
        if args.has("-T|--files-from") {
            call.changes_unknown_files("the files that tar removes");
        }
    }
    unless_opaque(call)
}

pub fn zip(call: &mut Call, args: &Args) -> Listed {
    let Some((archive, files)) = args.operands.split_first() else { return Listed::All };
    if archive.text != "-" {
        let suffix = if basename(&archive.text).contains('.') { "" } else { ".zip" };
        call.works_at(&extended(archive, suffix), Work::Written, Names::Made);
    }
    if args.has("-m|--move") {
        removes_all(call, files);
    }
    if args.has("-O|--out|-s") || (args.has("-m|--move") && args.has("-@")) {
        return Listed::Some;
    }
    Listed::All
}

fn removes_all(call: &mut Call, files: &[Word]) {
    for file in files {
        call.works_at(file, Work::Removed, Names::Deleted);
    }
}

pub fn unzip(call: &mut Call, args: &Args) -> Listed {
    if !args.has("-l|-t|-p|-c|-Z") {
        unpacks_into(call, args.value("-d").unwrap_or(&here()), args.has("-n"));
    }
    Listed::All
}

pub fn seven_zip(call: &mut Call, _: &Args) -> Listed {
    let args = Args::parse(call.words, Syntax { single_dash: true, ..Syntax::GETOPT });
    match (args.operand(0), args.operands.get(1)) {
        ("x" | "e", _) => {
            let option = call.words.iter().rfind(|word| word.text.starts_with("-o"));
            let directory = option.map_or_else(here, |word| word.with_text(&word.text[2..]));
            unpacks_into(call, &directory, args.has_exactly("-aos"));
        }
        ("a" | "u" | "d" | "rn", Some(archive)) => {
            let suffix = if basename(&archive.text).contains('.') { "" } else { ".7z" };
            call.works_at(&extended(archive, suffix), Work::Written, Names::Made);
            if args.has_exactly("-sdel") {
                removes_all(call, args.operands_from(2));
            }
        }
        _ => return Listed::Some,
    }
    Listed::All
}

pub fn cpio(call: &mut Call, args: &Args) -> Listed {
    if args.has("-i|--extract") {
        unpacks_into(call, args.value("-D|--directory").unwrap_or(&here()), false);
        if !args.has("--no-absolute-filenames") {
            call.changes_unknown_files("any files that the archive names by absolute paths");
        }
    } else if let Some(directory) = args.operands.first().filter(|_| args.has("-p|--pass-through"))
    {
        unpacks_into(call, directory, false);
    } else if let Some(archive) = args.value("-O|-F|--file") {
        call.works_at(archive, Work::Written, Names::Made);
    }
    Listed::All
}

/// Also for `scp`, which places its sources as `cp` does.
pub fn rsync(call: &mut Call, args: &Args) -> Listed {
    call.forget_places();
    let Some((destination, sources)) = args.operands.split_last() else { return Listed::All };
    let host = |operand: &Word| operand.text.split(':').next().unwrap_or_default().to_owned();
    for source in sources.iter().filter(|_| args.has_exactly("--remove-s*")) {
        match remote_path(source) {
            Some(_) => call.changes_elsewhere(format!("files on {}", host(source))),
            None => call.works_at(source, Work::Removed, Names::Deleted),
        }
    }
    for log in args.values("--log-file") {
        call.works_at(log, Work::Written, Names::Made);
    }
    if remote_path(destination).is_some() {
        call.changes_elsewhere(format!("files on {}", host(destination)));
        return Listed::All;
    }
    let keeps_old = args.has_exactly("--ignore-existing");
    let is_recursive = args.has("-a|-r|-d|--archive|--recursive|--dirs");
    // These put other names into the destination than those of the sources.
    let has_other_names =
        args.has("-R|-b|--relative|--backup|--files-from") && call.name() == "rsync";
    for operand in sources {
        let source = remote_path(operand).unwrap_or_else(|| operand.clone());
        let name = source.with_text(basename(&source.text));
        let is_content = (source.text.ends_with('/') && call.name() == "rsync")
            || matches!(name.text.as_str(), "" | "." | ".." | "~");
        if is_content
            || has_other_names
            || !source.is_exact()
            || source.text.contains(['*', '?', '{'])
        {
            unpacks_into(call, destination, keeps_old);
        } else if is_recursive && (call.name() == "rsync" || destination.text.ends_with('/')) {
            unpacks_into(call, &under(destination, &name), keeps_old);
            // The source may be a file, which takes the name of a destination that is no directory.
            if sources.len() == 1 && !destination.text.ends_with('/') {
                call.works_at(destination, Work::Replaced, Names::Made);
            } else {
                call.works_at(destination, Work::Created, Names::Made);
            }
        } else if is_recursive {
            unpacks_into(call, destination, keeps_old);
        } else {
            let must_be_directory = sources.len() > 1;
            let is_directory =
                is_directory(call, Destination { path: destination, must_be_directory });
            let landing = if is_directory { Landing::Inside } else { Landing::AsFound };
            let inside = under(destination, &name);
            let is_local = remote_path(operand).is_none();
            if is_local {
                let (source, manner) = (&source, Manner::CopyFile);
                call.transfers(&Transfer {
                    source,
                    destination,
                    manner,
                    landing,
                    names: Names::Made,
                });
            } else {
                for path in [&inside].into_iter().chain((!is_directory).then_some(destination)) {
                    call.works_at(path, Work::Written, Names::Made);
                }
            }
        }
    }
    if let Some(backups) = args.value("--backup-dir") {
        unpacks_into(call, &under(destination, backups), false);
    }
    if args.has("-K|--keep-dirlinks") {
        call.changes_unknown_files("what lies behind the links that rsync follows");
    }
    Listed::All
}

/// The last name in an address.
fn remote_name(url: &Word) -> Word {
    let path = url.text.split('#').next().unwrap_or_default();
    let path = path.split_once("://").map_or(path, |(_, rest)| rest);
    let name = path.split_once('/').map_or("", |(_, path)| path.rsplit('/').next().unwrap_or(path));
    Word { glob: false, ..url.with_text(name) }
}

fn sends_changes(call: &mut Call) {
    let reason = call.part().reason.clone().unwrap_or_default();
    if matches("sends* calls*", &reason) {
        call.changes_elsewhere("what its request changes on the server");
    }
}

pub fn curl(call: &mut Call, args: &Args) -> Listed {
    call.forget_places();
    let position = call.words.iter().position(|word| word.text == "--output-dir");
    let directory =
        position.and_then(|index| call.words.get(index + 1)).or(args.value("--output-dir"));
    let directory = directory.cloned().unwrap_or_else(here);
    for file in args.values("-o|-D|-c|--dump-header|--cookie-jar").chain(
        args.flags
            .iter()
            .filter(|flag| flag.name == "--output")
            .filter_map(|flag| flag.value.as_ref()),
    ) {
        if file.text != "-" {
            call.works_at(file, Work::Written, Names::Made);
            call.works_at(&under(&directory, file), Work::Written, Names::Made);
        }
    }
    let urls = args.operands.iter().filter(|url| **url != directory).chain(args.values("--url"));
    for url in urls.filter(|_| args.has("-O|--remote-name|--remote-name-all")) {
        let name = remote_name(url);
        if args.has("-J|--remote-header-name") || !url.is_known() || name.text.contains(['{', '['])
        {
            unpacks_into(call, &directory, false);
        } else {
            let name = name.with_text(name.text.split('?').next().unwrap_or_default());
            call.works_at(&under(&directory, &name), Work::Written, Names::Made);
        }
    }
    sends_changes(call);
    if args.has("-K|--config") || call.part().class > crate::Class::Change && args.has("-d|--data")
    {
        call.changes_elsewhere("what its request changes on the server");
    }
    Listed::All
}

pub fn wget(call: &mut Call, args: &Args) -> Listed {
    sends_changes(call);
    for log in args.values("-a|--append-output|--output-file") {
        call.works_at(log, Work::Written, Names::Made);
    }
    if args.has("-O|--output-document|--spider") {
        return Listed::All;
    }
    let directory = args.value("-P|--directory-prefix").cloned().unwrap_or_else(here);
    let overwrites = args.has("-N|-c|-r|-m|-p|-x|--timestamping|--continue|--recursive|--mirror");
    let has_other_names =
        args.has("-r|-m|-p|-x|-i|--recursive|--mirror|--input-file|--content-disposition");
    if has_other_names || args.operands.iter().any(|url| !url.is_known()) {
        unpacks_into(call, &directory, !overwrites);
        return Listed::All;
    }
    for url in &args.operands {
        let name = remote_name(url);
        let name = if name.text.is_empty() { Word::literal("index.html") } else { name };
        let file = under(&directory, &name);
        if overwrites {
            call.works_at(&file, Work::Written, Names::Overwritten);
        } else {
            // If the name is taken, wget adds a number to it.
            call.works_at(&extended(&file, "*"), Work::Created, Names::Made);
        }
    }
    Listed::All
}
