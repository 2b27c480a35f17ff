//! The demo's scratch folder, and the real daemon that serves it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, ensure};
use directories::BaseDirs;
use serde_json::json;
use ssh_mcp_classify::{Class, classify};
use ssh_mcp_protocol::connect;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::status::Status;
use tempfile::TempDir;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep};

use crate::cli::ask;
use crate::config::profiles::{Approval, Login, Origin, Policy, Profile, Rules};
use crate::config::settings::Settings;

pub const PROFILE: &str = "demo";
const PREFIX: &str = "ssh-mcp-demo-";
const START_TIMEOUT: Duration = Duration::from_secs(30);

fn paths_in(folder: &Path) -> Paths {
    Paths::under(&folder.join("state"))
}

fn home_in(folder: &Path) -> PathBuf {
    folder.join("host")
}

/// The paths and settings of `serve --demo`. The demo's host runs its shells on this machine, which
/// no profiles file can ask for, so its profile is built here.
pub fn daemon_in(folder: &Path) -> anyhow::Result<(Paths, Settings)> {
    // If the demo is killed, its daemon must end too.
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::TERM))?;
    let paths = paths_in(folder);
    let home = home_in(folder);
    // The gate does not ask about deletes in a temporary directory. If the scratch folder is in
    // one, an `ask` rule makes the demo's delete wait for approval all the same.
    let delete = format!("rm -r {}/data", crate::support::quote::quote(&home.to_string_lossy()));
    let is_routine = classify(&delete, &Default::default()).class() < Class::Destructive;
    let ask = if is_routine { vec![vec!["rm".to_owned()]] } else { Vec::new() };
    let profile = Profile {
        databases: Vec::new(),
        name: PROFILE.into(),
        source: paths.profiles(),
        origin: Origin::File,
        tags: Vec::new(),
        login: Login { host: "this machine".into(), local_home: Some(home), ..Login::default() },
        policy: Policy {
            approval: Some(Approval::Destructive),
            rules: Rules { ask, ..Rules::default() },
            ..Policy::default()
        },
        version: 0,
        unknown_keys: Vec::new(),
    };
    Ok((paths, Settings { demo_profile: Some(profile.into()), ..Settings::from_environment() }))
}

/// The scratch folder, and the processes that the demo has started in it.
pub struct Scratch {
    temporary: TempDir,
    /// The scratch folder, with links resolved.
    folder: PathBuf,
    daemon: Option<Child>,
    window: Option<Child>,
}

impl Scratch {
    pub fn new() -> anyhow::Result<Self> {
        let temporary = make_folder().context("cannot make a scratch folder")?;
        let folder = fs::canonicalize(temporary.path())?;
        let scratch = Self { temporary, folder, daemon: None, window: None };
        fs::create_dir(scratch.home())?;
        let profiles = json!({"terminal": false, "approvalWait": 600, "profiles": {}});
        crate::support::store::write(&scratch.paths().profiles(), &profiles)?;
        Ok(scratch)
    }

    /// The home directory of the demo's host.
    pub fn home(&self) -> PathBuf {
        home_in(&self.folder)
    }

    fn paths(&self) -> Paths {
        paths_in(&self.folder)
    }

    /// A command that sees none of the person's settings, SSH agent, display or tmux. It gets its
    /// own process group, so that Ctrl-C does not reach it.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear();
        for name in ["PATH", "USER", "LANG"] {
            if let Some(value) = std::env::var_os(name) {
                command.env(name, value);
            }
        }
        command.env("HOME", self.home()).env("SSH_MCP_HOME", self.paths().config);
        command.current_dir(&self.folder).process_group(0).kill_on_drop(true);
        command
    }

    pub async fn start_daemon(&mut self) -> anyhow::Result<()> {
        let paths = self.paths();
        let mut serve = self.command(&std::env::current_exe()?);
        serve.args(["serve", "--demo"]).arg(&self.folder).stdin(Stdio::null());
        serve.stdout(Stdio::null()).stderr(fs::File::create(paths.daemon_log())?);
        let daemon = self.daemon.insert(serve.spawn()?);
        wait_for_status(&paths, daemon, |_| true).await.with_context(|| {
            let log = fs::read_to_string(paths.daemon_log()).unwrap_or_default();
            format!("the daemon did not start: {}", log.trim())
        })
    }

    /// Hands this terminal to the approval window.
    pub async fn open_window(&mut self) -> anyhow::Result<&mut Child> {
        let paths = self.paths();
        let mut show = Command::new(std::env::current_exe()?);
        let window = self.window.insert(show.env("SSH_MCP_HOME", &paths.config).spawn()?);
        wait_for_status(&paths, window, |status| status.window)
            .await
            .context("the window did not open")?;
        Ok(window)
    }

    /// Stops the daemon. The window then exits by itself and gives the terminal back.
    pub async fn stop(&mut self) -> anyhow::Result<()> {
        let stopped = connect::stop(&self.paths()).await;
        if let Some(mut daemon) = self.daemon.take() {
            let _ = daemon.kill().await;
        }
        if let Some(mut window) = self.window.take() {
            window.wait().await?;
        }
        stopped?;
        Ok(())
    }

    /// Stops the processes and deletes the folder.
    pub async fn remove(mut self) -> anyhow::Result<()> {
        let stopped = self.stop().await;
        // The sockets are outside the folder if its path is too long for them.
        let _ = fs::remove_dir_all(self.paths().sockets);
        self.temporary
            .close()
            .with_context(|| format!("cannot remove {}", self.folder.display()))?;
        stopped
    }
}

/// Prefers the home directory, where the gate treats files as it would on a server.
fn make_folder() -> std::io::Result<TempDir> {
    if let Some(base) = BaseDirs::new()
        && let Ok(folder) = TempDir::with_prefix_in(PREFIX, base.home_dir())
    {
        return Ok(folder);
    }
    TempDir::with_prefix(PREFIX)
}

/// Waits until the daemon reports a status that `is_ready` accepts. Fails if `process` exits first.
async fn wait_for_status(
    paths: &Paths,
    process: &mut Child,
    is_ready: impl Fn(&Status) -> bool,
) -> anyhow::Result<()> {
    let deadline = Instant::now() + START_TIMEOUT;
    loop {
        let status = ask::status(paths).await?;
        if status.as_ref().is_some_and(&is_ready) {
            return Ok(());
        }
        ensure!(process.try_wait()?.is_none(), "it has exited");
        ensure!(Instant::now() < deadline, "it took too long");
        sleep(Duration::from_millis(10)).await;
    }
}
