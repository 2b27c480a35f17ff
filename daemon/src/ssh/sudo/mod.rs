//! Getting past sudo or doas: choosing a password, and asking the person for one if need be.
//! The exchange itself is in `handshake`, and `failure` says why one failed.

pub(super) mod arguments;
mod failure;
mod handshake;
pub(super) mod messages;
pub(super) mod rights;
pub(super) mod sudoers;

use futures_util::FutureExt;

use self::handshake::Handshake;
use self::rights::{Doas, Need, Program, Rights, Sudo};
use crate::plan::RunAs;
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::connection::pool::Lease;
use crate::ssh::error::{Halt, HostError};
use crate::ssh::login::attempt::Attempt;
use crate::ssh::login::new_keys::Trust;
use crate::ssh::login::secret_request::{Purpose, SecretRequest};
use crate::ssh::shell::framing::Marker;
use crate::ssh::shell::output::Output;
use crate::ssh::shell::process::Ready;
use crate::ssh::shell::script::{Script, ScriptKind};

pub const NO_WAY_TO_ROOT: &str =
    "this host has neither sudo nor doas for this login; use a root login or drop sudo";

/// What sudo or doas is run for.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    RootShell(Program),
    /// The login's own shell has sudo cache the password, runs `work`, and prints the closing marks
    /// with `marker`. Any sudo inside `work` then needs no password.
    CachedPassword {
        work: &'a str,
        marker: &'a Marker,
    },
}

impl Goal<'_> {
    /// A root shell by whichever program suits the host.
    pub fn root_shell(rights: &Rights) -> Result<Self, SudoError> {
        rights.program().map(Self::RootShell).ok_or_else(|| SudoError::because(NO_WAY_TO_ROOT))
    }

    fn program(self) -> Program {
        match self {
            Self::RootShell(program) => program,
            Self::CachedPassword { .. } => Program::Sudo,
        }
    }

    /// `None` if only trying will tell.
    fn needs_password(self, rights: &Rights) -> Option<bool> {
        match (self, &rights.sudo) {
            (Self::RootShell(Program::Doas), _) => Some(rights.doas != Doas::Free),
            (_, Sudo::Absent | Sudo::Unknown) => None,
            (_, Sudo::NeedsPassword) => Some(true),
            (Self::RootShell(_), Sudo::Listed(sudoers)) => Some(!sudoers.frees_root_shell()),
            (Self::CachedPassword { .. }, Sudo::Listed(sudoers)) => Some(!sudoers.never_asks()),
        }
    }
}

pub enum SudoError {
    PasswordRequired,
    /// The string is sudo's message, here and in the next variant.
    TerminalRequired(String),
    /// sudoers does not allow this command.
    NotAllowed(String),
    /// sudo took the password, and asked for it again at once.
    NotCached,
    Other(HostError),
}

impl<Cause: Into<HostError>> From<Cause> for SudoError {
    fn from(cause: Cause) -> Self {
        Self::Other(cause.into())
    }
}

impl SudoError {
    pub fn because(reason: impl Into<String>) -> Self {
        Self::Other(HostError::Sudo(reason.into()))
    }

    /// The error for a caller that has no other way to try.
    pub fn explained(self, connection: &CallConnection) -> HostError {
        let reason = match self {
            Self::PasswordRequired => "sudo wants a password".into(),
            Self::TerminalRequired(message) => {
                format!("sudo wants a terminal, although it had one. sudo said: {message}")
            }
            Self::NotAllowed(message) => format!(
                "sudoers does not allow a root shell for this login. If it names single commands, \
                 send one of them through ssh_exec with no pipe, variable or redirection. \
                 sudo said: {message}"
            ),
            Self::NotCached => "sudo on this host asks for the password every time, as with \
                 timestamp_timeout=0, so only a lone sudo command with no variable, ~, pipe or \
                 redirection can be given it. Drop sudo from the text and pass sudo: true"
                .into(),
            Self::Other(HostError::Sudo(reason)) => reason,
            Self::Other(error) => return error,
        };
        if let Ok(facts) = connection.facts() {
            facts.rights.doubt();
        }
        HostError::Sudo(reason)
    }
}

/// A root shell by whichever program suits the host.
pub async fn root_shell(connection: &CallConnection) -> Result<Ready, SudoError> {
    if let Some(ready) = kept_root_shell(connection) {
        return Ok(ready);
    }
    if connection.facts()?.container.is_some() {
        return Ok(Ready::new(connection, connection.fresh_shell(RunAs::Root).await?));
    }
    let rights = connection.rights(Need::Running).await?;
    authenticate(connection, &rights, Goal::root_shell(&rights)?).await
}

/// The root shell that an earlier part of the same call has left.
pub fn kept_root_shell(connection: &CallConnection) -> Option<Ready> {
    let lease = connection.root_shell.take(&connection.shared);
    let lease = lease.filter(|_| connection.mode == ChannelMode::Pipes)?;
    Some(Ready::new(connection, lease))
}

/// Gets past sudo or doas. If it wants a password and none is known, it asks the person.
pub async fn authenticate(
    connection: &CallConnection,
    rights: &Rights,
    goal: Goal<'_>,
) -> Result<Ready, SudoError> {
    let mut rights = rights.clone();
    let mut needs_password = goal.needs_password(&rights);
    // The rules may have changed since they were read. Each demand is met once.
    loop {
        // The person is asked before sudo starts, so that no shell waits for them.
        if needs_password == Some(true) {
            obtain_password(connection).await?;
        }
        let suited = rights.suited_to(goal.program(), connection);
        let mut shell = suited.shell().await;
        if suited.mode != connection.mode {
            shell = shell.map_err(without_terminal);
        }
        let lease = shell?;
        let attempt = known_password(connection, needs_password).await;
        // Another call may have had the password rejected meanwhile.
        if attempt.is_none() && needs_password == Some(true) {
            continue;
        }
        let mut handshake = Handshake::new(&suited, &rights, goal, attempt)?;
        handshake.may_ask_person = true;
        handshake.hides_terminal = suited.mode != connection.mode;
        match handshake.run(lease).boxed().await {
            Err(SudoError::PasswordRequired) if needs_password != Some(true) => {
                connection.facts()?.rights.doubt();
                rights.doas = Doas::NeedsPassword;
                needs_password = Some(true);
            }
            Err(SudoError::TerminalRequired(_)) if !rights.sudo_needs_terminal => {
                connection.facts()?.rights.amend(|known| known.sudo_needs_terminal = true);
                rights.sudo_needs_terminal = true;
            }
            outcome => return outcome,
        }
    }
}

/// Makes the given shell a root shell, if that is possible without the person. Otherwise it may
/// give the shell back unused.
pub async fn root_shell_without_asking(
    connection: &CallConnection,
    rights: &Rights,
    mut lease: Lease,
) -> Result<Ready, Option<Lease>> {
    let Ok(goal) = Goal::root_shell(rights) else { return Err(Some(lease)) };
    let needs_password = goal.needs_password(rights);
    let attempt = known_password(connection, needs_password).await;
    if attempt.is_none() && needs_password == Some(true) {
        return Err(Some(lease));
    }
    let suited = rights.suited_to(goal.program(), connection);
    if suited.mode != connection.mode {
        // Its session may be the last one that the host allows.
        drop(lease);
        lease = suited.shell().await.map_err(|_| None)?;
    }
    let handshake = Handshake::new(&suited, rights, goal, attempt).map_err(|_| None)?;
    handshake.run(lease).await.map_err(|_| None)
}

fn without_terminal(error: HostError) -> HostError {
    match error {
        HostError::Other(reason) => HostError::Sudo(format!(
            "sudo under requiretty, or doas with a password, needs a terminal, but {reason}. \
             Have the person allow one in sshd, or lift that demand"
        )),
        error => error,
    }
}

/// A script that asks the host about its settings.
struct Inquiry;

impl ScriptKind for Inquiry {
    const IS_READ: bool = true;
}

async fn inquire(
    connection: &CallConnection,
    lease: Lease,
    script: &Script<Inquiry>,
) -> Result<Output, HostError> {
    let mut process = script.start_in(Ready::new(connection, lease)).await?;
    // A cancel would send TERM, at which a sudo that is at its prompt counts a failure.
    process.outlast_cancellation();
    process.output(script.max_output_bytes).await.map_err(|halt| match halt {
        Halt::LinkLost => HostError::LinkLost,
        halt => HostError::Sudo(format!("sudo did not say what this login may do: {halt}")),
    })
}

fn password_request(connection: &CallConnection) -> SecretRequest<'_> {
    let login = &connection.shared.login;
    SecretRequest {
        purpose: Purpose::Sudo,
        login,
        on_file: connection.sudo_password.as_ref().or(connection.local_sudo_password.get()),
        asker: format!("sudo on {login}"),
        prompt: "Password:",
    }
}

fn has_password(connection: &CallConnection) -> bool {
    connection.shared.key_trust() == Trust::Confirmed
        && connection.shared.launcher.password_attempts.knows(&password_request(connection))
}

async fn known_password(connection: &CallConnection, is_needed: Option<bool>) -> Option<Attempt> {
    if is_needed == Some(false) || connection.shared.key_trust() != Trust::Confirmed {
        return None;
    }
    let password_attempts = &connection.shared.launcher.password_attempts;
    password_attempts.try_known(&password_request(connection)).await
}

/// Has the person type the password if need be, and leaves it where [`known_password`] finds it.
async fn obtain_password(connection: &CallConnection) -> Result<(), SudoError> {
    let confirmed = connection.shared.confirm_key(&connection.call).await;
    confirmed
        .map_err(|reason| SudoError::because(format!("sudo wants a password, but {reason}")))?;
    if has_password(connection) {
        return Ok(());
    }
    let password_attempts = &connection.shared.launcher.password_attempts;
    let request = password_request(connection);
    let mut missing = request.why_missing();
    if request.login.local_home.is_none() {
        // The attempt is given up unused, so that it blocks nobody while this call waits for a
        // shell.
        if let Err(reason) = password_attempts.try_known_or_ask(&request, &connection.call).await {
            missing = reason;
        }
    } else {
        // The password of this machine is kept for this one call only.
        match password_attempts.ask(&request, &connection.call).await {
            Ok(password) => drop(connection.local_sudo_password.set(password)),
            Err(reason) => missing = format!("{} wants a password; {reason}", request.asker),
        }
    }
    if has_password(connection) {
        return Ok(());
    }
    Err(SudoError::because(format!("{missing}. Else allow the command in sudoers, or drop sudo")))
}
