//! Says what programs do. Each family of programs has a file with a table of rules, and [`table`]
//! explains how those are written. This file finds a program's table and applies it.
//!
//! A program with no rule is a risky change, or destructive if it has a verb such as delete, or mild if its
//! words only look, check or build. To add one, put a line in its family's table. The first match decides.
//!
//! ```text
//! program("acmectl", &[
//!     read("status|list"),
//!     mild("node add", "adds the node {}"),
//!     destructive("node evacuate", "empties the node {}"),
//! ]).reads_with("-aq --all --json", "-c --cluster"),
//! ```
//!
//! `reads_with` lists the options that the manual shows to be safe, first those with no value. Name any other
//! option that takes a value in `value_options`, or its value passes for a subcommand. Then add a command that
//! matches, and one that does not, to the file's `examples` test. `places/` says where a program works, with
//! rows in `tests/places.tsv`, and `paths.rs` which paths are protected.

mod accounts;
mod archives;
mod builtins;
mod certificates;
mod cloud;
mod containers;
mod databases;
mod diagnostics;
mod disks;
mod files;
mod filters;
mod find;
mod firewalls;
mod frameworks;
mod git;
mod images;
mod interpreters;
mod kubernetes;
mod language_packages;
mod linters;
mod monitoring;
mod network;
mod packages;
mod places;
mod processes;
mod queries;
mod queues;
mod readers;
mod servers;
mod services;
mod shells;
mod storage;
mod system;
mod table;
mod text;
mod toolchains;
mod transfers;
mod unknown;
mod verbs;
mod virtual_machines;
mod volumes;
mod wrappers;

use std::{collections::HashMap, sync::LazyLock};

pub use databases::DUMPS;
pub use interpreters::code_in_file;
pub use places::name_places;
use table::{Match, Program};

use crate::{
    Class,
    args::{Args, Syntax},
    part::{ConfinementNeed, Grade},
    pattern::matches,
    walk::{Call, Content, WriteMode},
    word::{Word, texts},
};

/// What a family of programs works on, which says what they may change when no rule names it.
#[derive(Clone, Copy, PartialEq)]
pub enum Domain {
    /// The shell itself, or other commands.
    Shell,
    Interpreter,
    /// A project's own files, as with builds and tests.
    Project,
    Services,
    Processes,
    Packages,
    Databases,
    Containers,
    Disks,
    System,
    /// Something that is kept outside this host's files.
    Remote,
    Other,
    /// The program has no table.
    Unknown,
}

const FAMILIES: &[(&[Program], Domain)] = &[
    (accounts::PROGRAMS, Domain::System),
    (archives::PROGRAMS, Domain::Other),
    (builtins::PROGRAMS, Domain::Shell),
    (certificates::PROGRAMS, Domain::Other),
    (cloud::PROGRAMS, Domain::Remote),
    (containers::PROGRAMS, Domain::Containers),
    (databases::PROGRAMS, Domain::Databases),
    (disks::PROGRAMS, Domain::Disks),
    (files::PROGRAMS, Domain::Other),
    (filters::PROGRAMS, Domain::Other),
    (find::PROGRAMS, Domain::Shell),
    (firewalls::PROGRAMS, Domain::System),
    (frameworks::PROGRAMS, Domain::Project),
    (git::PROGRAMS, Domain::Other),
    (images::PROGRAMS, Domain::Remote),
    (interpreters::PROGRAMS, Domain::Interpreter),
    (kubernetes::PROGRAMS, Domain::Remote),
    (language_packages::PROGRAMS, Domain::Project),
    (linters::PROGRAMS, Domain::Project),
    (monitoring::PROGRAMS, Domain::Remote),
    (network::PROGRAMS, Domain::System),
    (packages::PROGRAMS, Domain::Packages),
    (processes::PROGRAMS, Domain::Processes),
    (queues::PROGRAMS, Domain::Remote),
    (readers::PROGRAMS, Domain::Other),
    (servers::PROGRAMS, Domain::Services),
    (services::PROGRAMS, Domain::Services),
    (shells::PROGRAMS, Domain::Shell),
    (storage::PROGRAMS, Domain::Remote),
    (system::PROGRAMS, Domain::System),
    (text::PROGRAMS, Domain::Other),
    (toolchains::PROGRAMS, Domain::Project),
    (transfers::PROGRAMS, Domain::Other),
    (virtual_machines::PROGRAMS, Domain::Remote),
    (volumes::PROGRAMS, Domain::Disks),
    (wrappers::PROGRAMS, Domain::Shell),
];

/// A familiar name anywhere else may be any program.
const SYSTEM_DIRECTORIES: &str = "\
    /bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /snap/bin /usr/pgsql-*/bin \
    /usr/lib/postgresql/*/bin /usr/lib/jvm/*/bin";

/// These do their work even if they are asked for help.
const IGNORES_HELP: &str = "locale-gen update-ca-trust killall5 configure autogen.sh bootstrap";

/// In other programs, these letters mean something else.
const HELP_WITH_H: &str = "\
    apt apt-get dnf yum git gh docker podman kubectl helm npm pip pip3 pipx cargo go python \
    python3 node php ruby curl wget systemctl journalctl nginx terraform ansible ansible-playbook \
    az poetry uv conda composer make cmake pytest ffmpeg rsync tcpdump nmap gpg";
const VERSION_WITH_SMALL_V: &str = "\
    git docker podman nerdctl docker-compose eslint prettier rails rubocop webpack vite screen gdb \
    nmap zip caddy";
const VERSION_WITH_CAPITAL_V: &str = "\
    curl wget rsync composer poetry conda mamba uv pdm rustup ruff mypy pytest gzip xz zstd nmap \
    pg_dump pg_restore pg_ctl mysqldump mysqladmin strace fail2ban-client";

static BY_NAME: LazyLock<HashMap<&str, &Program>> = LazyLock::new(|| named_programs().collect());

fn named_programs() -> impl Iterator<Item = (&'static str, &'static Program)> {
    let programs = FAMILIES.iter().flat_map(|(programs, _)| *programs);
    programs
        .flat_map(|program| program.names.split_ascii_whitespace().map(move |name| (name, program)))
}

pub fn has_table(name: &str) -> bool {
    BY_NAME.contains_key(name)
}

pub fn domain_of(name: &str) -> Domain {
    let program = BY_NAME.get(name).or_else(|| BY_NAME.get(base_program_name(name)));
    let holds = |programs: &[Program]| {
        program.is_some_and(|program| programs.iter().any(|own| own.names == program.names))
    };
    FAMILIES.iter().find(|family| holds(family.0)).map_or(Domain::Unknown, |family| family.1)
}

/// Judges one run of one program.
pub fn judge(call: &mut Call) {
    let is_known = || {
        [call.name(), base_program_name(call.name())].iter().any(|name| BY_NAME.contains_key(name))
    };
    let is_outside_system = match call.program.text.rsplit_once('/') {
        // Administrators keep their own scripts there.
        Some(("/usr/local/bin" | "/usr/local/sbin", _)) => !is_known(),
        Some((directory, _)) => !matches(SYSTEM_DIRECTORIES, directory) || directory.contains(".."),
        None => false,
    };
    let content = if is_outside_system { call.runs_own_file() } else { Content::Unseen };
    if call.program.text.starts_with("/etc/init.d/") {
        let mut command = vec![Word::literal("service"), Word::literal(call.name())];
        command.extend_from_slice(call.words);
        call.spawns(&command, call.input);
        return;
    }
    judge_by_name(call, content);
    if call.part().privileged {
        diagnostics::judge(call);
    }
    if is_outside_system {
        call.set_confinement(ConfinementNeed::Required);
    }
}

fn judge_by_name(call: &mut Call, content: Content) {
    if let Some(program) = BY_NAME.get(call.name()) {
        if !only_asks_for_help(call) {
            call.set_confinement(program.confinement);
            apply_table(call, program, call.words);
        }
    } else if let Some(program) = BY_NAME.get(base_program_name(call.name())) {
        // A similar name is enough to suspect harm, but not to trust the program to only read.
        call.mark_change();
        call.set_confinement(program.confinement);
        apply_table(call, program, call.words);
    } else {
        let args = Args::parse(call.words, Syntax::GETOPT);
        call.part().operands = texts(&args.operands);
        unknown::judge_program(call, &args, content);
    }
}

fn only_asks_for_help(call: &Call) -> bool {
    let [only] = call.words else { return false };
    match only.text.as_str() {
        "--help" | "--version" => !matches(IGNORES_HELP, call.name()),
        "-h" => matches(HELP_WITH_H, call.name()),
        "-v" => matches(VERSION_WITH_SMALL_V, call.name()),
        "-V" => matches(VERSION_WITH_CAPITAL_V, call.name()),
        _ => false,
    }
}

/// `mkfs.ext4` is a `mkfs`, and `python3.12` is a `python`.
fn base_program_name(name: &str) -> &str {
    match name.split_once('.') {
        Some((base @ ("mkfs" | "fsck"), _)) => base,
        _ => name.trim_end_matches(|last: char| last.is_ascii_digit() || matches!(last, '.' | '-')),
    }
}

/// Judges words by a program's table. A subcommand with a table of its own comes here again.
fn apply_table(call: &mut Call, program: &Program, words: &[Word]) {
    let mut args = Args::parse(words, program.syntax);
    call.part().operands = texts(&args.operands);
    for output in args.values(program.output_options) {
        if output.text != "-" {
            call.writes(output, WriteMode::Replace);
        }
    }
    if !program.output_options.is_empty() && args.may_hide_option() {
        call.mark_change();
    }
    match program.first_match(&args) {
        Some(matched) => {
            if matched.rule.class == Class::Read && !program.allows_options(matched.rule, &args) {
                call.mark_change();
            }
            apply_rule(call, matched, &args);
        }
        None => {
            unknown::judge(call, &args, &args.operands);
            if !is_made_for_disks(call.name()) {
                unknown::judge_disks(call);
            }
        }
    }

    // In `kubectl --as get delete pod`, the subcommand is the second operand, so try that too.
    if may_mistake_value_for_subcommand(program, &args) {
        call.mark_change();
        args.operands.remove(0);
        args.indices.remove(0);
        if let Some(matched) = program.first_match(&args)
            && (matched.rule.class, matched.rule.grade) > (Class::Change, Grade::Mild)
        {
            apply_rule(call, matched, &args);
        }
    }
}

/// The tables of these programs list what they can do to a disk.
fn is_made_for_disks(name: &str) -> bool {
    let mut programs = disks::PROGRAMS.iter().chain(volumes::PROGRAMS).chain(storage::PROGRAMS);
    programs.any(|program| matches(program.names, base_program_name(name)))
}

/// Whether the first operand follows an option that the table lacks, and so may be its value.
fn may_mistake_value_for_subcommand(program: &Program, args: &Args) -> bool {
    if program.switches.is_empty() || args.operands.len() < 2 {
        return false;
    }
    let Some(flag) = args.flags.iter().rfind(|flag| flag.position == 0) else { return false };
    flag.value.is_none() && !matches(program.switches, &flag.name)
}

fn apply_rule(call: &mut Call, matched: Match, args: &Args) {
    let Match { rule, operands_taken } = matched;
    let rest = args.operands_from(operands_taken);
    match rule.class {
        Class::Read => {
            if rule.may_be_more_than_a_read(args, operands_taken) {
                call.mark_change();
            }
        }
        Class::Change if rule.grade == Grade::Vague => call.mark_change(),
        Class::Change | Class::Opaque | Class::Destructive | Class::Final => {
            let objects = match rest {
                [] => format!("what {} is given", call.name()),
                _ => Word::joined(rest).text,
            };
            let reason = rule.reason.replace("{}", &objects).replace("{program}", call.name());
            call.part().grave |= rule.grave;
            call.part().raise_to(rule.class, rule.grade, reason);
            // With no function to say which files the program makes, it may make any.
            if rule.class == Class::Change && rule.judge.is_none() {
                call.may_rebuild_files();
            }
        }
    }
    if let Some(judge) = rule.judge {
        judge(call, args, rest);
    }
}

/// The words after the operand at this index, including any options.
fn words_after<'w>(words: &'w [Word], args: &Args, operand: usize) -> &'w [Word] {
    let Some(index) = args.indices.get(operand) else { return &[] };
    words.get(index + 1..).unwrap_or_default()
}

/// Checks lines of the form `class command`. A `change` must be mild unless it is written as
/// `risky`, and `+sudo` after the class means privileged.
#[cfg(test)]
fn check(examples: &str) {
    let mut wrong = Vec::new();
    for line in examples.lines() {
        let Some((expected, command)) = line.trim().split_once(' ') else { continue };
        let verdict = crate::classify(command.trim(), &crate::Context::default());
        let suffix = if verdict.privileged() { "+sudo" } else { "" };
        let found = match verdict.class() {
            Class::Change if verdict.risky() => format!("risky{suffix}"),
            class => format!("{class}{suffix}"),
        };
        if found != expected {
            wrong.push(format!("{command}: {found}, not {expected}: {:?}", verdict.reasons()));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn no_program_has_two_tables() {
    let mut names: Vec<&str> = named_programs().map(|(name, _)| name).collect();
    names.sort_unstable();
    let repeated: Vec<&str> =
        names.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect();
    assert_eq!(repeated, [""; 0]);
}
