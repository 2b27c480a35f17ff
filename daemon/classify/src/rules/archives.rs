//! Archivers, compressors and backup tools.

use super::{
    readers::read_operands,
    table::{
        BY_VERB, Program, destructive, dry_run, grave, judged_by, mild, program, read, risky,
        unlisted,
    },
};
use crate::{
    Class,
    args::{Args, Syntax},
    paths,
    stream::Stream,
    walk::{Call, WriteMode},
    word::Word,
};

const TAR_VALUE_OPTIONS: &str =
    "-f -C -T -X -I -F -b -g --file --directory --exclude --files-from --exclude-from";
const TAR_LIST_OPTIONS: &str = "\
    -t -v -f -z -j -J -a --list --verbose --file --gzip --bzip2 --xz --zstd --wildcards --exclude \
    --full-time --numeric-owner";
pub const TAR: Syntax = Syntax { value_options: TAR_VALUE_OPTIONS, ..Syntax::GETOPT };

pub const PROGRAMS: &[Program] = &[
    program("tar bsdtar", &[judged_by("", tar)]),
    program(
        "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd pigz unpigz lzma unlzma brotli lzip pbzip2",
        &[
            read(
                "-c|-l|-t|--stdout|--list|--test ?-d|-v|-q|-k|-1|-6|-9|--decompress|--verbose|\
                 --quiet|--keep|--best|--fast|-f|-r|-2|-3|-4|-5|-7|-8",
            ),
            mild("", "packs or unpacks {}").and_judge(compress),
        ],
    ),
    program(
        "zip",
        &[
            destructive("-m|--move", "deletes the files that it archives"),
            destructive("-d|--delete", "deletes from an archive"),
            mild("*", "archives {}").and_judge(read_operands),
        ],
    )
    .value_options("-x"),
    program("unzip", &[read("-l|-t|-p|-v|-Z ?-q"), mild("", "unpacks {}").and_judge(unzip)])
        .value_options("-d -x -P"),
    program(
        "7z 7za 7zz rar unrar",
        &[
            destructive("-sdel", "deletes the files that it archives"),
            destructive("d", "deletes from an archive"),
            read("l|t ?-p*|-slt"),
            read("i ?- $"),
            mild("a|x|e|u", "packs or unpacks {}"),
            unlisted(""),
        ],
    )
    .single_dash(),
    program(
        "restic borg kopia duplicity",
        &[
            read("--help"),
            dry_run("-n|--dry-run"),
            destructive(".. forget|prune|delete|compact|remove*|cleanup", "deletes backups"),
            destructive("restore|extract -t|--target=/", "restores a backup over the live files"),
            read("key|policy|config list|show"),
            read(
                "help|snapshots|ls|list|info|stats|find|diff|cat|version|collection-status|\
                 list-current-files",
            ),
            risky("restore|extract", "restores a backup"),
            read("snapshot|repository list|status"),
            mild(
                "backup|create|init|check|verify|full|incremental|dump|mount !--repair",
                "makes or checks a backup",
            ),
            mild("snapshot create", "makes a backup"),
            unlisted(""),
        ],
    )
    .value_options("-t --target")
    .reads_with(
        "-lq --json --long --compact --no-lock --short",
        "-pr --repo --password-file --host --tag --path --latest --last --mode",
    ),
    program(
        "timeshift snapper",
        &[
            grave("--restore", "rolls the system back"),
            destructive("undochange", "reverts files to a snapshot"),
            read("list|list-configs|status|diff"),
            read("--list ?-"),
            read("get-config"),
            read("--list-* ?-"),
            mild("create", "makes a snapshot"),
            mild("--create", "makes a snapshot"),
        ],
    )
    .reads_with("", "-c --config"),
    program(
        "borgmatic rsnapshot rdiff-backup proxmox-backup-client",
        &[mild("configtest", "checks its settings"), BY_VERB],
    ),
    program(
        "cpio ar jar",
        &[read("t|tf|tv|tvf"), read("-t ?-i|-v"), mild("!-u", "packs or unpacks an archive")],
    ),
    program("lz4 unlz4", &[mild("", "packs or unpacks {}").and_judge(compress)]),
];

/// A compressor removes each file that it compresses, unless it is told to keep it.
fn compress(call: &mut Call, args: &Args, files: &[Word]) {
    let keeps_files = args.has_exactly("-k|-c|--keep|--stdout");
    let is_needed =
        |path: &String| paths::why_sensitive(path).is_some() || paths::is_protected(path, None);
    for file in files {
        call.reads(file);
        if !keeps_files && call.paths(file).iter().any(is_needed) {
            call.mark(Class::Destructive, format!("replaces {} with a compressed copy", file.text));
        }
    }
    call.may_rebuild_files();
}

fn tar(call: &mut Call, _: &Args, _: &[Word]) {
    let args = Args::parse(&with_dashes(call.words), TAR);
    let archive = args.value("-f|--file").filter(|archive| archive.text != "-");
    let directory = args.value("-C|--directory");
    if args.has("--to-command|-F|--info-script|--new-volume-script|--rsh-command")
        || args.has_exactly("--checkpoint-*")
    {
        call.mark(Class::Opaque, "has tar run a command");
    }
    for compressor in args.values("-I|--use-compress-program") {
        call.runs_shell(compressor, &Stream::Pipe(None));
    }
    if args.has("--remove-files|--delete|--recursive-unlink") {
        call.mark(Class::Destructive, "has tar delete files");
    }
    let only_prints =
        args.has_exactly("-O|--to-stdout") && args.has_only("-x|-O|-f|-z|-j|-J|--to-stdout");
    let only_lists =
        only_prints || (args.has_exactly("-t|--list") && args.has_only(TAR_LIST_OPTIONS));
    // tar reads an archive named `host:file` through a remote shell.
    let is_remote = archive.is_some_and(|archive| archive.text.contains(':'));
    if !only_lists || args.may_hide_option() || is_remote {
        call.mark_change();
    }
    if args.has("-x|--extract|--get") && !only_prints {
        call.mark_mild("unpacks an archive");
    }
    if args.has("-c|--create") {
        call.in_subprocess(|call| {
            if let Some(directory) = directory {
                call.changes_directory(directory);
            }
            read_operands(call, &args, &args.operands);
        });
        if let Some(archive) = archive {
            call.writes(archive, WriteMode::Replace);
        }
    } else if let Some(archive) = archive {
        call.reads(archive);
    }
    let keeps_files = args.has_exactly("-O|-k|--to-stdout|--keep-old-files|--skip-old-files");
    if args.has("-x|--extract|--get") && !keeps_files {
        let here = Word::literal(".");
        let directory = directory.unwrap_or(&here);
        unpack(call, &args, directory);
    }
}

/// `tar czf a b` means `tar -c -z -f a b`.
pub fn with_dashes(words: &[Word]) -> Vec<Word> {
    let Some((letters, rest)) = words.split_first() else { return Vec::new() };
    if letters.text.starts_with('-') || !letters.is_exact() {
        return words.to_vec();
    }
    let mut rest = rest.iter().cloned();
    let mut dashed = Vec::new();
    for letter in letters.text.chars() {
        dashed.push(Word::literal(format!("-{letter}")));
        let takes_value = "fCTXIFbg".contains(letter);
        if takes_value {
            dashed.extend(rest.next());
        }
    }
    dashed.extend(rest);
    dashed
}

fn unzip(call: &mut Call, args: &Args, _: &[Word]) {
    let here = Word::literal(".");
    unpack(call, args, args.value("-d").unwrap_or(&here));
}

/// What an archive holds is not known, so unpacking counts as a loss only where the system lives,
/// or when it is told to overwrite.
fn unpack(call: &mut Call, args: &Args, directory: &Word) {
    let is_in_use = |path: &String| {
        matches!(path.as_str(), "/" | "/etc" | "/usr" | "/var" | "/var/lib")
            || paths::why_sensitive(path).is_some()
            || paths::is_data_store(path)
    };
    if args.has_exactly("--overwrite") || call.paths(directory).iter().any(is_in_use) {
        call.mark(Class::Destructive, format!("unpacks an archive over {}", directory.text));
    }
    call.may_create_under(directory);
}

#[test]
fn examples() {
    super::check(
        "risky restic restore latest --target /srv/app
        read restic snapshots
        read tar tzf site.tgz
        read gzip -dc app.log.gz
        change tar czf /tmp/site.tgz /srv/site
        change tar -xf go.tgz -C /usr/local
        change rm -rf /tmp/x && tar xf x.tar -C /tmp && cat /tmp/x/README
        opaque tar xf a.tar --to-command=sh
        destructive tar xzf backup.tgz -C /
        destructive tar czf logs.tgz --remove-files logs
        destructive restic forget --keep-last 1
        final rm -rf /srv/db; tar czf db.tgz /srv/db
        read tar -xOf site.tgz index.html
        change tar -xf site.tgz index.html",
    );
}
