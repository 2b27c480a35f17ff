//! The reports of `ssh_exec` and `execute`.

use std::time::Duration;

use itertools::Itertools;
use ssh_mcp_protocol::tools::exec::{CommandResult, ExecResult};

use crate::gate::Refusal;
use crate::inspect::capture::Capture;
use crate::masking::Mask;
use crate::report::{Body, Part, Report, Room, State};
use crate::run::outcome::{CommandRun, ExecOutcome, Halt, Ran, StartedJob};
use crate::support::threads::off_thread_if_large;
use crate::support::wording::headline;

const PROMPT_BYTES: usize = 4 << 10;
const TRUNCATED_ABOVE: u64 = 10 << 20;
/// A command is repeated in its result up to this length.
const ECHO_BYTES: usize = 4 << 10;
/// What programs say when confinement has kept them from gaining privileges.
const SIGNS_OF_CONFINEMENT: [&str; 5] = [
    "no new privileges",
    "effective uid is not 0",
    "not installed setuid",
    "must be setuid",
    "Operation not permitted",
];

pub async fn ran(outcome: ExecOutcome) -> Report {
    let streams = outcome.runs.iter().flat_map(|run| &run.ran);
    let bytes: u64 = streams.map(|ran| ran.stdout.total + ran.stderr.total).sum();
    off_thread_if_large(bytes as usize, move || of_outcome(&outcome)).await
}

fn of_outcome(outcome: &ExecOutcome) -> Report {
    let mut room = Room::default();
    let mut results: Vec<CommandResult> = Vec::new();
    let mut stopped = None;
    for run in &outcome.runs {
        match &run.ran {
            Some(ran) => {
                results.push(result(run, ran, outcome, &mut room));
                stopped = ran.end.err().map(|halt| explain(halt, ran, outcome.timeout));
            }
            None => results.push(not_run(&run.command.text)),
        }
    }
    let mut job_id = None;
    if let Some(job) = &outcome.job {
        let following = match job {
            Ok(id) => {
                format!("It goes on as job {id}: follow it with ssh_job_status or ssh_job_output")
            }
            Err(error) => format!("It goes on, but cannot be followed as a job ({error:#})"),
        };
        let words = format!(
            "The command is STILL RUNNING after {} ms. Do not repeat it. {following}.",
            outcome.timeout.as_millis()
        );
        job_id = job.as_ref().ok().cloned();
        stopped = None;
        if let Some(last) = results.iter_mut().rfind(|result| !result.not_run) {
            last.warning = Some(words);
        }
    }
    let error = outcome.error.as_ref().map(ToString::to_string).or(stopped);
    let mut report =
        error.as_ref().map(|error| Report::error(format_args!("{error}\n"))).unwrap_or_default();
    report.parts.extend(parts(&results, error.is_some()));
    report
        .failed_if(results.iter().any(has_failed))
        .with_fields(&ExecResult { job_id, ..fields(results) })
}

fn has_failed(result: &CommandResult) -> bool {
    result.timed_out || result.exit_code.is_some_and(|code| code != 0)
}

fn parts(results: &[CommandResult], follows_error: bool) -> Vec<Part> {
    match results {
        [only] if only.not_run => vec![Part::text("Nothing ran.")],
        [only] => vec![part(String::new(), only, follows_error)],
        all => {
            let statuses = (1..).zip(all).map(|(number, one)| format!("{number}: {}", status(one)));
            let mut parts =
                vec![Part::new("", Body::Overview(format!("[{}]\n", statuses.format("; "))))];
            for (number, result) in (1..).zip(all) {
                let heading =
                    format!("[{number}/{}] $ {}\n", all.len(), headline(&result.command, 120));
                parts.push(part(heading, result, follows_error));
            }
            parts
        }
    }
}

fn part(heading: String, result: &CommandResult, follows_error: bool) -> Part {
    let stdout = result.stdout.clone().unwrap_or_default();
    let stderr = result.stderr.clone().unwrap_or_default();
    let mut status = match result.exit_code {
        Some(0) if stdout.is_empty() && stderr.is_empty() => "[exit 0, no output]\n".to_owned(),
        Some(0) => String::new(),
        _ => format!("[{}]\n", status(result)),
    };
    // The warning of a command that was cut off is the error itself.
    if let Some(warning) = &result.warning
        && (result.exit_code.is_some() || !follows_error)
    {
        status += &format!("Note: {warning}\n");
    }
    let state = if has_failed(result) { State::Failed } else { State::Done };
    Part { heading, body: Body::Command { status, stdout, stderr }, state }
}

fn explain(halt: Halt, ran: &Ran, timeout: Duration) -> String {
    let survivors = &ran.report.survivors;
    let still_running = format!(
        "but these processes of it still run: {}. Wait for them or stop them before repeating it",
        survivors.join(", ")
    );
    match halt {
        Halt::TimedOut { .. } if !survivors.is_empty() => format!(
            "after {} ms the command timed out, {still_running}. For long work use detach: true.",
            timeout.as_millis()
        ),
        Halt::Cancelled { .. } if !survivors.is_empty() => format!("cancelled, {still_running}"),
        Halt::TimedOut { .. } if ends_at_prompt(ran) => format!(
            "after {} ms the command {halt}. It seemed to wait at a prompt, which ssh_terminal can answer.",
            timeout.as_millis()
        ),
        Halt::TimedOut { .. } => format!(
            "after {} ms the command {halt}. For long work use detach: true.",
            timeout.as_millis()
        ),
        halt => halt.to_string(),
    }
}

fn ends_at_prompt(ran: &Ran) -> bool {
    [&ran.stdout, &ran.stderr].iter().any(|stream| {
        let (text, _) = stream.clipped(PROMPT_BYTES);
        text.trim_end_matches(' ').ends_with([':', '?', ']', '>', ')', '#'])
    })
}

fn result(run: &CommandRun, ran: &Ran, outcome: &ExecOutcome, room: &mut Room) -> CommandResult {
    let (stdout, clipped_out) = clip(&ran.stdout, &outcome.mask, run.command.printed_file(), room);
    let (stderr, clipped_err) = clip(&ran.stderr, &outcome.mask, None, room);
    CommandResult {
        exit_code: ran.end.ok(),
        // 124 and 143 are what `timeout` of coreutils and of BusyBox exit with.
        timed_out: matches!(
            ran.end,
            Err(Halt::TimedOut { .. } | Halt::StillRunning) | Ok(124 | 143)
        ),
        truncated: ran.stdout.total.max(ran.stderr.total) > TRUNCATED_ABOVE,
        warning: match ran.end {
            Ok(_) => advice(run, ran, &stderr).map(str::to_owned),
            Err(halt) => Some(explain(halt, ran, outcome.timeout)),
        },
        stdout: Some(stdout),
        stderr: Some(stderr),
        clipped_bytes: Some(clipped_out + clipped_err),
        not_run: false,
        ..not_run(&run.command.text)
    }
}

/// Gives the text, and how many bytes were left out.
fn clip(stream: &Capture, mask: &Mask, file: Option<&str>, room: &mut Room) -> (String, u64) {
    let (text, clipped) = stream.shown(mask, file, room.for_stream());
    room.take_stream(&text);
    (text, clipped)
}

fn advice(run: &CommandRun, ran: &Ran, stderr: &str) -> Option<&'static str> {
    if !ran.entered_directory {
        Some(
            "The working directory could not be entered, so neither this command nor any after it ran.",
        )
    } else if run.is_confined && SIGNS_OF_CONFINEMENT.iter().any(|sign| stderr.contains(sign)) {
        Some(
            "This ran confined, where sudo and other setuid programs cannot gain privileges, and may have failed for that \
             reason. Its earlier steps did run. With ask: true the person is asked and it runs unconfined.",
        )
    } else if ran.met_password_prompt() {
        Some(
            "A sudo or doas in it wanted a password and could not be given one. Earlier steps did run. In a subshell or script, pass sudo: true to run the whole command as root. Otherwise no rule may allow that command; `sudo -l` lists them.",
        )
    } else if ran.met_requiretty() {
        Some("A sudo in it needed a terminal. Earlier steps did run. Pass tty: true or sudo: true.")
    } else if run.login_note.is_some() {
        run.login_note
    } else if ran.end == Ok(127) {
        Some(
            "A command was not found. This is no interactive login, so PATH may be shorter: give the full path, or have the person add the directory to the profile's extraPath.",
        )
    } else if run.command.verdict.backgrounds && ran.report.is_drained {
        Some(
            "Whatever this left in the background is not tracked, and what it prints from now on is discarded. For lasting work use detach: true.",
        )
    } else if run.command.verdict.backgrounds {
        Some(
            "Whatever this left in the background has lost its output, and unless that was redirected it will die when it next prints. For lasting work use detach: true.",
        )
    } else {
        None
    }
}

fn status(result: &CommandResult) -> String {
    match result.exit_code {
        _ if result.not_run => "not run".to_owned(),
        Some(code) => format!("exit {code}"),
        None => "no exit code".to_owned(),
    }
}

fn not_run(command: &str) -> CommandResult {
    let command = if command.len() > ECHO_BYTES {
        format!("{} …", &command[..command.floor_char_boundary(ECHO_BYTES)])
    } else {
        command.to_owned()
    };
    CommandResult { command, not_run: true, ..CommandResult::default() }
}

fn fields(commands: Vec<CommandResult>) -> ExecResult {
    let mut fields = ExecResult { commands, ..ExecResult::default() };
    if fields.commands.iter().any(|result| result.clipped_bytes > Some(0)) {
        let meaning = "bytes cut from the middle of the output; both ends are kept";
        fields.legend.insert("commands[].clipped_bytes".into(), meaning.into());
    }
    fields
}

pub fn detached(command: &str, job: StartedJob) -> Report {
    let StartedJob { id, pid, may_die_at_logout } = job;
    let mut text = format!(
        "Job {id} started (pid {pid}). Follow it with ssh_job_status or ssh_job_output, which can wait."
    );
    let mut result = CommandResult { not_run: false, ..not_run(command) };
    if may_die_at_logout {
        let warning = "This host's logind sets KillUserProcesses, so the job will be killed when the connection closes, \
                       unless the login lingers. To keep it, run `loginctl enable-linger` now. If that is refused, \
                       run it with sudo and the login's name.";
        text += &format!("\nNote: {warning}");
        result.warning = Some(warning.to_owned());
    }
    Report::new(text).with_fields(&ExecResult { job_id: Some(id), ..fields(vec![result]) })
}

pub fn refused(commands: &[String], refusal: &Refusal) -> Report {
    let mut report = refusal.report();
    let mut results: Vec<CommandResult> = commands.iter().map(|command| not_run(command)).collect();
    for (index, result) in results.iter_mut().enumerate() {
        match refusal {
            Refusal::Blocked { command: Some(at_fault), .. } if *at_fault != index => {}
            Refusal::Blocked { .. } | Refusal::Denied(_) => {
                result.blocked = true;
                result.not_run = false;
                result.blocked_reason = Some(refusal.to_string());
            }
            _ => result.warning = Some(refusal.to_string()),
        }
    }
    if let Refusal::Blocked { command: Some(at_fault), .. } = refusal
        && commands.len() > 1
    {
        let command = headline(&commands[*at_fault], 120);
        report.parts.push(Part::text(format!("At fault is command {}: {command}", at_fault + 1)));
    }
    report.with_fields(&fields(results))
}
