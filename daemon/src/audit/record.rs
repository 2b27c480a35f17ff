//! The record of one call: a line in the audit log, and a row in the window.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use ssh_mcp_classify::Class;

use super::entry::{DecidedBy, Decision, Ending, Entry, RolledBack, SavedBy, StepEntry};
use super::here_documents::runs_input;
use super::history::{self, Item, Query};
use super::later_line::LaterLine;
use super::log::{Log, lines_with};
use super::redact::redact;
use crate::call::Call;
use crate::config::profiles::Profile;
use crate::inbox::Inbox;
use crate::inbox::messages::{self, Activity, now};
use crate::report::{Report, State};
use crate::support::secret::Secret;
use crate::support::threads::{off_thread, off_thread_if_large};
use crate::support::wording::{count, headline};

const MAX_STEP_CHARACTERS: usize = 160;
const MAX_DESCRIPTION_CHARACTERS: usize = 600;
/// The window gets every row at each update, so a row's details are kept short.
const MAX_DETAIL_CHARACTERS: usize = 1000;
const MAX_DETAILS: usize = 24;

/// One call on one host, from its arrival to its answer. It is logged even if the call panics.
pub struct CallRecord {
    log: Arc<Log>,
    inbox: Arc<Inbox>,
    /// `None` for a branch, which the window does not list.
    row: Option<u64>,
    /// The fields that say who called, which a branch shares.
    caller: Entry,
    put_back: Arc<OnceLock<Vec<Secret>>>,
    started: Instant,
    draft: Mutex<Draft>,
}

#[derive(Default)]
struct Draft {
    entry: Entry,
    secrets: Vec<Secret>,
    /// Set if the work on the host did not reach its end.
    interruption: Option<Ending>,
    is_finished: bool,
}

impl Draft {
    fn ending(&self, report: &Report) -> Ending {
        use Decision::{Allowed, Approved, Joined};
        let was_let_through =
            matches!(self.entry.decision, Decision::None | Allowed | Approved | Joined);
        match self.interruption {
            _ if !was_let_through => Ending::NotRun,
            Some(interruption) => interruption,
            None if report.state == State::Error => Ending::Failed,
            // An exit code tells of a failure by itself.
            None if report.state == State::Failed
                && self.entry.class > Some(Class::Read)
                && self.entry.failed_with().is_none() =>
            {
                Ending::Failed
            }
            None => Ending::Done,
        }
    }
}

impl CallRecord {
    pub fn begin(log: &Arc<Log>, inbox: &Arc<Inbox>, call: &Call, tool: &str) -> Arc<Self> {
        let client = headline(&call.session.info.client, 100);
        let tool = headline(tool, 100);
        let row = inbox.add_activity(Activity {
            call: call.change_id(),
            started_at: now(),
            client: client.clone(),
            tool: tool.clone(),
            ..Activity::default()
        });
        let directory = call.session.info.directory.display().to_string();
        let caller = Entry {
            session: call.session.id,
            call: call.change_id(),
            request: call.caller.revives.as_ref().map(|ticket| ticket.id.clone()),
            client,
            directory,
            ..Entry::default()
        };
        Self::new(log, inbox, Some(row), caller, call.put_back.clone(), tool)
    }

    /// A record of its own for one part of this call, such as one host of a fleet.
    pub fn branch(&self, tool: &str) -> Arc<Self> {
        let (caller, put_back) = (self.caller.clone(), self.put_back.clone());
        Self::new(&self.log, &self.inbox, None, caller, put_back, tool.to_owned())
    }

    /// A record for one step of this call, which was decided along with the call. A rollback is step 0.
    pub fn of_step(&self, number: usize, tool: &str) -> Arc<Self> {
        let step = self.branch(tool);
        let whole = self.draft.lock();
        let mut draft = step.draft.lock();
        draft.entry.step = Some(number);
        draft.entry.request = None;
        draft.entry.profile = whole.entry.profile.clone();
        draft.entry.host = whole.entry.host.clone();
        draft.entry.container = whole.entry.container.clone();
        draft.entry.description = whole.entry.description.clone();
        draft.secrets = whole.secrets.clone();
        draft.entry.decision = whole.entry.decision;
        draft.entry.decided_by = whole.entry.decided_by;
        draft.entry.phone = whole.entry.phone.clone();
        drop(draft);
        step
    }

    /// The text with this call's secrets masked.
    pub fn masked(&self, text: &str) -> String {
        redact(text, &self.draft.lock().secrets)
    }

    fn new(
        log: &Arc<Log>,
        inbox: &Arc<Inbox>,
        row: Option<u64>,
        caller: Entry,
        put_back: Arc<OnceLock<Vec<Secret>>>,
        tool: String,
    ) -> Arc<Self> {
        let draft = Draft { entry: Entry { tool, ..caller.clone() }, ..Draft::default() };
        Arc::new(Self {
            log: log.clone(),
            inbox: inbox.clone(),
            row,
            caller,
            put_back,
            started: Instant::now(),
            draft: Mutex::new(draft),
        })
    }

    fn show(&self, edit: impl FnOnce(&mut Activity)) {
        if let Some(row) = self.row {
            self.inbox.update_activity(row, edit);
        }
    }

    pub fn set_host_count(&self, hosts: usize) {
        self.show(|row| row.host = count(hosts as u64, "host"));
    }

    pub fn set_profile(&self, profile: &Profile) {
        let login = &profile.login;
        let mut draft = self.draft.lock();
        draft.entry.profile = Some(profile.name.clone());
        draft.entry.host = Some(login.to_string());
        draft.entry.container = login.container.clone();
        draft.secrets =
            [login.secrets(), self.put_back.get().cloned().unwrap_or_default()].concat();
        self.show(|row| row.host = profile.name.clone());
    }

    /// The summary, with its secrets masked.
    pub fn summary(&self) -> String {
        self.draft.lock().entry.summary.clone()
    }

    pub fn set_summary(&self, summary: &str) {
        let mut draft = self.draft.lock();
        let inside = draft.entry.container.as_ref().map(|name| format!("in {name}: "));
        draft.entry.summary = inside.unwrap_or_default() + &redact(summary, &draft.secrets);
        self.show(|row| row.summary = draft.entry.summary.clone());
    }

    /// If `summary` is empty, the first command stands for it.
    pub async fn set_plan(
        &self,
        summary: &str,
        commands: Vec<String>,
        class: Class,
        privileged: bool,
    ) {
        let secrets = self.draft.lock().secrets.clone();
        let bytes = commands.iter().map(String::len).sum();
        let mask = move || commands.iter().map(|command| redact(command, &secrets)).collect();
        let commands: Vec<String> = off_thread_if_large(bytes, mask).await;
        // Shorten the command after masking it: a secret cut in half would match no pattern.
        match commands.first() {
            Some(first) if summary.is_empty() => {
                self.set_summary(&summarise(first, commands.len()))
            }
            _ => self.set_summary(summary),
        }
        let entry = &mut self.draft.lock().entry;
        entry.commands = commands;
        entry.class = Some(class);
        entry.privileged = privileged;
        self.show(|row| row.class = Some(class));
    }

    pub async fn set_circumstances(
        &self,
        cwd: Option<String>,
        input: Option<String>,
        why: Option<&str>,
    ) {
        let (commands, secrets) = {
            let draft = self.draft.lock();
            (draft.entry.commands.clone(), draft.secrets.clone())
        };
        let input_bytes = input.as_ref().map(String::len);
        let mask = move || {
            let is_run = input.is_some() && commands.iter().all(|command| runs_input(command));
            input.filter(|_| is_run).map(|input| redact(&input, &secrets))
        };
        let input = off_thread_if_large(input_bytes.unwrap_or(0), mask).await;
        let why = why
            .map(|why| headline(&self.masked(&headline(why, 10_000)), MAX_DESCRIPTION_CHARACTERS));
        let entry = &mut self.draft.lock().entry;
        (entry.cwd, entry.input, entry.input_bytes) = (cwd, input, input_bytes);
        entry.description = why.or(entry.description.take());
    }

    pub async fn set_steps(&self, lines: Vec<String>) {
        let secrets = self.draft.lock().secrets.clone();
        let bytes = lines.iter().map(String::len).sum();
        let step = move |line: &String| StepEntry {
            summary: headline(&redact(line, &secrets), MAX_STEP_CHARACTERS),
            outcome: Ending::NotRun,
        };
        let steps = off_thread_if_large(bytes, move || lines.iter().map(step).collect()).await;
        self.draft.lock().entry.steps = steps;
    }

    /// Takes over how a step has ended, from the step's own record.
    pub fn end_step(&self, step: &Self, report: &Report) {
        let (number, ending, job) = {
            let draft = step.draft.lock();
            (draft.entry.step.unwrap_or_default(), draft.ending(report), draft.entry.job.clone())
        };
        let has_failed = ending == Ending::Done && report.state != State::Done;
        let entry = &mut self.draft.lock().entry;
        entry.job = job.or(entry.job.take());
        if let Some(step) = entry.steps.get_mut(number.wrapping_sub(1)) {
            step.outcome = if has_failed { Ending::Failed } else { ending };
        }
    }

    pub fn set_rollback(&self, rollback: RolledBack) {
        self.draft.lock().entry.rollback = Some(rollback);
    }

    pub fn set_request(&self, id: &str) {
        self.draft.lock().entry.request = Some(id.to_owned());
    }

    pub fn set_phone(&self, name: Option<String>) {
        self.draft.lock().entry.phone = name;
    }

    pub fn set_mounts(&self, digest: String) {
        self.draft.lock().entry.mounts = Some(digest);
    }

    pub fn set_job(&self, id: &str) {
        self.draft.lock().entry.job = Some(id.to_owned());
    }

    /// For what becomes of the call's request once the call has ended.
    pub fn for_later(&self) -> LaterLine {
        LaterLine { log: self.log.clone(), entry: Arc::new(self.entry(Ending::NotRun)) }
    }

    pub async fn history(&self, query: Query) -> Vec<Item> {
        let (state, open) = (self.log.state.clone(), self.inbox.open_ids());
        off_thread(move || history::read(&state, &query, &open)).await
    }

    pub fn set_change(&self, id: String, saved_by: SavedBy) {
        let entry = &mut self.draft.lock().entry;
        (entry.change_id, entry.saved_by) = (Some(id), Some(saved_by));
    }

    /// The id of the change, if any of it is saved.
    pub fn saved_change(&self) -> Option<String> {
        self.draft.lock().entry.saved_change()
    }

    pub fn set_effects(&self, effects: Vec<String>, reinstall: Option<String>) {
        let entry = &mut self.draft.lock().entry;
        (entry.effects, entry.reinstall) = (effects, reinstall);
    }

    pub fn set_guard(&self, result: String) {
        self.draft.lock().entry.guard = Some(result);
    }

    /// What the log holds about an earlier call's change.
    pub async fn lines_of_change(&self, id: &str) -> Vec<Entry> {
        self.lines_with("change_id", id).await
    }

    pub async fn lines_with(&self, field: &'static str, value: &str) -> Vec<Entry> {
        let (state, value) = (self.log.state.clone(), value.to_owned());
        off_thread(move || lines_with(&state, field, &value)).await
    }

    pub fn set_decision(&self, decision: Decision, by: DecidedBy) {
        let entry = &mut self.draft.lock().entry;
        (entry.decision, entry.decided_by) = (decision, by);
    }

    pub fn add_exit_code(&self, code: Option<i32>) {
        self.draft.lock().entry.exit_codes.push(code);
    }

    /// For a command that is about to be repeated.
    pub fn forget_results(&self) {
        let mut draft = self.draft.lock();
        draft.entry.exit_codes.clear();
        draft.interruption = None;
    }

    pub fn is_change(&self) -> bool {
        self.draft.lock().entry.class > Some(Class::Read)
    }

    pub fn set_interruption(&self, ending: Ending) {
        self.draft.lock().interruption = Some(ending);
    }

    pub fn set_progress(&self, done: u64, total: u64) {
        self.show(|row| row.count = Some((done, total)));
    }

    /// Puts the decision on disk, before anything runs.
    pub async fn commit(&self) -> io::Result<()> {
        let (log, entry) = (self.log.clone(), self.entry(Ending::Starting));
        off_thread(move || log.append(entry)?.sync_data()).await
    }

    /// Like [`Self::commit`], for a change that nobody was asked about. It does not wait for the disk.
    pub async fn announce(&self) -> io::Result<()> {
        let (log, entry) = (self.log.clone(), self.entry(Ending::Starting));
        off_thread(move || log.append(entry).map(drop)).await
    }

    fn entry(&self, outcome: Ending) -> Entry {
        Entry { outcome, ..self.draft.lock().entry.clone() }
    }

    /// Returns once the line is in the log, so that whoever has the answer can find it there.
    pub async fn finish(&self, report: &Report) {
        let ending = self.draft.lock().ending(report);
        if let Some(append) = self.close(ending) {
            off_thread(append).await;
        }
    }

    /// Ends the window's row, and gives the work of writing the line. `None` the second time.
    fn close(&self, ending: Ending) -> Option<impl FnOnce() + Send + use<>> {
        let mut draft = self.draft.lock();
        if draft.is_finished {
            return None;
        }
        draft.is_finished = true;
        let milliseconds = self.started.elapsed().as_millis() as u64;
        let entry = Entry { ms: milliseconds, outcome: ending, ..draft.entry.clone() };
        let outcome = entry.result();
        let good = ending == Ending::Done && entry.failed_with().is_none();
        let shown = messages::Ending { good, outcome, milliseconds };
        self.show(|row| {
            let details = entry.details().into_iter().rev().take(MAX_DETAILS).rev();
            let shortened = |(label, text): (String, String)| {
                (label, text.chars().take(MAX_DETAIL_CHARACTERS).collect())
            };
            row.details = details.map(shortened).collect();
            row.change_id = entry.saved_change();
        });
        let (log, inbox, row) = (self.log.clone(), self.inbox.clone(), self.row);
        Some(move || {
            if let Err(error) = log.append(entry) {
                tracing::error!("a call is missing from the audit log: {error}");
                inbox.touch();
            }
            // The history would take a call for cut off that is neither under way nor in the log.
            if let Some(row) = row {
                inbox.update_activity(row, |row| row.ending = Some(shown));
            }
        })
    }
}

impl Drop for CallRecord {
    fn drop(&mut self) {
        if let Some(append) = self.close(Ending::Unknown) {
            tokio::task::spawn_blocking(append);
        }
    }
}

/// One line for a batch of `count` commands.
fn summarise(first: &str, count: usize) -> String {
    let line = headline(first, 200);
    if count > 1 { format!("{line}  (+{} more)", count - 1) } else { line }
}
