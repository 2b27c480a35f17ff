//! One installation of the product in a scratch folder. Its daemon is stopped on drop.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use ssh_mcp_protocol::paths::Paths;
use tempfile::TempDir;

use crate::{Client, Signal, Value, Window, is_alive, json, lab, signal, until};

pub struct Rig {
    scratch: TempDir,
    pub environment: Vec<(String, String)>,
}

/// Where cargo put the binaries that were built with this test.
pub fn program(name: &str) -> PathBuf {
    let this = std::env::current_exe().expect("a path");
    this.ancestors()
        .map(|directory| directory.join(name))
        .find(|program| program.is_file())
        .expect("the binaries are built")
}

impl Rig {
    /// With one profile, `h`. Its sessions are a program's, so that answers have fields to check.
    pub fn with(profile: Value) -> Self {
        Self::new(json!({"profiles": {"h": profile}}))
    }

    /// The same as a new user has it: no variable names the audience, so sessions are a model's.
    pub fn plain(profile: Value) -> Self {
        let mut rig = Self::with(profile);
        rig.environment.retain(|(name, _)| name != "SSH_MCP_AUDIENCE");
        rig
    }

    pub fn new(profiles_file: Value) -> Self {
        lab::directory();
        let scratch = tempfile::Builder::new().prefix("rig").tempdir().expect("a scratch folder");
        let at = |name: &str| scratch.path().join(name).display().to_string();
        let environment = [
            ("PATH", format!("{}:/usr/bin:/bin", at("bin"))),
            ("HOME", at("home")),
            ("SSH_MCP_HOME", at("ssh-mcp")),
            ("SSH_MCP_AUDIENCE", "program".into()),
            ("SSH_MCP_LOG_LEVEL", "debug".into()),
        ];
        let rig = Self {
            environment: environment.map(|(name, value)| (name.to_owned(), value)).into(),
            scratch,
        };
        // ssh finds its files through the password database, so the real ssh is pointed at the rig's.
        let ssh = "#!/bin/sh\necho \"$*\" >>\"$HOME/ssh-runs\"\nexec /usr/bin/ssh -F \"$HOME/.ssh/config\" -o UserKnownHostsFile=\"$HOME/.ssh/known_hosts\" \"$@\"\n";
        rig.write("home/ssh-runs", "");
        rig.write("work/.keep", "");
        rig.install("ssh", ssh);
        rig.write("home/.ssh/known_hosts", lab::known_hosts());
        rig.set_ssh_config("");
        rig.set_profiles(profiles_file);
        rig
    }

    /// For tests of first contact. A rig starts with the lab's host keys known.
    pub fn forget_host_keys(&self) {
        fs::remove_file(self.path("home/.ssh/known_hosts")).expect("a file");
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn paths(&self) -> Paths {
        Paths::under(&self.path("ssh-mcp"))
    }

    /// Replaces a file in one step, with mode 0600.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let (path, staged) = (self.path(name), self.path("staged"));
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        fs::write(&staged, content).expect("a file");
        fs::set_permissions(&staged, Permissions::from_mode(0o600)).expect("a mode");
        fs::rename(staged, &path).expect("a rename");
        path
    }

    /// Puts a script on the product's PATH.
    pub fn install(&self, name: &str, script: &str) {
        fs::set_permissions(
            self.write(&format!("bin/{name}"), script),
            Permissions::from_mode(0o700),
        )
        .expect("a mode");
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn set_profiles(&self, file: Value) {
        self.write("ssh-mcp/profiles.json", file.to_string());
    }

    pub fn set_ssh_config(&self, text: &str) {
        let known_hosts = self.path("home/.ssh/known_hosts");
        self.write(
            "home/.ssh/config",
            format!(
                "{text}\nHost *\n  UserKnownHostsFile {}\n  IdentityFile /nonexistent\n",
                known_hosts.display()
            ),
        );
    }

    pub fn set_variable(&mut self, name: &str, value: impl AsRef<Path>) {
        self.environment.push((name.to_owned(), value.as_ref().display().to_string()));
    }

    /// An SSH agent that holds the lab's key, for the clients that start from now on.
    pub async fn start_agent(&mut self) -> tokio::process::Child {
        use tokio::process::Command;
        let socket = self.path("agent.sock");
        let mut agent = Command::new("ssh-agent");
        agent.args(["-D", "-a"]).arg(&socket).stdout(Stdio::null()).kill_on_drop(true);
        let agent = agent.spawn().expect("ssh-agent starts");
        until("the key is added", async || {
            let added = Command::new("ssh-add")
                .arg(lab::key())
                .env("SSH_AUTH_SOCK", &socket)
                .output()
                .await;
            added.expect("ssh-add starts").status.success()
        })
        .await;
        self.set_variable("SSH_AUTH_SOCK", &socket);
        agent
    }

    /// How many ssh processes the product has started.
    pub fn ssh_runs(&self) -> usize {
        self.read("home/ssh-runs").lines().count()
    }

    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(program(name));
        command
            .env_clear()
            .envs(self.environment.iter().cloned())
            .current_dir(self.path("work"))
            .stdin(Stdio::null());
        command
    }

    pub async fn output(&self, name: &str, arguments: &[&str]) -> Output {
        tokio::process::Command::from(self.command(name))
            .args(arguments)
            .output()
            .await
            .expect("it starts")
    }

    /// The exit code, and stdout followed by stderr.
    pub async fn run(&self, name: &str, arguments: &[&str]) -> (i32, String) {
        let output = self.output(name, arguments).await;
        (
            output.status.code().unwrap_or(-1),
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        )
    }

    pub async fn status(&self) -> Value {
        serde_json::from_slice(&self.output("ssh-mcp", &["status", "--json"]).await.stdout)
            .expect("JSON")
    }

    pub async fn daemon_pid(&self) -> u32 {
        self.status().await["pid"].as_u64().expect("a running daemon") as u32
    }

    pub async fn kill_daemon(&self) {
        let pid = self.daemon_pid().await;
        signal(pid, Signal::KILL);
        until("the daemon is dead", async || !is_alive(pid)).await;
    }

    pub async fn until_waiting(&self, count: usize) {
        until(&format!("{count} requests wait"), async || {
            self.status().await["waiting"].as_array().map(Vec::len) == Some(count)
        })
        .await;
    }

    pub fn audit(&self) -> Vec<Value> {
        self.read("ssh-mcp/audit.jsonl")
            .lines()
            .map(|line| serde_json::from_str(line).expect("JSON"))
            .collect()
    }

    /// The audit log without the lines that are written before a call runs.
    pub fn ended_calls(&self) -> Vec<Value> {
        self.audit().into_iter().filter(|line| line["outcome"] != "starting").collect()
    }

    pub async fn client(&self) -> Client {
        Client::start(self.command("ssh-mcp"), false).await
    }

    pub async fn window(&self) -> Window {
        let window = Window::open(self);
        window.shows("Approvals").await;
        window
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.command("sshmcpd").arg("stop").output();
        if std::thread::panicking() {
            eprintln!(
                "daemon.log:\n{}",
                fs::read_to_string(self.paths().daemon_log()).unwrap_or_default()
            );
        }
    }
}
