//! Signals, and the process managers that applications run under.

use super::table::{Program, destructive, judged_by, mild, program, read, refuse, risky, unlisted};
use crate::{
    Class, Stop,
    args::Args,
    pattern::matches,
    walk::Call,
    word::{Word, skip_leading, texts},
};

/// Signals that ask a daemon to reload, reopen its logs or go on.
const HARMLESS_SIGNALS: &str = "HUP 1 USR1 USR2 CONT WINCH";

pub const PROGRAMS: &[Program] = &[
    program("kill", &[judged_by("", kill)]).options_end_after(0),
    program("pkill killall skill", &[judged_by("", kill_by_name)])
        .single_dash()
        .value_options("-u -U -g -G -P -t -s -F --signal --user --euid --pidfile"),
    program("killall5", &[refuse("", "kills every process")]),
    program("renice", &[mild("", "changes the priority of processes")]),
    program(
        "pm2",
        &[
            destructive("stop|delete|del|kill|unstartup", "stops {}"),
            destructive("flush|cleardump", "empties pm2's records"),
            read("list|ls|l|status|show|describe|info|jlist|prettylist|pid|env|logs"),
            read("-v|-V ?- $"),
            read("id|version"),
            risky("restart|reload|startOrRestart|startOrReload|gracefulReload", "restarts {}"),
            mild("start", "starts {}"),
            mild(
                "save|dump|startup|install|init|ecosystem|monit|ping|reloadLogs",
                "changes pm2's own records",
            ),
            unlisted(""),
        ],
    )
    .runs_unconfined()
    .reads_with("--nostream --err --out --raw --timestamp --json", "--lines"),
    program(
        "forever",
        &[
            destructive("stop|stopall|cleanlogs", "stops {}"),
            read("list|logs"),
            mild("start", "starts {}"),
            unlisted(""),
        ],
    )
    .runs_unconfined(),
    program(
        "supervisorctl",
        &[
            read("status|tail|maintail|pid|avail|version|help"),
            destructive("stop|shutdown|remove|clear|signal", "stops {}"),
            risky("restart|reload|update", "restarts {}"),
            mild("start|add", "starts {}"),
            mild("reread", "has supervisord look for changed settings"),
        ],
    )
    .reads_with("-f", "-cpsu"),
    program(
        "monit",
        &[
            read("status|summary|report|procmatch"),
            destructive("stop|quit|unmonitor", "stops {}"),
            read("-t ?-"),
            mild("start|monitor|reload", "has monit start or watch {}"),
        ],
    ),
    program(
        "sv s6-svc",
        &[
            read("status"),
            destructive("d|x|k|exit|force-stop", "stops {}"),
            destructive("-d|-k", "stops {}"),
            mild("up|start|u|reload|hup", "starts or reloads {}"),
        ],
    ),
    program("jps jstack jstat", &[read("!-F|-J*")])
        .single_dash()
        .reads_with("-l -m -v -e -t -gc* -class", ""),
    program(
        "jcmd",
        &[
            read("$"),
            read(
                "* VM.version|VM.flags|VM.uptime|VM.command_line|VM.info|VM.metaspace|help|\
                 VM.system_properties|Thread.print|GC.heap_info",
            ),
            mild("* GC.heap_dump|GC.class_histogram|JFR.*", "records the state of a Java process"),
        ],
    ),
    program(
        "jmap py-spy perf bpftrace gcore",
        &[
            unlisted("--unsafe"),
            unlisted("record|stat|trace .. * !-p|-a|--pid"),
            mild("", "records what a process does"),
        ],
    ),
];

/// The signal among the leading words, without `SIG`, and the words after it.
fn split_signal(words: &[Word]) -> (String, &[Word]) {
    let (signal, rest) = match words {
        [option, signal, rest @ ..] if matches("-s|-n|--signal", &option.text) => {
            (signal.text.as_str(), rest)
        }
        [option, rest @ ..] if option.text.starts_with('-') && option.text != "--" => {
            (&option.text[1..], rest)
        }
        _ => ("TERM", words),
    };
    (signal.to_uppercase().trim_start_matches("SIG").into(), rest)
}

fn kill(call: &mut Call, _: &Args, words: &[Word]) {
    let (signal, rest) = split_signal(words);
    let pids = skip_leading(rest, "--");
    let has_second_signal = pids.iter().any(|pid| pid.text.starts_with('-'));
    // `kill -0` only tests for a process, and `kill -l` lists the signals.
    if matches("0|L|-LIST", &signal) && !has_second_signal {
        if pids.iter().any(|pid| pid.may_be_option) {
            call.mark_change();
        }
        return;
    }
    let is_harmless = matches(HARMLESS_SIGNALS, &signal);
    if pids.iter().any(|pid| pid.text == "-1" || (pid.text == "1" && !is_harmless)) {
        call.mark(Class::Final, "signals init or every process");
    }
    let is_own_job = |pid: &Word| pid.text.starts_with('%') || pid.text == "$!";
    if (is_harmless && !has_second_signal) || pids.iter().all(is_own_job) {
        call.mark_mild(format!("sends {signal} to {}", Word::joined(pids).text));
        return;
    }
    call.mark(Class::Destructive, format!("kills {}", Word::joined(pids).text));
    report_stops(call, pids, Stop::Pids, Stop::PidsFrom);
}

/// Reports what `words` name as stopped. `from_names` describes the words of known value, and
/// `from_command` describes a word that a command will print.
pub fn report_stops(
    call: &mut Call,
    words: &[Word],
    from_names: impl FnOnce(Vec<String>) -> Stop,
    from_command: impl Fn(String) -> Stop,
) {
    let (exact, others): (Vec<Word>, Vec<Word>) = words.iter().cloned().partition(Word::is_exact);
    if !exact.is_empty() {
        call.stops(from_names(texts(&exact)));
    }
    for word in others {
        match word.printed_by {
            Some(command) => call.stops(from_command(command)),
            None => call.stops(Stop::Unknown(word.text)),
        }
    }
}

fn kill_by_name(call: &mut Call, args: &Args, patterns: &[Word]) {
    let signal = match args.value("--signal") {
        Some(signal) => signal.text.trim_start_matches("SIG").to_owned(),
        None => split_signal(call.words).0,
    };
    if signal == "0" || matches(HARMLESS_SIGNALS, &signal) {
        call.mark_mild(format!("sends {signal} to {}", Word::joined(patterns).text));
        return;
    }
    let selection = Word::joined(call.words).text;
    call.mark(Class::Destructive, format!("kills the processes that match {selection}"));

    // The preview can only match by name, so it would misstate any other selection.
    if patterns.is_empty()
        || has_option(args, 'v', "--inverse")
        || has_option(args, 'i', "--ignore-case")
    {
        call.stops(Stop::Unknown(selection));
        return;
    }
    let full = has_option(args, 'f', "--full");
    let exact = if call.name() == "killall" {
        !has_option(args, 'r', "--regexp")
    } else {
        has_option(args, 'x', "--exact")
    };
    for pattern in patterns {
        if pattern.is_exact() {
            call.stops(Stop::Pattern { pattern: pattern.text.clone(), full, exact });
        } else {
            call.stops(Stop::Unknown(pattern.text.clone()));
        }
    }
}

/// Short options are left unsplit because of signals such as `-HUP`, so the letter may be anywhere.
fn has_option(args: &Args, letter: char, long: &str) -> bool {
    args.has_exactly(long)
        || args.flags.iter().any(|flag| !flag.name.starts_with("--") && flag.name.contains(letter))
}

#[test]
fn examples() {
    super::check(
        "read kill -0 1234
        change kill -HUP $(cat /run/nginx.pid)
        change sleep 9 & kill $!
        risky pm2 restart app
        destructive kill 1234
        destructive killall -9 node
        destructive pm2 delete all
        final kill -9 -1",
    );
}
