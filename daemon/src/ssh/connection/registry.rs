//! Every host in use, looked up by its login.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use ssh_mcp_protocol::status::HostStatus;

use super::host::Host;
use super::master_process;
use crate::call::Call;
use crate::config::profiles::{Login, Profile};
use crate::inbox::Inbox;
use crate::ssh::login::launch::Launcher;
use crate::ssh::login::new_keys::NewKeys;
use crate::ssh::login::password_attempts::PasswordAttempts;

/// Calls share a connection only if their settings, credentials and SSH agent are all the same.
#[derive(PartialEq, Eq, Hash)]
struct HostId {
    login: Login,
    agent_socket: Option<PathBuf>,
}

pub struct Hosts {
    launcher: Arc<Launcher>,
    inbox: Arc<Inbox>,
    /// A connection is closed once it has gone unused for this long.
    idle_time: Duration,
    by_id: Mutex<HashMap<HostId, Arc<Host>>>,
}

impl Hosts {
    /// `directory` will hold the control sockets and the askpass sockets.
    pub async fn new(
        inbox: Arc<Inbox>,
        new_keys: NewKeys,
        directory: PathBuf,
        idle_time: Duration,
    ) -> std::io::Result<Self> {
        raise_descriptor_limit();
        master_process::end_leftovers(&directory).await;
        let launcher = Arc::new(Launcher {
            password_attempts: PasswordAttempts::new(inbox.clone()),
            new_keys: Arc::new(new_keys),
            proxy_queues: Default::default(),
            sudo_needs_terminal: Mutex::default(),
            directory,
            askpass_program: std::env::current_exe()?,
        });
        Ok(Self { launcher, inbox, idle_time, by_id: Mutex::default() })
    }

    /// Finds or adds the host that this call reaches through `profile`. It does not log in.
    pub fn get(&self, profile: &Profile, call: &Call) -> Arc<Host> {
        let id = HostId {
            login: profile.login.clone(),
            agent_socket: call.session.info.agent_socket.clone(),
        };
        let mut hosts = self.by_id.lock();
        let host = match hosts.get(&id) {
            Some(host) => host.clone(),
            None => self.add(&mut hosts, id),
        };
        host.note_profile(&profile.place());
        host
    }

    fn add(&self, hosts: &mut HashMap<HostId, Arc<Host>>, id: HostId) -> Arc<Host> {
        // The map grows only here, so this is where it forgets the hosts that nothing uses.
        hosts.retain(|_, host| Arc::strong_count(host) > 1 || host.was_refused_recently());
        let login = &id.login;
        // Sharing locks with another machine is harmless, so the config's `Port` is not looked up.
        let may_be_same = |other: &Login| {
            other.host == login.host && other.port.zip(login.port).is_none_or(|(a, b)| a == b)
        };
        let neighbour = hosts.iter().find(|(other, _)| may_be_same(&other.login));
        let locks = neighbour.map(|(_, host)| host.write_locks.clone()).unwrap_or_default();
        let host =
            Host::new(login, self.launcher.clone(), self.inbox.clone(), self.idle_time, locks);
        hosts.insert(id, host.clone());
        host
    }

    pub fn statuses(&self) -> Vec<HostStatus> {
        let hosts = self.by_id.lock();
        let statuses = hosts.values().filter_map(|host| host.status());
        statuses.sorted_by(|one, other| one.profiles.cmp(&other.profiles)).collect()
    }

    /// Whether a password was rejected lately. A restarted daemon would not know, and try it again.
    pub fn holds_rejections(&self) -> bool {
        self.launcher.password_attempts.holds_rejections()
    }

    /// Closes the connections that this login has into containers. True if any was open.
    pub fn close_containers_of(&self, login: &Login) -> bool {
        let hosts = self.by_id.lock();
        let inside = hosts.iter().filter(|(id, _)| {
            id.login.container.is_some() && Login { container: None, ..id.login.clone() } == *login
        });
        inside.filter(|(_, host)| host.close()).count() > 0
    }

    /// Ends every connection at once, including those that calls or tunnels still use.
    pub fn close_all(&self) {
        for (_, host) in self.by_id.lock().drain() {
            host.close_now();
        }
    }
}

/// Each shell takes four file descriptors, and the usual limit is 1,024, or 256 on macOS.
fn raise_descriptor_limit() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = match limit.maximum {
        Some(maximum) => maximum.min(65_536),
        // macOS reports no maximum, yet refuses more than this.
        None => 10_240,
    };
    if limit.current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    }
}
