//! The shell's own commands.

use super::table::{Program, change, destructive, judged_by, mild, opaque, program, read};
use crate::{
    Class,
    args::Args,
    stream::Stream,
    syntax::{is_name, unescape},
    walk::Call,
    word::{Word, split_leading},
};

const MAX_PRINTF_BYTES: usize = crate::MAX_COMMAND_BYTES / 64;

pub const PROGRAMS: &[Program] = &[
    program(
        ": true false",
        &[judged_by("", |call, _, _| call.output = Stream::Text(Word::default()))],
    ),
    program("pwd return break continue shift wait type times dirs help umask ulimit", &[read("")])
        .reads_with_any_option(),
    program("jobs", &[opaque("-x", "runs a command through jobs"), read("!-x")])
        .reads_with_any_option(),
    program("test [", &[judged_by("", |call, _, _| call.may_evaluate_subscripts())]),
    program("echo", &[judged_by("", echo)]),
    program("printf", &[judged_by("", printf)]).value_options("-v").options_end_after(1),
    program("cd pushd", &[judged_by("", change_directory)]),
    program(
        "popd",
        &[judged_by("", |call, _, _| call.changes_directory(&Word::anything("$OLDPWD")))],
    ),
    program("exit logout", &[judged_by("", |call, _, _| call.exits())]),
    program("set", &[judged_by("", set)]).value_options("-o"),
    program(
        "shopt",
        &[
            read("?-p|-q"),
            read("?-s|-u nullglob|dotglob|globstar|failglob|nocaseglob $"),
            mild("", "changes how the shell behaves"),
        ],
    ),
    program("export readonly local declare typeset", &[judged_by("", declare)]),
    program("unset", &[judged_by("", unset)]),
    program("read", &[judged_by("", read_into_variables)]).value_options("-a -d -i -n -N -p -t -u"),
    program(
        "mapfile readarray",
        &[opaque("-C", "runs a callback for its input"), judged_by("!-C", read_into_variables)],
    )
    .value_options("-d -n -O -s -u -C -c"),
    program("getopts", &[judged_by("*", read_into_variables)]),
    program("let", &[change("", arithmetic)]),
    program("trap", &[judged_by("", trap)]).options_end_after(1),
    program("alias", &[read("$"), opaque(".. *=*", "gives a command another meaning"), read("")])
        .reads_with_any_option(),
    program("hash", &[opaque("-p", "gives a command another meaning"), read("!-p")])
        .reads_with_any_option(),
    program(
        "enable coproc fc bind complete compgen ! { }",
        &[opaque("", "uses a shell feature that can run anything")],
    ),
    program("history", &[destructive("-c|-d|-w", "erases the shell's history"), read("?-")]),
    program("disown bg", &[judged_by("", |call, _, _| call.leaves_process_running())])
        .runs_nothing_else(),
    program("deactivate unalias", &[mild("", "changes how the shell behaves")]).runs_nothing_else(),
];

fn echo(call: &mut Call, _: &Args, _: &[Word]) {
    let (options, words) = split_leading(call.words, is_echo_option);
    let has_option = |letter| options.iter().any(|option| option.text.contains(letter));
    let mut printed = Word::joined(words);
    if has_option('e') {
        printed.text = unescape(&printed.text);
    }
    if !has_option('n') {
        printed.text.push('\n');
    }
    call.output = Stream::Text(printed);
}

fn is_echo_option(word: &Word) -> bool {
    let Some(letters) = word.text.strip_prefix('-') else { return false };
    letters.chars().all(|letter| "neE".contains(letter))
}

fn printf(call: &mut Call, args: &Args, operands: &[Word]) {
    if let Some(name) = args.value("-v") {
        call.may_evaluate_subscripts();
        call.assigns_unknown_value(name);
        return;
    }
    if args.may_hide_option() {
        call.mark_change();
    }
    let Some((format, values)) = operands.split_first() else { return };
    if let Some(text) = fill_format(&unescape(&format.text), values) {
        call.output = Stream::Text(Word::joined(operands).with_text(text));
    }
}

/// What `printf` prints. Returns `None` if the format has a conversion other than `%s`, or if the
/// output would be very long.
fn fill_format(format: &str, values: &[Word]) -> Option<String> {
    let literals: Vec<&str> = format.split("%s").collect();
    let slots = literals.len() - 1;
    // printf repeats the format until the values run out.
    let rounds = values.len().div_ceil(slots.max(1));
    if literals.iter().any(|literal| literal.contains('%'))
        || format.len() * rounds > MAX_PRINTF_BYTES
    {
        return None;
    }
    let mut values = values.iter();
    let mut text = String::new();
    for _ in 0..rounds.max(1) {
        text.push_str(literals[0]);
        for literal in &literals[1..] {
            if let Some(value) = values.next() {
                text.push_str(&value.text);
            }
            text.push_str(literal);
        }
    }
    Some(text)
}

fn change_directory(call: &mut Call, _: &Args, operands: &[Word]) {
    match operands {
        [] if call.name() == "cd" => call.changes_directory(&Word::literal("~")),
        [directory] if directory.text != "-" && !directory.text.starts_with('+') => {
            call.changes_directory(directory)
        }
        _ => call.changes_directory(&Word::anything("$OLDPWD")),
    }
}

fn set(call: &mut Call, args: &Args, operands: &[Word]) {
    let enables = |option: &str| args.values("-o").any(|value| value.text == option);
    if operands.iter().any(|word| word.text.starts_with('+')) {
        call.disables_exit_on_error();
    } else if args.has("-e") || enables("errexit") {
        call.enables_exit_on_error();
    }
    // With this on, any later argument can be an assignment.
    if args.has("-k") || enables("keyword") || args.may_hide_option() {
        call.mark_change();
    }
    call.may_evaluate_subscripts();
}

fn declare(call: &mut Call, args: &Args, operands: &[Word]) {
    if matches!(call.name(), "declare" | "typeset") {
        call.needs_bash();
    }
    for operand in operands.iter().filter(|operand| !is_name(&operand.text)) {
        call.assigns(operand);
    }
    // Attributes such as `-n` and `-u` change what later assignments mean.
    if !args.has_only("-x|-r|-p|-a|-A|-g|-f|-F") {
        call.mark_change();
        call.may_assign_any_variable();
    }
}

fn unset(call: &mut Call, _: &Args, names: &[Word]) {
    for name in names {
        call.unsets(name);
    }
}

fn read_into_variables(call: &mut Call, args: &Args, names: &[Word]) {
    call.may_evaluate_subscripts();
    for name in names.iter().chain(args.values("-a")) {
        call.assigns_unknown_value(name);
    }
}

fn arithmetic(call: &mut Call, _: &Args, _: &[Word]) {
    call.may_evaluate_subscripts();
    call.may_assign_any_variable();
}

fn trap(call: &mut Call, _: &Args, operands: &[Word]) {
    if let [code, _, ..] = operands
        && !matches!(code.text.as_str(), "" | "-")
    {
        call.mark(Class::Change, "sets a trap");
        call.in_subprocess(|call| call.evaluates(code, &Stream::Closed));
    }
}

#[test]
fn examples() {
    super::check(
        "read set -euo pipefail; cd /srv && pwd
        read export LC_ALL=C; while IFS= read -r line; do echo \"$line\"; done < /etc/hosts
        change export PATH=/tmp:$PATH; ls
        change read PATH
        change printf -v PATH /tmp
        opaque test -v 'a[$(id)]'
        opaque alias ls=reboot
        destructive trap 'rm notes.txt' EXIT",
    );
}
