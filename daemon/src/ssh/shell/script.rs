//! Running our own scripts. Their text is fixed, and values reach them only as quoted inputs.

use std::marker::PhantomData;
use std::time::Duration;

use itertools::Itertools;
use ssh_mcp_host::Program;

use super::around::Around;
use super::frame::{self, DASH, DASH_IN_NEW_SESSION, Input, Reuse, Work};
use super::framing::Marker;
use super::process::{Process, Ready};
use crate::plan::RunAs;
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::connection::facts::Elevator;
use crate::ssh::error::HostError;
use crate::ssh::sudo;
use crate::ssh::sudo::rights::Need;
use crate::support::quote::{quote, quote_all};

const DEFAULT_TIME: Duration = Duration::from_secs(30);
const MAX_OUTPUT_BYTES: usize = 12 << 20;

/// Makes scripts that read and scripts that change into two types.
pub trait ScriptKind {
    /// Such a script leaves nothing behind, so it may be tried again and its shell may be reused.
    const IS_READ: bool;
}

/// The name of a shell variable, and its value.
pub type Variable = (&'static str, String);

#[derive(Clone)]
pub struct Script<Kind> {
    program: Program,
    variables: Vec<Variable>,
    list: Vec<String>,
    records: Vec<Vec<Variable>>,
    time_limit: Option<Duration>,
    takes_input: bool,
    is_apart: bool,
    pub max_output_bytes: usize,
    kind: PhantomData<fn() -> Kind>,
}

impl<Kind: ScriptKind> Script<Kind> {
    pub fn new(program: Program) -> Self {
        Self {
            program,
            variables: Vec::new(),
            list: Vec::new(),
            records: Vec::new(),
            time_limit: Some(DEFAULT_TIME),
            takes_input: false,
            is_apart: false,
            max_output_bytes: MAX_OUTPUT_BYTES,
            kind: PhantomData,
        }
    }

    /// Gives the script a shell variable. If it is set twice, the later value holds.
    pub fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.variables.push((name, value.to_string()));
        self
    }

    /// The variable is empty if there is no value.
    pub fn set_optional(self, name: &'static str, value: Option<impl ToString>) -> Self {
        self.set(name, value.map(|value| value.to_string()).unwrap_or_default())
    }

    /// Gives the script a list of like things, such as paths, as `"$@"`.
    pub fn list(mut self, items: impl IntoIterator<Item = impl ToString>) -> Self {
        self.list = items.into_iter().map(|item| item.to_string()).collect();
        self
    }

    /// Adds a group of variables. In the script, `for_each_record COMMAND` sets each group in turn.
    pub fn record(mut self, variables: Vec<Variable>) -> Self {
        self.records.push(variables);
        self
    }

    /// The script reads what is written to its process. It must print a mark before each read, and
    /// nothing may be sent before that mark, since a shell reads ahead.
    pub fn taking_input(self) -> Self {
        Self { takes_input: true, ..self }
    }

    /// Where the host allows it, the script runs under dash and in a process session of its own. This
    /// is for a long script that is not cancelled, and whose background processes print nothing.
    pub fn apart(self) -> Self {
        Self { is_apart: true, ..self }
    }

    /// The script is stopped once it has printed more than this.
    pub fn keeping(self, max_output_bytes: usize) -> Self {
        Self { max_output_bytes, ..self }
    }

    pub fn within(self, time_limit: impl Into<Option<Duration>>) -> Self {
        Self { time_limit: time_limit.into(), ..self }
    }

    pub fn into_around(self, is_required: bool) -> Around {
        Around { script: self.text(&["moment"]), is_required }
    }

    /// For a script that something on the host runs later, with nobody reading its marks.
    pub fn into_text(self) -> String {
        format!("marker=unread\n{}", self.text(&[]))
    }

    fn holds_nul(&self) -> bool {
        let variables = self.variables.iter().chain(self.records.iter().flatten());
        variables.map(|(_name, value)| value).chain(&self.list).any(|value| value.contains('\0'))
    }

    /// The program after its inputs, apart from those that are `set_outside` of this text.
    fn text(&self, set_outside: &[&str]) -> String {
        let is_set = |input| self.variables.iter().any(|(name, _)| name == input);
        for input in self.program.inputs {
            debug_assert!(is_set(input) || set_outside.contains(input), "{input} is not set");
        }
        let assign = |variables: &[Variable]| {
            variables.iter().map(|(name, value)| format!("{name}={}", quote(value))).join(" ")
        };
        let mut text = format!("{}\nset -- {}\n", assign(&self.variables), quote_all(&self.list));
        if !self.records.is_empty() {
            let calls = self.records.iter().map(|record| assign(record) + "\n\"$1\"").join("\n");
            text += &format!("for_each_record() {{\n{calls}\n}}\n");
        }
        text + self.program.text
    }

    pub(in crate::ssh) async fn start_in(&self, shell: Ready) -> Result<Process, HostError> {
        let work = self.work_for(&shell)?;
        shell.start(work).await
    }

    fn work_for(&self, shell: &Ready) -> Result<Work, HostError> {
        let facts = shell.connection.facts()?;
        let owner = shell.lease.shell.user;
        let marker = Marker::random()?;
        let mut text = format!("marker={marker}\n{}", self.text(&[]));
        let mut reuse = if Kind::IS_READ && !owner.is_root() { Reuse::Yes } else { Reuse::IfAlone };
        let can_be_apart =
            facts.has_dash && facts.has_bash && shell.connection.mode == ChannelMode::Pipes;
        if self.is_apart && can_be_apart {
            // A script that takes input can be cancelled at any time, and a cancel goes by the session.
            let has_own_session = facts.has_setsid && !self.takes_input;
            let dash = if has_own_session { DASH_IN_NEW_SESSION } else { DASH };
            if let Some(under_dash) = frame::under_dash(dash, &text) {
                text = under_dash;
                reuse = if has_own_session { Reuse::Yes } else { reuse };
            }
        }
        let (piece, input, reuse) = if self.takes_input {
            (format!("( {text} )"), Input::Stream, Reuse::No)
        } else {
            (format!("( {text} ) </dev/null"), Input::Nothing, reuse)
        };
        let time_limit = self.time_limit;
        Ok(Work { pieces: vec![piece], marker, input, reuse, owner, time_limit })
    }
}

impl CallConnection {
    pub async fn start<Kind: ScriptKind>(
        &self,
        script: &Script<Kind>,
        run_as: RunAs,
    ) -> Result<Process, HostError> {
        if script.holds_nul() {
            return Err(HostError::Other("an argument holds a NUL byte".into()));
        }
        let shell = if run_as.is_root() && self.facts()?.elevator != Elevator::AlreadyRoot {
            sudo::root_shell(self).await.map_err(|error| error.explained(self))?
        } else {
            Ready::new(self, self.shell().await?)
        };
        script.start_in(shell).await
    }

    /// Starts a script as root with no handshake, and spends no shell on it. `None` unless sudo is
    /// known to allow that. If it refuses after all, the script fails with no output.
    pub async fn start_through_free_sudo<Kind: ScriptKind>(
        &self,
        script: &Script<Kind>,
    ) -> Option<Process> {
        let facts = self.facts().ok().filter(|facts| facts.elevator == Elevator::SudoOrDoas)?;
        let rights = self.rights(Need::Planning).await.ok()?;
        if !rights.allows_no_handshake(self) || script.holds_nul() {
            return None;
        }
        let shell = Ready::new(self, self.shell().await.ok()?);
        let mut work = script.work_for(&shell).ok()?;
        work.pieces[0] = frame::through_sudo(&work.pieces[0], &work.marker, facts);
        let work = Work { owner: RunAs::Root, reuse: Reuse::IfAlone, ..work };
        let mut process = shell.start(work).await.ok()?;
        process.await_sudo();
        Some(process)
    }
}
