//! Programs that delete, copy, move and write files, or change who may use them.

pub mod copying;
pub mod permissions;

use copying::{copy, link};
use permissions::{chmod, chown};

use super::table::{
    Program, change, destructive, dry_run, judged_by, mild, opaque, program, read, risky,
};
use crate::{
    Class, Touch,
    args::Args,
    paths::basename,
    pattern::matches,
    walk::{Call, WriteMode},
    word::Word,
};

const COPY_VALUE_OPTIONS: &str = "-t -S --target-directory --suffix";

pub const PROGRAMS: &[Program] = &[
    program("rm unlink srm", &[change("-r|-R|--recursive", remove_trees), change("", remove)])
        .runs_nothing_else(),
    program("rimraf", &[change("", remove_trees)]),
    program("rmdir", &[mild("", "removes {} if it is empty").and_judge(remove_empty)])
        .runs_nothing_else(),
    program("mktemp", &[mild("", "makes a temporary file")]).runs_nothing_else(),
    program("mkdir mkfifo", &[mild("", "creates {}").and_judge(create)])
        .value_options("-m --mode")
        .runs_nothing_else(),
    program("touch", &[mild("", "creates or touches {}").and_judge(touch)])
        .value_options("-d -r -t")
        .runs_nothing_else(),
    program("shred wipe", &[destructive("", "destroys the content of {}").and_judge(truncate_all)])
        .value_options("-n -s"),
    program("truncate", &[change("-s|--size=+*", edit_all), change("", truncate_all)])
        .value_options("-s -r --size")
        .runs_nothing_else(),
    program(
        "fallocate",
        &[
            destructive(
                "-p|-z|-c|--punch-hole|--zero-range|--collapse-range",
                "discards part of {}",
            ),
            change("", edit_all),
        ],
    )
    .value_options("-l -o"),
    program("cp mv", &[change("", copy)]).value_options(COPY_VALUE_OPTIONS).runs_nothing_else(),
    program("install", &[mild("-d|--directory", "creates {}").and_judge(create), change("", copy)])
        .value_options("-t -S -m -o -g --mode --owner --group --target-directory"),
    program("ln", &[change("", link)]).value_options(COPY_VALUE_OPTIONS).runs_nothing_else(),
    program("tee sponge", &[judged_by("", tee)]).runs_nothing_else(),
    program("dd", &[judged_by("", dd)]).runs_nothing_else(),
    program("chmod", &[change("", chmod)]).options_end_after(0).runs_nothing_else(),
    program(
        "setfacl",
        &[
            destructive("-R|--recursive -b|--remove-all", "strips the access lists under {}"),
            risky("", "changes who may use {}").and_judge(chown),
        ],
    )
    .runs_nothing_else(),
    program("chown chgrp chcon", &[change("", chown)]).runs_nothing_else(),
    program(
        "chattr",
        &[
            destructive(".. +*i*", "makes {} immutable"),
            destructive("-i|-a", "lifts the protection of {}"),
            change("", edit_all),
        ],
    ),
    program(
        "vi vim nvim ex",
        &[
            opaque("-c|--cmd|-s|-S", "runs editor commands"),
            opaque(".. +*!*", "runs editor commands"),
            change("", edit_all),
        ],
    ),
    program("nano ed dos2unix unix2dos", &[change("", edit_all)]),
    program("patch", &[dry_run("--dry-run"), risky("", "applies a patch").and_judge(edit_all)])
        .value_options("-p -i -d -o"),
    program(
        "split csplit",
        &[opaque("--filter", "runs a command on each piece"), mild("", "splits {}")],
    ),
    program("rename", &[dry_run("-n|--nono|--no-act"), risky("", "renames files in bulk")]),
    program(
        "logrotate",
        &[
            read("-d|--debug ?-v"),
            destructive("-f|--force", "rotates logs now, dropping the oldest"),
            risky("", "rotates logs"),
        ],
    ),
    program("tmpwatch tmpreaper trash trash-put trash-empty", &[destructive("", "deletes files")]),
    program(
        "fdupes jdupes",
        &[destructive("-d|--delete", "deletes duplicate files"), read("?-r|-S|-m|-n|-1|-q")],
    ),
];

fn remove(call: &mut Call, _: &Args, paths: &[Word]) {
    for path in paths {
        call.deletes(path);
    }
}

fn remove_trees(call: &mut Call, _: &Args, paths: &[Word]) {
    for path in paths {
        call.deletes_tree(path);
    }
}

fn remove_empty(call: &mut Call, args: &Args, directories: &[Word]) {
    for directory in directories {
        call.touches(directory, Touch::Replaced, None);
    }
    if args.has("-p|--parents") {
        call.may_change_other_files();
    }
}

fn create(call: &mut Call, args: &Args, paths: &[Word]) {
    // It also sets these on a directory that is there already.
    if call.name() == "install" && args.has("-m|-o|-g|--mode|--owner|--group") {
        call.may_change_other_files();
    }
    for path in paths {
        call.touches(path, Touch::Created, None);
    }
}

fn touch(call: &mut Call, args: &Args, files: &[Word]) {
    create(call, args, files);
    for file in files {
        call.creates(file);
        let paths = call.paths(file);
        if paths.iter().any(|path| matches("/etc/nologin /run/nologin /var/run/nologin", path)) {
            call.mark(Class::Destructive, "blocks logins");
        }
    }
}

fn edit_all(call: &mut Call, _: &Args, files: &[Word]) {
    call.edits_in_place(files);
}

fn truncate_all(call: &mut Call, _: &Args, files: &[Word]) {
    call.writes_all(files, WriteMode::Truncate);
}

fn tee(call: &mut Call, args: &Args, files: &[Word]) {
    let mode = if args.has_exactly("-a|--append") { WriteMode::Append } else { WriteMode::Replace };
    for file in files {
        call.writes_input_to(file, mode);
    }
    call.prints_input();
}

fn dd(call: &mut Call, _: &Args, operands: &[Word]) {
    if operands.iter().any(|word| word.may_be_option || word.glob) {
        call.mark_change();
    }
    let input = dd_value(operands, "if=");
    if let Some(file) = &input {
        call.reads(file);
    }
    let Some(output) = dd_value(operands, "of=") else { return };
    let starts_with_expansion = !output.is_known() && output.text.starts_with('$');
    if output.is_arbitrary() || output.glob || starts_with_expansion {
        call.mark(Class::Final, format!("has dd write to {}, which could be a disk", output.text));
    }

    // Filling a file with zeros erases it, unless the name suggests a new image or swap file.
    let writes_filler =
        input.is_some_and(|file| matches("/dev/null|/dev/zero|/dev/*random", &file.text));
    let writes_in_place =
        dd_value(operands, "conv=").is_some_and(|conversions| conversions.text.contains("notrunc"));
    let is_new_file = !writes_in_place
        && matches("*test*|*swap*|*.img|*.bin|*tmp*|*bench*", basename(&output.text));
    let mode = if writes_filler && !is_new_file { WriteMode::Truncate } else { WriteMode::Replace };
    call.writes(&output, mode);
}

/// The value of the last operand that starts with `key`, such as `of=`.
fn dd_value(operands: &[Word], key: &str) -> Option<Word> {
    let operand = operands.iter().rfind(|word| word.text.starts_with(key))?;
    Some(operand.with_text(&operand.text[key.len()..]))
}

#[test]
fn examples() {
    super::check(
        "read dd if=/dev/zero of=/dev/null count=1
        change cp app.conf app.conf.bak
        risky cp /etc/hosts /etc/hosts.bak && cp hosts /etc/hosts
        change ln -sfn releases/42 current
        change chmod 600 ~/.ssh/id_ed25519
        risky chmod g+w shared
        risky chmod 644 id.pem
        change chmod +x *.sh
        risky chown -R app:app /srv/app
        change rm -rf dist && npm run build && cp -r dist /tmp/out
        destructive cp /dev/null app.log
        destructive cp key.pub ~/.ssh/authorized_keys
        destructive chown -R app /var
        destructive chmod -R 644 /srv/app
        final mv /etc /tmp/etc
        final shred /dev/sdb
        final dd if=disk.img of=$DISK
        final t=$(mktemp -d); rm -rf $t/usr",
    );
}
