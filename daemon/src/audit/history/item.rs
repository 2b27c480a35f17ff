//! How a call or a request stands, going by its last line.

use jiff::tz::TimeZone;
use ssh_mcp_protocol::tools::history::Standing;

use crate::audit::entry::{DecidedBy, Decision, Ending, Entry, RolledBack};
use crate::call::PlanJob;

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub entry: Entry,
    pub standing: Standing,
    /// The standing in more words, such as "failed at step 2 of 5".
    pub outcome: String,
    /// The line as it is stored.
    pub line: String,
}

impl Item {
    /// `last_step` is the latest line of a step, for a plan whose own last line is missing.
    pub(super) fn new(
        mut entry: Entry,
        last_step: Option<Entry>,
        open: &[String],
        line: &[u8],
    ) -> Self {
        if let Some(last) = last_step.filter(|_| entry.is_start()) {
            // A plan goes on only after a step that has worked.
            let number = last.step.unwrap_or_default();
            for (step, own) in entry.steps.iter_mut().zip(1..=number) {
                step.outcome = match last.outcome {
                    _ if own < number => Ending::Done,
                    Ending::Done if last.failed_with().is_some() => Ending::Failed,
                    outcome => outcome,
                };
            }
            // Its steps have saved what they changed under the call's id.
            entry.change_id = last.change_id.or(Some(entry.call.clone()));
        }
        let (standing, outcome) = match entry.outcome {
            Ending::NotRun => not_run(&entry, open),
            _ => of_run(&entry, open),
        };
        if standing == Standing::Running && !entry.steps.is_empty() {
            entry.job = Some(format!("{}{}", PlanJob::PREFIX, entry.call));
        }
        Self { entry, standing, outcome, line: String::from_utf8_lossy(line).trim_end().to_owned() }
    }

    pub fn local_time(&self) -> String {
        self.entry.time.to_zoned_datetime(TimeZone::system()).strftime("%F %T").to_string()
    }

    pub fn in_one_line(&self) -> String {
        let Entry { tool, summary, description, .. } = &self.entry;
        let why = description.as_ref().map(|why| format!("  “{why}”")).unwrap_or_default();
        format!("{}  {}: {tool} {summary}{why}", self.local_time(), self.outcome)
    }
}

fn not_run(entry: &Entry, open: &[String]) -> (Standing, String) {
    let is_open = entry.request.as_ref().is_some_and(|request| open.contains(request));
    let reason = match (entry.decision, entry.decided_by) {
        (Decision::Pending | Decision::Parked, _) if is_open => {
            return (Standing::Waiting, "waiting for the person".to_owned());
        }
        (Decision::Pending, DecidedBy::Daemon) => "it was not repeated after the yes".to_owned(),
        (Decision::Pending | Decision::Parked | Decision::Expired, _) => {
            "its request has lapsed".to_owned()
        }
        (decision, by) => format!("it was {decision} by the {by}"),
    };
    (Standing::NeverRan, format!("never ran, as {reason}"))
}

fn of_run(entry: &Entry, open: &[String]) -> (Standing, String) {
    let stopped_at = entry.steps.iter().position(|step| step.outcome != Ending::Done);
    let ending = match stopped_at.map(|index| entry.steps[index].outcome) {
        Some(ending) if !entry.is_start() => ending,
        _ => entry.outcome,
    };
    let (standing, mut words) = match (ending, entry.failed_with()) {
        (Ending::Starting, _) if open.contains(&entry.call) => {
            (Standing::Running, "running".to_owned())
        }
        (Ending::Starting | Ending::Unknown | Ending::Cancelled | Ending::NotRun, _) => {
            (Standing::CutOff, "cut off".to_owned())
        }
        (Ending::Running, _) => (Standing::LeftAsJob, "left running as a job".to_owned()),
        (Ending::Done, _) if entry.job.is_some() => {
            let words = if entry.steps.is_empty() {
                "started as a job"
            } else {
                "done, with a step left as a job"
            };
            (Standing::LeftAsJob, words.to_owned())
        }
        (Ending::Done, None) => (Standing::Done, "done".to_owned()),
        (Ending::Done | Ending::Failed, Some(code)) => {
            (Standing::Failed, format!("failed with exit {code}"))
        }
        (Ending::Failed, None) => (Standing::Failed, "failed".to_owned()),
        (Ending::TimedOut, _) => (Standing::Failed, "timed out".to_owned()),
    };
    if let Some(index) = stopped_at {
        words += &format!(" at step {} of {}", index + 1, entry.steps.len());
    }
    match (entry.rollback, entry.guard.as_deref()) {
        (_, Some("reverted")) => (Standing::RolledBack, "reverted by the lockout guard".to_owned()),
        (_, Some(guard)) if guard.contains("failed") => {
            (Standing::Failed, format!("{words}, and its {guard}"))
        }
        (Some(RolledBack::Whole), _) => (Standing::RolledBack, words + ", and rolled back"),
        (Some(RolledBack::Partly), _) => (standing, words + ", and only partly rolled back"),
        (Some(RolledBack::Not), _) => (standing, words + ", and NOT rolled back"),
        (None, _) => (standing, words),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::audit::entry::Entry;
    use crate::audit::history::{Query, read};
    use crate::audit::log::Log;

    fn outcomes(lines: &[Value], words: &str) -> Vec<String> {
        let state = tempfile::tempdir().unwrap();
        let paths = ssh_mcp_protocol::paths::Paths::under(state.path());
        let log = Log::open(&paths);
        for line in lines {
            let mut entry = json!({"host": "me@web", "class": "change", "decision": "approved"});
            entry.as_object_mut().unwrap().extend(line.as_object().unwrap().clone());
            log.append(serde_json::from_value::<Entry>(entry).unwrap()).unwrap();
        }
        let query = Query { words: words.to_owned(), ..Query::latest(9) };
        let open = ["live".to_owned()];
        read(&paths.state, &query, &open).into_iter().map(|item| item.outcome).collect()
    }

    #[test]
    fn each_call_and_request_is_told_once_by_its_last_line() {
        let steps = |first, second| json!([{"summary": "a", "outcome": first}, {"summary": "b", "outcome": second}]);
        let start = |call| json!({"call": call, "outcome": "starting", "steps": steps("not run", "not run")});
        let step = |call| json!({"call": call, "step": 2, "outcome": "starting"});
        let parked =
            |id| json!({"call": "p", "request": id, "decision": "parked", "outcome": "not run"});
        let (old_start, old_end) = (json!({"outcome": "starting"}), json!({"outcome": "done"}));
        let rolled_back = json!({"call": "c", "outcome": "failed", "steps": steps("done", "failed"), "rollback": "whole"});
        for (lines, expected) in [
            (
                vec![json!({"call": "c", "outcome": "done", "exit_codes": [0, 3]})],
                "failed with exit 3",
            ),
            (vec![start("c"), step("c")], "cut off at step 2 of 2"),
            (vec![start("live"), step("live")], "running at step 2 of 2"),
            (vec![start("c"), step("c"), rolled_back], "failed at step 2 of 2, and rolled back"),
            (vec![parked("live")], "waiting for the person"),
            (vec![parked("r")], "never ran, as its request has lapsed"),
            (vec![parked("r"), json!({"call": "c", "request": "r", "outcome": "done"})], "done"),
            (vec![json!({"call": "c", "outcome": "done", "job": "j"})], "started as a job"),
            (vec![json!({"call": "c", "class": "read", "outcome": "done"})], ""),
            (vec![old_start.clone(), old_end.clone(), old_start.clone(), old_end], "done|done"),
            (vec![old_start], "cut off"),
        ] {
            assert_eq!(outcomes(&lines, "").join("|"), expected);
            assert_eq!(
                outcomes(&lines, &expected.replace('|', " ").to_uppercase()).join("|"),
                expected
            );
            assert_eq!(outcomes(&lines, "absent"), [""; 0]);
        }
    }
}
