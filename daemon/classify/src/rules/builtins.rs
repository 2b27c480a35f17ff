//! The shell's own commands.

use super::table::{Program, change, destructive, judged, opaque, program, read};
use crate::{
    Class,
    args::Args,
    syntax::{is_name, unescape},
    walk::Call,
    word::{Stream, Word},
};

pub const PROGRAMS: &[Program] = &[
    program(
        ": true false",
        &[judged("", |call, _, _| call.output = Stream::Text(Word::default()))],
    ),
    program("pwd return break continue shift wait type times dirs help umask ulimit", &[read("")]),
    program("jobs", &[opaque("-x", "runs a command through jobs"), read("!-x")]),
    program("test [", &[judged("", |call, _, _| call.checks_for_hidden_code())]),
    program("echo", &[judged("", echo)]),
    program("printf", &[judged("", printf)]).valued("-v").options_end_after(1),
    program("cd pushd", &[judged("", change_directory)]),
    program("popd", &[judged("", |call, _, _| call.enters(&Word::anything("$OLDPWD")))]),
    program("exit logout", &[judged("", |call, _, _| call.exits())]),
    program("set", &[judged("", set)]).valued("-o"),
    program(
        "shopt",
        &[
            read("?-p|-q"),
            read("?-s|-u nullglob|dotglob|globstar|failglob|nocaseglob $"),
            change(""),
        ],
    ),
    program("export readonly local declare typeset", &[judged("", declare)]),
    program(
        "unset",
        &[judged("", |call, _, names| names.iter().for_each(|name| call.unsets(name)))],
    ),
    program("read", &[judged("", fill)]).valued("-a -d -i -n -N -p -t -u"),
    program(
        "mapfile readarray",
        &[opaque("-C", "runs a callback for its input"), judged("!-C", fill)],
    )
    .valued("-d -n -O -s -u -C -c"),
    program("getopts", &[judged("*", fill)]),
    program(
        "let",
        &[change("").and(|call, _, _| {
            call.checks_for_hidden_code();
            call.forgets_variables();
        })],
    ),
    program("trap", &[judged("", trap)]).options_end_after(1),
    program("alias", &[read("$"), opaque(".. *=*", "gives a command another meaning"), read("")]),
    program("hash", &[opaque("-p", "gives a command another meaning"), read("!-p")]),
    program(
        "enable coproc fc bind complete compgen ! { }",
        &[opaque("", "uses a shell feature that can run anything")],
    ),
    program("history", &[destructive("-c|-d|-w", "erases the shell's history"), read("?-")]),
    program("disown bg", &[judged("", |call, _, _| call.backgrounds())]).inert(),
];

fn echo(call: &mut Call, _: &Args, _: &[Word]) {
    let is_option = |word: &&Word| {
        word.text
            .strip_prefix('-')
            .is_some_and(|letters| letters.chars().all(|letter| "neE".contains(letter)))
    };
    let (options, words) = call.words.split_at(call.words.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.text.contains(letter));
    let mut text = Word::joined(words);
    if has('e') {
        text.text = unescape(&text.text);
    }
    if !has('n') {
        text.text.push('\n');
    }
    call.output = Stream::Text(text);
}

fn printf(call: &mut Call, args: &Args, operands: &[Word]) {
    if let Some(name) = args.value("-v") {
        call.checks_for_hidden_code();
        return call.fills(name);
    }
    if args.hidden_option_at.is_some() {
        call.changes();
    }
    let Some((format, values)) = operands.split_first() else { return };
    let format = unescape(&format.text);
    let gaps: Vec<&str> = format.split("%s").collect();
    let rounds = values.chunks((gaps.len() - 1).max(1));
    let is_simple = !gaps.iter().any(|gap| gap.contains('%'))
        && format.len() * rounds.len() <= crate::MAX_COMMAND_BYTES / 64;
    let fill = |round: &[Word]| -> String {
        let values = round
            .iter()
            .map(|value| value.text.as_str())
            .take(gaps.len() - 1)
            .chain(std::iter::repeat(""));
        gaps.iter().zip(values).flat_map(|(gap, value)| [*gap, value]).collect()
    };
    if is_simple {
        let text = if values.is_empty() { fill(&[]) } else { rounds.map(fill).collect() };
        call.output = Stream::Text(Word::joined(operands).with_text(text));
    }
}

fn change_directory(call: &mut Call, _: &Args, operands: &[Word]) {
    match operands {
        [] if call.name() == "cd" => call.enters(&Word::literal("~")),
        [directory] if directory.text != "-" && !directory.text.starts_with('+') => {
            call.enters(directory)
        }
        _ => call.enters(&Word::anything("$OLDPWD")),
    }
}

fn set(call: &mut Call, args: &Args, operands: &[Word]) {
    let names = |option: &str| args.values("-o").any(|value| value.text == option);
    if operands.iter().any(|word| word.text.starts_with('+')) {
        call.exits_on_error(false);
    } else if args.has("-e") || names("errexit") {
        call.exits_on_error(true);
    }
    // With this on, any later argument can be an assignment.
    if args.has("-k") || names("keyword") || args.hidden_option_at.is_some() {
        call.changes();
    }
    call.checks_for_hidden_code();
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
        call.changes();
        call.forgets_variables();
    }
}

fn fill(call: &mut Call, args: &Args, names: &[Word]) {
    call.checks_for_hidden_code();
    names.iter().chain(args.values("-a")).for_each(|name| call.fills(name));
}

fn trap(call: &mut Call, _: &Args, operands: &[Word]) {
    if let [code, _, ..] = operands
        && !matches!(code.text.as_str(), "" | "-")
    {
        call.mark(Class::Change, "sets a trap");
        call.apart(|call| call.evaluates(code, &Stream::Closed));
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
