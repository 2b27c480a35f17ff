//! Running a write's `validate` command, and telling the write's watchers on the host how it went.

use std::slice;
use std::time::Duration;

use ssh_mcp_host::changing;
use ssh_mcp_protocol::tools::files::Validation;

use super::inputs::Operation;
use super::results::{FileResult, Watcher};
use crate::gate::Confinement;
use crate::inspect::HostAccess;
use crate::plan::{RunAs, Validate};
use crate::run::ChangeScript;
use crate::run::changes::Saver;
use crate::run::exec::{Results, run_inside, to_run};
use crate::run::outcome::add_note;
use crate::ssh::Halt;

const VALIDATION_TIME: Duration = Duration::from_secs(60);
const SHOWN_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum WatcherOrder {
    Keep,
    Undo { cause: &'static str },
}

/// The marks of `write_settle.sh`, one for each watcher.
#[derive(PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Report,
    Silent,
}

/// The marks in a watcher's report.
#[derive(PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Said {
    Kept,
    Altered,
    Undone,
    /// Something else has changed the file, so the write was not undone.
    Overtaken,
    #[strum(serialize = "failed torn")]
    Torn,
}

/// `None` if the command did not run, because there is none or not every file was written.
pub async fn validate_or_undo(
    access: &HostAccess,
    validate: Option<&Validate>,
    confinement: &Confinement,
    saver: &Saver,
    operations: &[Operation],
    results: &mut [FileResult],
) -> Option<Validation> {
    let mut validation = None;
    let is_whole = results.iter().all(|result| result.delivery.written);
    if is_whole && let Some(validate) = validate {
        validation = Some(run(access, validate, confinement, saver).await);
    }
    let order = match &validation {
        _ if !is_whole => WatcherOrder::Undo { cause: "another file failed" },
        Some(Validation { passed: false, .. }) => WatcherOrder::Undo { cause: "validate failed" },
        _ => WatcherOrder::Keep,
    };
    // This goes on even if the call is cancelled.
    let access = access.uncancellable();
    for run_as in [RunAs::Root, RunAs::Login] {
        let mut watched = Vec::new();
        for (operation, result) in operations.iter().zip(&mut *results) {
            if operation.file.options.run_as == run_as
                && let Some(watcher) = result.watcher.take()
            {
                watched.push((watcher, result));
            }
        }
        if !watched.is_empty() {
            conclude(&access, run_as, order, watched).await;
        }
    }
    validation
}

async fn run(
    access: &HostAccess,
    validate: &Validate,
    confinement: &Confinement,
    saver: &Saver,
) -> Validation {
    let commands = to_run(slice::from_ref(&validate.command), &validate.options, confinement, 0);
    let options = &validate.options;
    let command = &validate.command;
    let checkpoints = saver.checkpoints_for(command, options.run_as);
    let running =
        run_inside(&checkpoints, saver, command, access, commands, options, VALIDATION_TIME);
    let results = Box::pin(running).await.unwrap_or_else(Results::held_back);
    let mut validation = Validation { passed: false, exit_code: None, output: String::new() };
    if let Some(ran) = results.ran.last() {
        validation.output += &ran.stdout.shown(&access.mask, None, SHOWN_BYTES).0;
        validation.output += &ran.stderr.shown(&access.mask, None, SHOWN_BYTES).0;
        match ran.end {
            Ok(code) => {
                validation.exit_code = Some(code);
                validation.passed = code == 0;
            }
            Err(halt) => validation.output += &halt.to_string(),
        }
    } else if let Some(error) = results.error {
        validation.output = error.to_string();
    }
    validation
}

async fn conclude(
    access: &HostAccess,
    run_as: RunAs,
    order: WatcherOrder,
    watched: Vec<(Watcher, &mut FileResult)>,
) {
    let mut script =
        ChangeScript::new(changing::WRITE_SETTLE).set("verdict", order).within(VALIDATION_TIME);
    for (watcher, _) in &watched {
        script = script.record(vec![
            ("pending", watcher.directory.clone()),
            ("pid", watcher.pid.to_string()),
            ("since", watcher.started.clone()),
        ]);
    }
    let mut output = access.run(&script, run_as).await;
    // Telling a watcher twice does no harm.
    if output.as_ref().is_err_and(|error| error.downcast_ref() == Some(&Halt::LinkLost)) {
        output = access.run(&script, run_as).await;
    }
    for (index, (watcher, result)) in watched.into_iter().enumerate() {
        let report = match &output {
            Ok(output) => {
                let report = output.sections.get(index);
                let report = report.filter(|report| report.kind().parse() == Ok(Mark::Report));
                report.map(|report| report.text().into_owned()).ok_or("it left no report".into())
            }
            Err(error) => Err(format!("{error:#}")),
        };
        apply_report(result, &watcher, order, report);
    }
}

/// `report` is what the watcher printed, or why that could not be had.
fn apply_report(
    result: &mut FileResult,
    watcher: &Watcher,
    order: WatcherOrder,
    report: Result<String, String>,
) {
    let path = result.delivery.path.clone();
    let cause = match order {
        WatcherOrder::Keep => "all went well, but the host had stopped waiting to hear that",
        WatcherOrder::Undo { cause } => cause,
    };
    let report = match report {
        Ok(report) => report,
        Err(reason) => {
            let reason = format!(
                "the outcome is unknown, because the host did not confirm it ({reason}). The host \
                 undoes a write by itself unless it hears that all went well; read the file again"
            );
            *result = FileResult::failed(&path, reason);
            return;
        }
    };
    let marks = report.lines().filter_map(|line| line.strip_prefix("watcher ")?.parse().ok());
    let said: Vec<Said> = marks.collect();
    if said.contains(&Said::Undone) {
        let now = match watcher.has_old_content {
            true => "the old content is back",
            false => "the new file was removed again",
        };
        *result = FileResult::failed(&path, format!("{cause}, so {now}"));
        return;
    }
    // A watcher that was killed has reported nothing, and has left the write as it is.
    if matches!(order, WatcherOrder::Keep) && (said.contains(&Said::Kept) || report.is_empty()) {
        if said.contains(&Said::Altered) {
            add_note(
                &mut result.delivery,
                "it HAS CHANGED SINCE, while validate ran; read it again",
            );
        }
        return;
    }
    let mut note = if said.contains(&Said::Overtaken) {
        format!(
            "{cause}, and the write WAS NOT UNDONE, because something else has changed the file since. \
             It is left as it now is; read it again"
        )
    } else {
        let complaint = report.lines().find(|line| !line.starts_with("watcher "));
        let reason = complaint.unwrap_or("the process that was to do so has ended");
        format!("{cause}, and the write COULD NOT BE UNDONE ({reason}); use ssh_file_restore")
    };
    if said.contains(&Said::Torn) {
        note += ". The file MAY BE HALF WRITTEN";
    }
    add_note(&mut result.delivery, note);
}
