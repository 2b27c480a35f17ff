//! What sudo and doas allow a login. It is found out when first needed, and never at login.

use std::sync::Arc;

use parking_lot::Mutex;
use ssh_mcp_host::reading;

use super::sudoers::Sudoers;
use super::{Inquiry, has_password, messages};
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::connection::facts::Elevator;
use crate::ssh::connection::pool::Lease;
use crate::ssh::error::HostError;
use crate::ssh::shell::output::Output;
use crate::ssh::shell::script::Script;

#[derive(Clone, Debug)]
pub struct Rights {
    pub sudo: Sudo,
    pub doas: Doas,
    /// A `nopass` rule of doas may cover some command or some other user.
    pub has_doas_exceptions: bool,
    /// Only root can read the rules of doas.
    is_doas_unread: bool,
    /// sudoers sets `requiretty`.
    pub sudo_needs_terminal: bool,
    /// Whether one sudo's password serves the next. `None` until that has been tried.
    pub sudo_caches: Option<bool>,
    found_for: Need,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sudo {
    Absent,
    /// It lists its rules without a password only if one of them needs none.
    Listed(Sudoers),
    NeedsPassword,
    Unknown,
}

/// How doas treats a command that no rule names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doas {
    Unusable,
    Free,
    NeedsPassword,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Program {
    Sudo,
    Doas,
}

/// Why the rights are wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    /// Nothing is to run as root, so the host must log no failure. Some things may stay unknown.
    Planning,
    Running,
}

/// The marks of `sudo_rights.sh`.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "kebab-case")]
enum Mark {
    NoSudo,
    Listing,
    Prompted,
    Doas,
    DoasExceptions,
    DoasUnread,
}

impl Rights {
    fn parse(output: &Output, found_for: Need) -> Self {
        let has = |mark: Mark| output.find(mark).is_some();
        let listing = output.find(Mark::Listing).map(|section| section.text()).unwrap_or_default();
        let sudo = if has(Mark::NoSudo) {
            Sudo::Absent
        } else if has(Mark::Prompted) || messages::wants_password(&listing) {
            Sudo::NeedsPassword
        } else if listing.contains("may run the following") || messages::is_not_allowed(&listing) {
            Sudo::Listed(Sudoers::parse(&listing))
        } else {
            Sudo::Unknown
        };
        let mut doas = Doas::Unusable;
        for section in
            output.sections.iter().filter(|section| section.kind() == Mark::Doas.as_ref())
        {
            let answer = section.text();
            if answer.contains("permit nopass") {
                doas = Doas::Free;
            } else if answer.trim() == "permit" || messages::wants_password(&answer) {
                doas = Doas::NeedsPassword;
            }
        }
        Self {
            sudo,
            doas,
            has_doas_exceptions: has(Mark::DoasExceptions),
            is_doas_unread: has(Mark::DoasUnread),
            sudo_needs_terminal: messages::wants_terminal(&listing),
            sudo_caches: None,
            found_for,
        }
    }

    /// False only if it is known that every way to another user takes a password.
    fn may_be_passwordless(&self) -> bool {
        let by_sudo = match &self.sudo {
            Sudo::Absent | Sudo::NeedsPassword => false,
            Sudo::Listed(sudoers) => sudoers.has_rules(),
            Sudo::Unknown => true,
        };
        by_sudo || self.doas == Doas::Free || self.has_doas_exceptions || self.is_doas_unread
    }

    pub fn sudoers(&self) -> Option<&Sudoers> {
        match &self.sudo {
            Sudo::Listed(sudoers) => Some(sudoers),
            _ => None,
        }
    }

    pub fn has_free_root_shell(&self) -> bool {
        self.sudoers().is_some_and(Sudoers::frees_root_shell)
    }

    /// Whether work can be piped straight into a root shell of sudo's.
    pub(in crate::ssh) fn allows_no_handshake(&self, connection: &CallConnection) -> bool {
        self.has_free_root_shell()
            && self.suited_to(Program::Sudo, connection).mode == ChannelMode::Pipes
    }

    /// The better way to a root shell. A doas that is known to permit the login is preferred to a
    /// sudo that may report it as an intruder.
    pub fn program(&self) -> Option<Program> {
        match self.doas {
            _ if self.has_free_root_shell() => Some(Program::Sudo),
            Doas::Free => Some(Program::Doas),
            _ if self.sudoers().is_some_and(Sudoers::has_rules) => Some(Program::Sudo),
            Doas::NeedsPassword => Some(Program::Doas),
            Doas::Unusable if self.sudo == Sudo::Absent => None,
            Doas::Unusable => Some(Program::Sudo),
        }
    }

    /// `connection`, on a terminal if `program` works only there.
    pub fn suited_to(&self, program: Program, connection: &CallConnection) -> CallConnection {
        let needs_terminal = match program {
            Program::Sudo => self.sudo_needs_terminal,
            Program::Doas => self.doas != Doas::Free,
        };
        let mode = if needs_terminal { ChannelMode::Terminal } else { connection.mode };
        CallConnection { mode, ..connection.clone() }
    }
}

/// The rights that one connection has learned.
#[derive(Debug, Default)]
pub struct KnownRights(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    rights: Option<Arc<Rights>>,
    is_in_doubt: bool,
}

impl KnownRights {
    /// Even if they are in doubt.
    pub fn latest(&self) -> Option<Arc<Rights>> {
        self.0.lock().rights.clone()
    }

    /// Has the next call look again, because the cause of a refusal may be gone by then.
    pub fn doubt(&self) {
        self.0.lock().is_in_doubt = true;
    }

    pub(super) fn amend(&self, change: impl FnOnce(&mut Rights)) {
        if let Some(rights) = &mut self.0.lock().rights {
            change(Arc::make_mut(rights));
        }
    }

    fn enough_for(&self, need: Need) -> Option<Arc<Rights>> {
        let known = self.0.lock();
        let rights = known.rights.clone()?;
        let has_gaps = rights.found_for == Need::Planning
            && (rights.sudo == Sudo::Unknown || rights.is_doas_unread);
        if known.is_in_doubt || (has_gaps && need == Need::Running) {
            return None;
        }
        Some(rights)
    }
}

impl CallConnection {
    /// Whether a `change` must be kept from gaining privileges. In doubt, it must.
    pub async fn needs_confining(&self) -> Result<bool, HostError> {
        if !self.facts().is_ok_and(|facts| facts.may_need_confining()) {
            return Ok(false);
        }
        match self.rights(Need::Planning).await {
            Ok(rights) => Ok(rights.may_be_passwordless()),
            Err(error @ (HostError::Busy | HostError::Cancelled)) => Err(error),
            Err(_) => Ok(true),
        }
    }

    /// Whether our own scripts could not run as root as easily as these simple commands do, because
    /// sudo lets one of them through by its name.
    pub async fn lacks_root_shell_beside(
        &self,
        commands: Vec<Vec<String>>,
    ) -> Result<bool, HostError> {
        if self.facts()?.elevator.needs_no_sudo() {
            return Ok(false);
        }
        let rights = self.rights(Need::Planning).await?;
        let Some(sudoers) = rights.sudoers() else { return Ok(false) };
        let is_free = |words: &Vec<String>| match &words[..] {
            [sudo, rest @ ..] if sudo == "sudo" => sudoers.is_free(rest),
            all => sudoers.is_free(all),
        };
        Ok(!sudoers.frees_root_shell() && commands.iter().any(is_free))
    }

    /// False if sudo lists its rules, and a root shell would be refused or would need a password.
    pub async fn may_have_root_shell(&self) -> bool {
        if self.facts().is_ok_and(|facts| facts.elevator.needs_no_sudo()) {
            return true;
        }
        let rights = self.rights(Need::Planning).await;
        rights.is_ok_and(|rights| rights.sudoers().is_none_or(Sudoers::frees_root_shell))
    }

    /// Whether sudo is known to want a password for every command.
    pub async fn sudo_always_asks(&self) -> Result<bool, HostError> {
        let facts = self.facts()?;
        if facts.elevator.needs_no_sudo() {
            return Ok(false);
        }
        let asks = self.rights(Need::Planning).await?.sudo == Sudo::NeedsPassword;
        if asks {
            facts.rights.doubt();
        }
        Ok(asks)
    }

    /// Whether a root shell may need a password that only the person could give.
    pub async fn lacks_sudo_password(&self) -> bool {
        let uses_sudo = self.facts().is_ok_and(|facts| facts.elevator == Elevator::SudoOrDoas);
        if !uses_sudo || has_password(self) {
            return false;
        }
        let Ok(rights) = self.rights(Need::Planning).await else { return true };
        super::Goal::root_shell(&rights)
            .is_ok_and(|goal| goal.needs_password(&rights) != Some(false))
    }

    pub(in crate::ssh) async fn rights(&self, need: Need) -> Result<Arc<Rights>, HostError> {
        // Every way to a password starts here.
        if self.facts()?.container.is_some() {
            return Err(HostError::Sudo(
                "in a container, pass sudo: true in place of using sudo".into(),
            ));
        }
        let known = &self.facts()?.rights;
        // The person is not asked for a password on the strength of an old answer.
        if need == Need::Running
            && !has_password(self)
            && known.latest().is_some_and(|rights| rights.sudo == Sudo::NeedsPassword)
        {
            known.doubt();
        }
        if let Some(rights) = known.enough_for(need) {
            return Ok(rights);
        }
        // Under requiretty, asking without a terminal is logged, so it is done only once for a host.
        let terminal_logins = &self.shared.launcher.sudo_needs_terminal;
        let login = self.shared.login.to_string();
        let mut rights = Rights::parse(&Output::default(), need);
        rights.sudo_needs_terminal = terminal_logins.lock().contains(&login);
        if !rights.sudo_needs_terminal {
            let piped = Self { mode: ChannelMode::Pipes, ..self.clone() };
            let lease = piped.shell().await?;
            // Another call may have found out while this one waited for its shell.
            if let Some(rights) = known.enough_for(need) {
                lease.give_back();
                return Ok(rights);
            }
            rights = piped.find_rights(lease, need).await?;
        }
        if rights.sudo_needs_terminal {
            terminal_logins.lock().insert(login.clone());
        }
        if rights.sudo_needs_terminal && need == Need::Running {
            let terminal = Self { mode: ChannelMode::Terminal, ..self.clone() };
            let lease = terminal.shell().await.map_err(|error| {
                // The person may lift the demand for a terminal instead of allowing one.
                terminal_logins.lock().remove(&login);
                super::without_terminal(error)
            })?;
            rights = terminal.find_rights(lease, need).await?;
            rights.sudo_needs_terminal = true;
        }
        let rights = Arc::new(rights);
        *known.0.lock() = Known { rights: Some(rights.clone()), is_in_doubt: false };
        Ok(rights)
    }

    async fn find_rights(&self, lease: Lease, need: Need) -> Result<Rights, HostError> {
        let script = Script::<Inquiry>::new(reading::SUDO_RIGHTS)
            .set("may_log", need == Need::Running)
            .set("has_password", has_password(self))
            .taking_input();
        Ok(Rights::parse(&super::inquire(self, lease, &script).await?, need))
    }
}
