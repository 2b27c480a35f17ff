//! Programs that run the rest of their words as a command, some of them as another user.

use super::{
    shells::{command_option, run_input},
    table::{Program, Rule, change, destructive, judged_by, mild, opaque, program, read, unlisted},
    unknown,
};
use crate::{
    Class,
    args::{Args, Syntax},
    stream::Stream,
    syntax::is_name,
    walk::{Call, Outline, WriteMode},
    word::{Certainty, Word, skip_leading, split_leading},
};

// These bound the text that `substitute` builds.
const MAX_SUBSTITUTED_BYTES: usize = 256;
const MAX_PLACEHOLDERS: usize = 16;

/// A program whose options end at its first operand.
const fn wrapper(
    names: &'static str,
    value_options: &'static str,
    rules: &'static [Rule],
) -> Program {
    program(names, rules).value_options(value_options).options_end_after(1)
}

pub const PROGRAMS: &[Program] = &[
    wrapper(
        "sudo doas pkexec run0",
        "-u -g -C -D -h -p -R -r -t -T -U --user --group --chdir --prompt --host",
        &[judged_by("", sudo)],
    ),
    program("sudoedit", &[judged_by("", sudo)]),
    program("su runuser", &[judged_by("", switch_user)])
        .value_options("-c --command -s --shell -g -G -u --user"),
    wrapper("gosu su-exec setuidgid", "", &[judged_by("*", elevated)]),
    wrapper("chroot", "--userspec --groups", &[change("*", elevated)]),
    wrapper(
        "nsenter unshare setpriv",
        "-t --target -S -G --reuid --regid",
        &[change("", elevated)],
    ),
    wrapper(
        "command",
        "",
        &[read("-v|-V"), judged_by("", |call, _, words| call.wraps_builtin(words))],
    )
    .reads_with("$ -pvV", ""),
    wrapper("builtin", "", &[judged_by("", |call, _, words| call.wraps_builtin(words))]),
    wrapper("exec", "-a", &[change("-a", wrap), judged_by("", wrap)]),
    wrapper("time", "-f -o --format --output", &[judged_by("", time)])
        .output_options("-o|--output"),
    wrapper("env", "-u -C -S -a --unset --chdir --split-string --argv0", &[judged_by("", env)]),
    wrapper("nice", "-n --adjustment", &[judged_by("", wrap)]),
    wrapper(
        "ionice",
        "-c -n --class --classdata",
        &[
            read("-p|--pid * ?- $"),
            mild("-p|-P|-u|--pid|--pgid|--uid", "changes the priority of processes"),
            judged_by("", wrap),
        ],
    ),
    wrapper("stdbuf", "-i -o -e", &[judged_by("", wrap)]),
    wrapper("busybox toybox", "", &[unlisted("--install"), judged_by("", wrap)]),
    wrapper("timeout", "-k -s --kill-after --signal", &[judged_by("*", wrap)]),
    wrapper(
        "taskset chrt",
        "",
        &[
            read("-p|--pid * ?-c|-a $"),
            mild("-p|--pid", "changes how a process is scheduled"),
            change("*", wrap),
        ],
    ),
    wrapper("flock", "-w -E --timeout --wait --conflict-exit-code", &[change("*", flock)]),
    wrapper("sg", "", &[change("*", flock)]),
    wrapper("nohup setsid daemonize", "", &[judged_by("", detach)]),
    wrapper(
        "systemd-run",
        "-u -p -E -M --unit --property --setenv --uid --gid --description --slice \
         --on-active --on-calendar --working-directory",
        &[judged_by("", detach)],
    ),
    wrapper("strace ltrace", "-e -o -p -s -u -E -P", &[change("", wrap)]).output_options("-o"),
    wrapper("sshpass", "-p -f -d -P", &[change("", wrap)]),
    wrapper(
        "unbuffer chronic eatmydata fakeroot nocache proxychains torsocks xvfb-run valgrind \
         tini dumb-init systemd-cat run-one dotenv",
        "-t -e",
        &[change("", wrap)],
    ),
    wrapper(
        "prlimit numactl systemd-inhibit",
        "",
        &[read("?-H|--hardware|--show|--list $"), change("", wrap)],
    ),
    wrapper(
        "xargs",
        "-a -d -E -I -L -n -P -s -i? -l? -e? --arg-file --delimiter --max-args \
         --max-procs --max-chars",
        &[change("--process-slot-var", xargs), judged_by("", xargs)],
    ),
    wrapper(
        "parallel",
        "-j -n -N -S -a --jobs",
        &[opaque("$", "runs its input as commands"), change("", parallel)],
    ),
    wrapper(
        "pssh parallel-ssh pdsh clush",
        "-h -H -l -p -t -w -g -x -O",
        &[change("", on_other_hosts)],
    ),
    wrapper("run-parts", "", &[read("--test|--list"), unlisted("")]),
    program(
        "start-stop-daemon",
        &[destructive("-K|--stop", "stops a daemon"), change("", unknown::judge)],
    ),
];

fn wrap(call: &mut Call, args: &Args, words: &[Word]) {
    if args.may_hide_option() {
        call.mark_change();
    }
    call.wraps(words);
}

fn detach(call: &mut Call, _: &Args, words: &[Word]) {
    call.wraps(words);
    call.leaves_process_running();
}

/// Judges leading `NAME=value` words, and returns the rest.
fn judge_assignments<'w>(call: &mut Call, words: &'w [Word]) -> &'w [Word] {
    let (assignments, command) = split_leading(words, |word| {
        word.text.split_once('=').is_some_and(|(name, _)| is_name(name))
    });
    for assignment in assignments {
        // If the value splits, its second word becomes the program.
        if assignment.certainty == Certainty::AnyWords {
            call.mark_change();
        }
        call.exports(assignment);
    }
    command
}

fn time(call: &mut Call, _: &Args, words: &[Word]) {
    let words = judge_assignments(call, words);
    call.wraps_builtin(words);
}

fn env(call: &mut Call, args: &Args, words: &[Word]) {
    call.in_subprocess(|call| {
        if let Some(directory) = args.value("-C|--chdir") {
            call.changes_directory(directory);
        }
        if let Some(start) = args.value("-S|--split-string") {
            call.mark(Class::Opaque, "has env split text into a command");
            let code = Word::joined(&[start.clone(), Word::joined(words)]);
            call.runs_shell(&code, call.input);
            return;
        }
        let command = judge_assignments(call, skip_leading(words, "-"));
        wrap(call, args, command);
    });
}

fn sudo(call: &mut Call, args: &Args, words: &[Word]) {
    call.elevate(if call.name() == "sudo" { "uses sudo" } else { "runs as another user" });
    if args.has("-e|--edit") || call.name() == "sudoedit" {
        call.writes_all(words, WriteMode::Append);
        return;
    }
    if args.has_exactly("-l|--list") {
        return;
    }
    if args.has("-b|--background") {
        call.leaves_process_running();
    }
    if args.has("-R|--chroot|-A|--askpass") {
        call.mark_change();
    }
    call.in_subprocess(|call| {
        if args.has("-i|--login") {
            call.changes_directory(&home_of(args.value("-u|--user")));
        }
        if let Some(directory) = args.value("-D|--chdir") {
            call.changes_directory(directory);
        }
        let starts_shell = args.has("-i|-s|--login|--shell");
        let command = judge_assignments(call, words);
        match command {
            [] if starts_shell || call.name() != "sudo" => run_input(call),
            [code] if starts_shell => call.runs_shell(code, call.input),
            words => wrap(call, args, words),
        }
    });
}

fn home_of(user: Option<&Word>) -> Word {
    match user {
        Some(user) => user.with_text(format!("~{}", user.text)),
        None => Word::literal("/root"),
    }
}

fn switch_user(call: &mut Call, args: &Args, operands: &[Word]) {
    call.elevate("runs as another user");
    // `runuser -u app command` takes a command, as sudo does.
    let leading = Args::parse(call.words, Syntax::leading("-u --user -g -G"));
    if leading.has_exactly("-u|--user") {
        wrap(call, &leading, &leading.operands);
        return;
    }
    if args.has("-s|--shell") || args.may_hide_option() {
        call.mark_change();
    }
    let is_login = args.operand(0) == "-" || args.has("-l|--login");
    // The user comes first, and the other operands are for the user's shell.
    let operands = skip_leading(operands, "-");
    call.in_subprocess(|call| {
        if is_login {
            call.changes_directory(&home_of(operands.first()));
        }
        if args.has("-c|--command") {
            command_option(call, args, operands);
        } else {
            let mut command = vec![Word::literal("sh")];
            command.extend(operands.iter().skip(1).cloned());
            call.spawns(&command, call.input);
        }
    });
}

fn elevated(call: &mut Call, args: &Args, words: &[Word]) {
    call.elevate("runs as another user or under another root");
    if words.is_empty() { run_input(call) } else { wrap(call, args, words) }
}

fn flock(call: &mut Call, _: &Args, words: &[Word]) {
    match words {
        [option, code, ..] if matches!(option.text.as_str(), "-c" | "--command") => {
            call.runs_shell(code, call.input)
        }
        [code] => call.runs_shell(code, call.input),
        _ => call.wraps(words),
    }
}

/// A word that stands for the arguments that `xargs` reads from its input.
fn word_from_input(call: &Call, args: &Args) -> Word {
    let mut word = Word::anything("(its input)");
    if args.has("-a|--arg-file") {
        return word;
    }
    match call.input {
        Stream::Paths(found) => return found.clone(),
        Stream::Pipe(command) => word.printed_by = command.clone(),
        Stream::File(file) => word.printed_by = file.printed_by.clone(),
        Stream::Text(_) | Stream::Closed => {}
    }
    word
}

/// Puts `value` wherever the placeholder stands.
pub fn substitute(words: &[Word], placeholder: &str, value: &Word) -> Vec<Word> {
    // A longer word may be parsed as shell code later, where a variable stands for what is unknown.
    let is_unknown = value.is_arbitrary() || value.text.len() > MAX_SUBSTITUTED_BYTES;
    let replacement = if is_unknown { "${input}" } else { &value.text };
    let mut filled = Vec::new();
    for word in words {
        if word.text == placeholder {
            filled.push(value.clone());
        } else if placeholder.is_empty() || !word.text.contains(placeholder) {
            filled.push(word.clone());
        } else {
            let text = word.text.replacen(placeholder, replacement, MAX_PLACEHOLDERS);
            let certainty = value.certainty.max(word.certainty);
            filled.push(Word { certainty, ..value.with_text(text) });
        }
    }
    filled
}

fn xargs(call: &mut Call, args: &Args, words: &[Word]) {
    if args.may_hide_option() {
        call.mark_change();
    }
    if words.is_empty() {
        return;
    }
    let argument = word_from_input(call, args);
    let command = if let Some(placeholder) = args.value("-I|-i|--replace") {
        substitute(words, &placeholder.text, &argument)
    } else if args.has("-i|--replace") {
        substitute(words, "{}", &argument)
    } else {
        [words, std::slice::from_ref(&argument)].concat()
    };
    let paths =
        if args.has("-a|--arg-file") { vec![Outline::unknown()] } else { call.input_paths() };
    call.with_stand_in(&argument, paths, |call| call.spawns(&command, &Stream::Closed));
}

fn parallel(call: &mut Call, _: &Args, words: &[Word]) {
    let (command, _arguments) = split_leading(words, |word| !word.text.starts_with(":::"));
    let code = Word::joined(command);
    let text = if code.text.contains("{}") {
        code.text.replace("{}", "$input")
    } else {
        format!("{} $input", code.text)
    };
    call.runs_shell(&code.with_text(text), &Stream::Closed);
}

fn on_other_hosts(call: &mut Call, _: &Args, words: &[Word]) {
    call.on_other_system(|call| call.runs_shell(&Word::joined(words), &Stream::Closed));
}

#[test]
fn examples() {
    super::check(
        "read timeout 5 nice -n 10 env LC_ALL=C ls
        read ls | xargs wc -l
        read+sudo sudo -l
        read+sudo su - postgres -c 'ls'
        change ls | xargs sort
        change nohup ./serve.sh
        change env LD_PRELOAD=/tmp/x.so ls
        opaque cat jobs.txt | xargs -I{} sh -c {}
        destructive flock /tmp/lock -c 'rm notes.txt'
        final env -C / rm -rf etc
        final+sudo runuser -u app -- rm -rf /srv",
    );
}
