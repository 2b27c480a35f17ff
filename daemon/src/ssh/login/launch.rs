//! Logging in: running the system's ssh until it is a ControlMaster in the background.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use ssh_mcp_protocol::paths;
use tokio::net::UnixListener;
use tokio::process::Child;
use tokio::time::{sleep, timeout};

use super::command_line::{DIRECT_OPTIONS, NEW_KEY_OPTIONS, PROXY_OPTIONS};
use super::conversation::{Conversation, LoginOutcome};
use super::diagnosis::{Cause, Diagnosis};
use super::environment::Environment;
use super::following::{SshEnd, follow};
use super::key_check::KeyCheck;
use super::messages::{Messages, last_words};
use super::new_keys::NewKeys;
use super::password_attempts::PasswordAttempts;
use super::proxy::{Proxy, ProxyQueues, Turn};
use super::secret_request::SecretRequest;
use super::{address, askpass};
use crate::call::Call;
use crate::config::profiles::Login;
use crate::inbox::Inbox;
use crate::ssh::connection::backoff::CredentialsVersion;
use crate::ssh::connection::master::Master;
use crate::ssh::connection::master_process;
use crate::ssh::error::HostError;

/// How long to wait for the end of ssh's stderr, which a child of ssh may hold open.
const STDERR_WAIT: Duration = Duration::from_secs(1);
/// The waits before each new try at a server that closed the connection before its greeting. A busy
/// sshd does that, and has seen no credentials by then.
const RETRY_DELAYS: [Duration; 3] =
    [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];
const NO_AGENT_HINT: &str =
    " No SSH agent was found; pass SSH_AUTH_SOCK to ssh-mcp if the key is in one.";

pub struct Launcher {
    pub password_attempts: PasswordAttempts,
    pub new_keys: Arc<NewKeys>,
    pub proxy_queues: ProxyQueues,
    /// The logins whose sudo has demanded a terminal.
    pub sudo_needs_terminal: parking_lot::Mutex<std::collections::HashSet<String>>,
    /// Holds the control sockets and the askpass sockets.
    pub directory: PathBuf,
    /// The path of this program. It is found at start-up, since an upgrade may replace the file.
    pub askpass_program: PathBuf,
}

pub struct LoginFailure {
    pub error: HostError,
    pub retry: Retry,
}

/// When a failed login may be tried again.
#[derive(Clone, Copy, PartialEq)]
pub enum Retry {
    /// This includes a refused password, which [`PasswordAttempts`] keeps from being sent again.
    NextCall,
    /// In this call, after a moment.
    Shortly,
    /// After a wait, since the host refused a key.
    AfterHostBackoff,
    /// After a wait that holds for every host behind the same proxy.
    AfterProxyBackoff,
}

impl<Source: Into<HostError>> From<Source> for LoginFailure {
    fn from(source: Source) -> Self {
        Self { error: source.into(), retry: Retry::NextCall }
    }
}

impl Launcher {
    /// The same launcher, with no memory of refused logins and no effect on ours.
    pub fn without_history(&self, inbox: Arc<Inbox>) -> Self {
        Self {
            password_attempts: PasswordAttempts::new(inbox),
            new_keys: self.new_keys.clone(),
            proxy_queues: ProxyQueues::default(),
            sudo_needs_terminal: self.sudo_needs_terminal.lock().clone().into(),
            directory: self.directory.clone(),
            askpass_program: self.askpass_program.clone(),
        }
    }

    pub async fn log_in(&self, login: &Login, call: &Call) -> Result<Master, LoginFailure> {
        let environment = Environment::of(call).await?;
        // Asking ssh costs a process and runs the config's `Match exec` lines once more.
        let mut proxy = None;
        if environment.config.may_name_proxy && !login.ignore_user_config {
            let address = address::resolve(login, environment.command(login, &["-G"])?).await;
            // If the config is at fault, the login itself fails and says so.
            proxy = address.ok().and_then(|address| address.via);
        }
        let launch = Launch { launcher: self, login, call, environment, proxy };
        if login.key.is_none() {
            let password = SecretRequest::login_password(login);
            let obtainable = self.password_attempts.check_obtainable(&password, call).await;
            obtainable.map_err(|reason| launch.unanswered_error(&reason))?;
        }
        launch.run_in_turn().await
    }
}

/// One login that is under way.
struct Launch<'a> {
    launcher: &'a Launcher,
    login: &'a Login,
    call: &'a Call,
    environment: Environment,
    proxy: Option<Proxy>,
}

impl Launch<'_> {
    async fn run_in_turn(&self) -> Result<Master, LoginFailure> {
        let Some(proxy) = &self.proxy else { return self.run_with_retries(&mut None).await };
        let queue = self.launcher.proxy_queues.of(proxy, self.login);
        let Environment { config, agent, .. } = &self.environment;
        let credentials = CredentialsVersion::of_proxy(config, agent.as_deref());
        let mut turn = Some(queue.wait_for_turn(credentials).await?);
        let outcome = self.run_with_retries(&mut turn).await;
        if let Some(turn) = turn {
            match &outcome {
                Err(LoginFailure { error, retry: Retry::AfterProxyBackoff }) => {
                    turn.refused(error.clone());
                }
                _ => turn.not_refused(),
            }
        }
        outcome
    }

    async fn run_with_retries(&self, turn: &mut Option<Turn<'_>>) -> Result<Master, LoginFailure> {
        for delay in RETRY_DELAYS {
            match self.run_ssh(turn).await {
                Err(failure) if failure.retry == Retry::Shortly => sleep(delay).await,
                outcome => return outcome,
            }
        }
        self.run_ssh(turn).await
    }

    async fn run_ssh(&self, turn: &mut Option<Turn<'_>>) -> Result<Master, LoginFailure> {
        let Launcher { directory, password_attempts, .. } = self.launcher;
        paths::claim_directory(directory)?;
        let control_socket = master_process::new_socket_path(directory)?;
        let askpass = tempfile::Builder::new()
            .prefix("a")
            .make_in(directory, |path| UnixListener::bind(path))?;
        let mut ssh = self.spawn_ssh(&control_socket, askpass.path())?;
        // Without `ControlPersist`, a master would stay for good if the daemon died meanwhile.
        let _watchdog = match (&self.proxy, ssh.id()) {
            (Some(_), Some(group)) => master_process::spawn_group_watchdog(group).ok(),
            _ => None,
        };
        let mut messages = Messages::new(ssh.stderr.take());
        let key_check = KeyCheck::new(self.launcher, &self.environment, self.login, self.call);
        let mut conversation =
            Conversation::new(self.login, password_attempts, key_check, self.call, ssh.id());

        match follow(&mut ssh, askpass.as_file(), &mut messages, &mut conversation, turn).await? {
            SshEnd::LoggedIn => {
                let needs_person = conversation.needs_person;
                let key_check = conversation.finish(LoginOutcome::LoggedIn);
                // A proxy keeps the pipe, and would block or die if nobody read it.
                tokio::spawn(async move { messages.read_to_end().await });
                let mut master = Master::attach(control_socket, self.login.forward_agent).await?;
                master.needed_person = needs_person;
                master.new_key =
                    key_check.finish().await.map_err(|reason| self.unanswered_error(&reason))?;
                Ok(master)
            }
            SshEnd::Failed => {
                let _ = timeout(STDERR_WAIT, messages.read_to_end()).await;
                Err(self.failure(&messages.all(), conversation))
            }
            SshEnd::Unanswered(reason) => {
                conversation.finish(LoginOutcome::Undecided);
                Err(self.unanswered_error(&reason).into())
            }
            SshEnd::Silent => {
                conversation.finish(LoginOutcome::Undecided);
                Err(self.silence_error(&messages.since_prompt()).into())
            }
        }
    }

    fn spawn_ssh(&self, control_socket: &Path, askpass_socket: &Path) -> Result<Child, HostError> {
        // ssh expands `%` in a control path.
        let control_path = control_socket.to_string_lossy().replace('%', "%%");
        // With `-f -N`, ssh runs no command and goes into the background once it has logged in.
        let mut action = vec!["-f", "-N", "-S", &control_path];
        action.extend(if self.proxy.is_some() { PROXY_OPTIONS } else { DIRECT_OPTIONS });
        if self.login.host_keys.is_none() {
            action.extend(NEW_KEY_OPTIONS);
        }
        let mut ssh = self.environment.command(self.login, &action)?;
        ssh.env("SSH_ASKPASS", &self.launcher.askpass_program)
            .env("SSH_ASKPASS_REQUIRE", "force")
            .env(askpass::SOCKET_VARIABLE, askpass_socket);
        ssh.stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        ssh.spawn().map_err(|error| {
            HostError::Other(format!("cannot run ssh ({error}); install the OpenSSH client"))
        })
    }

    /// Also records what the failure says about a password that was sent.
    fn failure(&self, stderr: &str, mut conversation: Conversation<'_>) -> LoginFailure {
        let diagnosis = Diagnosis::of(stderr, self.proxy.as_ref());
        let is_at_proxy = diagnosis.failed_proxy.is_some();
        if self.proxy.is_some() && diagnosis.has_passed_proxy() {
            conversation.confirm_jump_host_password(None);
        }
        let retry = match diagnosis.cause {
            _ if conversation.has_sent_password() => Retry::NextCall,
            Cause::Refused if is_at_proxy => Retry::AfterProxyBackoff,
            Cause::Refused => Retry::AfterHostBackoff,
            Cause::Dropped => Retry::Shortly,
            _ => Retry::NextCall,
        };
        conversation.finish(match diagnosis.cause {
            Cause::Refused => LoginOutcome::Refused,
            Cause::AccountExpired => LoginOutcome::AccountExpired,
            _ => LoginOutcome::Undecided,
        });
        // A jump host is never offered the profile's key or password.
        let hint = match self.environment.agent {
            None if is_at_proxy => NO_AGENT_HINT,
            _ => self.agent_hint(),
        };
        LoginFailure { error: diagnosis.error(self.login, hint), retry }
    }

    fn agent_hint(&self) -> &'static str {
        let has_credentials = self.environment.agent.is_some()
            || self.login.key.is_some()
            || self.login.password.is_some();
        if has_credentials { "" } else { NO_AGENT_HINT }
    }

    fn unanswered_error(&self, reason: &str) -> HostError {
        let hint = self.agent_hint();
        HostError::Rejected(format!("could not log in to {}: {reason}.{hint}", self.login))
    }

    fn silence_error(&self, words: &str) -> HostError {
        let mut message = match &self.proxy {
            Some(proxy) => {
                format!("{} was not reached: no answer came through {}", self.login, proxy.name(1))
            }
            None => format!("{} stopped answering during the login", self.login),
        };
        if !words.is_empty() {
            message += &format!(". The last words were: {}", last_words(words.lines()));
        }
        HostError::NoRoute(message)
    }
}
