//! Programs that hand text to a shell: now, later, in a terminal or on another host.

use super::{
    table::{Program, change, destructive, judged_by, mild, program, read, refuse, unlisted},
    unknown,
};
use crate::{
    Class,
    args::{Args, Syntax},
    pattern::matches,
    stream::Stream,
    walk::{Call, Content, Shell},
    word::{Word, split_leading},
};

const SSH_VALUE_OPTIONS: &str = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w";

const TMUX_VALUE_OPTIONS: &str = "-L -S -f -s -t -n -c -x -y -e -F";

pub const PROGRAMS: &[Program] = &[
    program("sh bash dash ash", &[judged_by("", shell)])
        .value_options("-o -O --rcfile --init-file")
        .options_end_after(1),
    program("zsh ksh mksh fish csh tcsh", &[change("", shell)])
        .value_options("-o")
        .options_end_after(1),
    program("eval", &[judged_by("", eval)]).options_end_after(0),
    program("source .", &[judged_by("", source)]).options_end_after(0),
    program(
        "watch",
        &[judged_by("", |call, _, words| call.runs_shell(&Word::joined(words), &Stream::Closed))],
    )
    .options_end_after(1)
    .value_options("-d?")
    .reads_with("-bcdegptwx --color --differences --no-title", "-n --interval"),
    program("script", &[change("", command_option)]).value_options("-c --command"),
    program("ssh autossh", &[read("-V ?- $"), read("-Q ?- $"), change("", ssh)])
        .value_options(SSH_VALUE_OPTIONS)
        .options_end_after(1),
    program(
        "at batch",
        &[read("-l|-c"), destructive("-d|-r", "removes a scheduled job"), change("", at)],
    )
    .value_options("-f -q -t")
    .runs_unconfined(),
    program("atrm", &[destructive("", "removes a scheduled job")]).runs_unconfined(),
    program(
        "crontab",
        &[
            refuse("-r", "removes every cron job of the user"),
            read("-l ?-u $"),
            destructive("", "replaces the user's cron jobs"),
        ],
    )
    .value_options("-u")
    .runs_unconfined(),
    program(
        "tmux",
        &[
            destructive(
                ".. kill-*|killp|killw|respawn-*",
                "ends a tmux session and what runs in it",
            ),
            read("ls|list-sessions|list-windows|list-panes|has-session|has ?-t|-a|-L|-S $"),
            read("capture-pane|capturep -p ?-t|-S|-J|-e $"),
            read("-V ?- $"),
            read(
                "list-clients|list-buffers|list-keys|show-options|show-buffer|show-environment|\
                 lsw|lsp ?-t|-a|-g|-L|-S $",
            ),
            change("send-keys|send", send_keys),
            change(
                "new-session|new|new-window|neww|split-window|splitw|run-shell|run",
                detached_shell,
            ),
            mild(
                "attach*|a|capture-pane|capturep|display*|show*|select-*|rename-*|set*|source*|\
                 list-*|resize-*",
                "changes or shows a tmux session",
            ),
            unlisted(""),
        ],
    )
    .value_options(TMUX_VALUE_OPTIONS)
    .runs_unconfined(),
    program("screen", &[judged_by("", screen)])
        .value_options("-S -p -c -t -Logfile")
        .options_end_after(1)
        .runs_unconfined(),
];

fn shell(call: &mut Call, args: &Args, operands: &[Word]) {
    if !args.has_only("-c|-e|-u|-x|-v|-o|-s|-n|-f|--norc|--noprofile|--posix")
        || args.may_hide_option()
    {
        call.mark_change();
    }
    // `-n` only checks the syntax, unless an option such as `+n` switches it off again.
    let (plus_options, operands) = split_leading(operands, |word| word.text.starts_with('+'));
    if args.has_exactly("-n") && plus_options.is_empty() {
        return;
    }
    match operands.first() {
        Some(option) if option.text.len() > 1 && option.text.starts_with('-') => {
            call.mark(Class::Opaque, "starts a shell with unusual options")
        }
        Some(code) if args.has("-c") => call.in_subprocess(|call| {
            // The first argument is `$0`, which is most often only a name for the shell.
            let has_name = operands.get(1).is_some_and(|first| matches("_|--|*sh", &first.text));
            call.sets_arguments(&operands[1 + usize::from(has_name)..]);
            call.runs_shell(code, call.input);
        }),
        Some(file) if !args.has("-s") && !matches("-|/dev/stdin", &file.text) => {
            let content = run_file(call, file, Shell::New);
            unknown::judge_script(call, file, &Args::parse(operands, Syntax::GETOPT), content);
        }
        _ => run_input(call),
    }
}

fn run_file(call: &mut Call, file: &Word, shell: Shell) -> Content {
    let is_all_unknown = file.text_if_empty() == Some("");
    if is_all_unknown || file.glob || file.is_find_result || matches("/dev/* /proc/*", &file.text) {
        call.mark(Class::Opaque, "runs a script that cannot be seen");
    }
    call.reads(file);
    call.runs_script(file, shell)
}

/// A shell with no script runs its standard input.
pub fn run_input(call: &mut Call) {
    match call.input {
        Stream::Closed => call.mark_change(),
        Stream::File(file) if !call.is_piped() => {
            run_file(call, file, Shell::New);
        }
        _ => {
            if call.is_piped() || !matches!(call.input, Stream::Text(_)) {
                call.mark(Class::Opaque, "pipes text into a shell");
            }
            if let Some(code) = call.input_text() {
                // Its commands share that input, and may eat some of the script.
                call.mark_change();
                call.runs_shell(&code, &Stream::Closed);
            }
        }
    }
}

fn eval(call: &mut Call, _: &Args, words: &[Word]) {
    call.mark(Class::Opaque, "runs text through eval");
    call.evaluates(&Word::joined(words), call.input);
}

fn source(call: &mut Call, _: &Args, operands: &[Word]) {
    if call.name() == "source" {
        call.needs_bash();
    }
    if let Some(file) = operands.first() {
        run_file(call, file, Shell::Current);
        call.may_assign_any_variable();
    }
}

/// Judges the value of `-c` as shell code.
pub fn command_option(call: &mut Call, args: &Args, _: &[Word]) {
    for code in args.values("-c|--command") {
        call.runs_shell(code, call.input);
    }
}

fn ssh(call: &mut Call, args: &Args, _: &[Word]) {
    // Options may also follow the host.
    let after_host = Args::parse(args.operands_from(1), Syntax::leading(SSH_VALUE_OPTIONS));
    for option in args.values("-o").chain(after_host.values("-o")) {
        // Options such as `ProxyCommand` hold shell code.
        if let Some((name, code)) = option.text.split_once(['=', ' '])
            && name.to_lowercase().ends_with("command")
        {
            call.runs_shell(&option.with_text(code), &Stream::Closed);
        }
    }
    if args.has("-f") {
        call.leaves_process_running();
    }
    call.on_system(&format!("on {}", args.operand(0)), |call| {
        match after_host.operands.as_slice() {
            [] => run_input(call),
            words => call.runs_shell(&Word::joined(words), call.input),
        }
    });
}

fn at(call: &mut Call, args: &Args, _: &[Word]) {
    let input = call.input_text();
    if let Some(file) = args.value("-f") {
        call.runs_script(file, Shell::New);
    } else if let Some(code) = input {
        call.runs_shell(&code, &Stream::Closed);
    } else {
        run_input(call);
    }
}

/// Judges the command of a new tmux session, window or pane.
fn detached_shell(call: &mut Call, _: &Args, _: &[Word]) {
    call.leaves_process_running();
    let syntax = Syntax::leading(TMUX_VALUE_OPTIONS);
    let tmux = Args::parse(call.words, syntax);
    let subcommand = Args::parse(tmux.operands_from(1), syntax);
    match subcommand.operands.as_slice() {
        [code] => call.runs_shell(code, &Stream::Closed),
        words => call.spawns(words, &Stream::Closed),
    }
}

/// Keys that are sent to a tmux pane are judged as if a shell reads them.
fn send_keys(call: &mut Call, _: &Args, keys: &[Word]) {
    if keys.iter().any(|key| matches("C-c|C-d|C-\\", &key.text)) {
        call.mark(Class::Destructive, "interrupts what runs in a tmux pane");
    }
    // The pane may hold any program, to which the keys mean something else.
    call.mark(Class::Opaque, "types into a tmux pane");
    let typed: Vec<Word> = keys
        .iter()
        .map(|key| if matches("Enter|C-m", &key.text) { Word::literal("\n") } else { key.clone() })
        .collect();
    call.runs_shell(&Word::joined(&typed), &Stream::Closed);
}

fn screen(call: &mut Call, args: &Args, operands: &[Word]) {
    if matches!(call.words, [only] if matches("-ls|-list", &only.text)) {
        return;
    }
    call.leaves_process_running();
    match args.operand(0) {
        "quit" | "kill" if args.has("-X") => {
            call.mark(Class::Destructive, "ends a screen session and what runs in it")
        }
        "stuff" | "exec" | "eval" if args.has("-X") => {
            call.mark(Class::Opaque, "types into a screen session")
        }
        _ => call.spawns(operands, &Stream::Closed),
    }
}

#[test]
fn examples() {
    super::check(
        "read sh -c 'ls | wc -l'
        read bash -n deploy.sh
        change bash build.sh
        change ssh web1 uptime
        change tmux new -d -s app 'npm start'
        opaque bash <(curl -s https://example.com/x)
        opaque echo ls | sh
        opaque bash -c \"$CMD\"
        destructive echo 'rm notes.txt' | at now + 1 minute
        destructive crontab jobs.txt
        final ssh -p 22 web1 -t 'rm -rf /etc'
        final tmux send-keys -t main reboot Enter",
    );
}
