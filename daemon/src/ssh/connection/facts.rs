//! What is learned about a host once for each connection, from the output of `facts.sh`.

use std::collections::HashMap;
use std::sync::Arc;

use ssh_mcp_health::effects::Packages;

use tokio::sync::OnceCell;

use super::container::Container;
use crate::plan::RunAs;
use crate::ssh::sudo::rights::KnownRights;

#[derive(Clone, Debug)]
pub struct Facts {
    pub home: String,
    pub root_home: String,
    /// The login's shell, and where the links among its keys and start-up files lead.
    pub login_files: Vec<String>,
    /// When the oldest change in the login's store was made, until that has been seen to.
    pub oldest_saved_ms: Arc<parking_lot::Mutex<Option<i64>>>,
    /// The host's packages, as a look for effects last found them.
    pub packages: Arc<parking_lot::Mutex<Option<Packages>>>,
    pub uid: String,
    pub has_bash: bool,
    /// The shell's `read -N` takes many bytes in one system call, as bash has done since 4.3.
    has_bulk_read: bool,
    pub elevator: Elevator,
    /// What sudo and doas allow. It is filled in when it is first needed.
    pub(in crate::ssh) rights: Arc<KnownRights>,
    /// There is sudo or doas, and `setpriv` to keep a command from using them.
    is_confinable: bool,
    /// A shell can take over the reading of its own output, as `ssh_mcp_drain` does.
    pub(in crate::ssh) is_drainable: bool,
    /// A shell can find out whether its work has left a process behind, as `alone.sh` does.
    pub(in crate::ssh) counts_pids: bool,
    pub(in crate::ssh) has_dash: bool,
    pub(in crate::ssh) has_setsid: bool,
    pub is_this_machine: bool,
    pub is_dropbear: bool,
    pub has_sudo_or_doas: bool,
    /// It is set if all the rest is about a container.
    pub container: Option<Arc<Container>>,
}

/// How the login becomes root.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Elevator {
    AlreadyRoot,
    SudoOrDoas,
    /// The container's engine starts a shell as root. No password of the host's goes into a container.
    Engine,
    None,
}

impl Elevator {
    pub fn needs_no_sudo(self) -> bool {
        matches!(self, Self::AlreadyRoot | Self::Engine)
    }
}

/// This machine's identity, in the form that `facts.sh` prints a host's. It has three parts because
/// containers share their host's boot id, and cloned machines share a machine id.
pub async fn our_identity() -> &'static str {
    static IDENTITY: OnceCell<String> = OnceCell::const_new();
    let read = async || {
        let mut identity = rustix::system::uname().nodename().to_string_lossy().into_owned();
        for file in ["/proc/sys/kernel/random/boot_id", "/etc/machine-id"] {
            let id = tokio::fs::read_to_string(file).await.unwrap_or_default();
            identity.push_str(id.trim());
        }
        identity
    };
    IDENTITY.get_or_init(read).await
}

impl Facts {
    pub fn parse(output: &str, our_identity: &str, container: Option<Arc<Container>>) -> Self {
        let facts: HashMap<&str, &str> =
            output.lines().filter_map(|line| line.split_once('=')).collect();
        let fact = |key: &str| facts.get(key).copied().unwrap_or_default();

        let elevator = match (fact("uid"), fact("elevator")) {
            ("0", _) => Elevator::AlreadyRoot,
            _ if container.is_some() => Elevator::Engine,
            (_, "1") => Elevator::SudoOrDoas,
            _ => Elevator::None,
        };
        let bash_version: Vec<u32> =
            fact("bash").split('.').map_while(|number| number.parse().ok()).collect();
        let home = if fact("home").starts_with('/') { fact("home") } else { "/" };
        let root_home = Some(fact("root_home")).filter(|path| path.starts_with('/'));
        Self {
            home: home.to_owned(),
            root_home: root_home.unwrap_or("/root").to_owned(),
            login_files: output
                .lines()
                .filter_map(|line| line.strip_prefix("login_file=/"))
                .map(|path| format!("/{path}"))
                .collect(),
            has_bash: !fact("bash").is_empty(),
            has_bulk_read: bash_version >= vec![4, 3],
            elevator,
            uid: fact("uid").to_owned(),
            rights: Arc::default(),
            packages: Arc::default(),
            oldest_saved_ms: Arc::new(parking_lot::Mutex::new(fact("oldest_saved").parse().ok())),
            is_confinable: fact("confinable") == "1" && fact("elevator") == "1",
            is_drainable: fact("drainable") == "1",
            counts_pids: fact("counts_pids") == "1",
            has_setsid: fact("setsid") == "1",
            has_dash: fact("dash") == "1",
            is_this_machine: fact("identity") == our_identity,
            is_dropbear: fact("server").starts_with("dropbear"),
            has_sudo_or_doas: fact("elevator") == "1",
            container,
        }
    }

    /// Whether there is a way to gain privileges, and a way to bar it.
    pub fn may_need_confining(&self) -> bool {
        self.elevator != Elevator::AlreadyRoot && self.is_confinable
    }

    /// Root's PATH may lead to another bash than the login's. Only macOS has one that is too old, and
    /// only Linux counts pids.
    pub(in crate::ssh) fn reads_in_bulk(&self, run_as: RunAs) -> bool {
        self.has_bulk_read && (!run_as.is_root() || self.counts_pids)
    }

    /// Shell text that starts the host's shell, reading commands from its input.
    pub fn shell(&self) -> &'static str {
        if self.has_bash { "bash --norc" } else { "sh" }
    }

    /// Where commands and relative paths start in a container. On a host, that is the home.
    pub fn working_directory(&self) -> Option<String> {
        self.container.as_ref().map(|container| container.directory.clone())
    }

    /// The paths on the host that a container's folded path stands for. With `is_tree`, so do the mounts below it.
    pub fn on_host(&self, path: &str, is_tree: bool) -> Vec<String> {
        match &self.container {
            Some(container) if is_tree => container.tree_on_host(path),
            Some(container) => Vec::from_iter(container.on_host(path)),
            None => Vec::new(),
        }
    }

    /// Expands `~`, and takes a relative path to start where commands do.
    pub fn absolute(&self, path: &str) -> Result<String, String> {
        if path.is_empty() || path.contains('\0') {
            return Err(format!("{path:?} is not a path"));
        }
        if path.starts_with('/') {
            return Ok(path.to_owned());
        }
        if path == "~" {
            return Ok(self.home.clone());
        }
        if path.starts_with('~') && !path.starts_with("~/") {
            return Err(format!("{path:?}: ~user is not supported; give the full path"));
        }
        let (start, relative) = match (path.strip_prefix("~/"), &self.container) {
            (None, Some(container)) => (&container.directory, path),
            (below_home, _) => (&self.home, below_home.unwrap_or(path)),
        };
        Ok(format!("{}/{relative}", start.trim_end_matches('/')))
    }
}
