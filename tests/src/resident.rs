//! An ordinary user of the lab host who has the product installed there, with its default paths.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use portable_pty::CommandBuilder;

use crate::{Account, Client, Value, Window, lab, program};

/// Where the lab host has this build. Each checkout has its own copy.
static PROGRAMS: LazyLock<String> = LazyLock::new(|| {
    let checkout = env!("CARGO_MANIFEST_DIR").replace(|sign: char| !sign.is_alphanumeric(), "");
    let directory = format!("opt/{checkout}");
    let outside = lab::directory().join("root").join(&directory);
    fs::create_dir_all(&outside).expect("a folder");
    for name in ["ssh-mcp", "sshmcpd"] {
        let _ = fs::remove_file(outside.join(name));
        fs::copy(program(name), outside.join(name)).expect("a copy");
    }
    format!("/{directory}")
});

pub struct Resident {
    pub account: Account,
}

impl Resident {
    pub async fn new() -> Self {
        Self::of(Account::new().await).await
    }

    /// Its `~/bin` holds the programs, and its own key lets it into every other account.
    pub async fn of(account: Account) -> Self {
        let (Account { name, home, .. }, programs) = (&account, &*PROGRAMS);
        let key = fs::read_to_string(lab::key()).expect("a key");
        lab::root(&format!(
            "cd {home}; install -d -o {name} bin; ln {programs}/* bin/
             install -o {name} -m 600 /dev/stdin .ssh/id_ed25519 <<<'{key}'"
        ))
        .await;
        Self { account }
    }

    /// A real login, in which `script` sees no more of the environment than an MCP client passes on.
    fn ssh_arguments(&self, script: &str) -> Vec<String> {
        let config = lab::directory().join("ssh_config").display().to_string();
        let script = script.replace('\'', r"'\''");
        let line = format!(
            r#"exec env -i HOME="$HOME" TERM=xterm SSH_MCP_AUDIENCE=program PATH="$HOME/bin:/usr/bin" bash -c '{script}'"#
        );
        ["-F", &config, "-S", "none", "-l", &self.account.name, "lab", &line].map(Into::into).into()
    }

    fn ssh(&self, script: &str) -> Command {
        let mut ssh = Command::new("ssh");
        ssh.args(self.ssh_arguments(script)).stdin(Stdio::null());
        ssh
    }

    /// The exit code, and all that the script printed.
    pub async fn attempt(&self, script: &str) -> (i32, String) {
        let ssh = self.ssh(&format!("exec 2>&1\n{script}"));
        let output = tokio::process::Command::from(ssh).output().await.expect("ssh starts");
        let text = String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
        (output.status.code().unwrap_or(-1), text)
    }

    pub async fn run(&self, script: &str) -> String {
        let (code, text) = self.attempt(&format!("set -e\n{script}")).await;
        assert_eq!(code, 0, "{script:?} failed:\n{text}");
        text
    }

    pub async fn status(&self) -> Value {
        let text = self.attempt("ssh-mcp status --json").await.1;
        serde_json::from_str(&text).unwrap_or_else(|_| panic!("no status: {text}"))
    }

    pub async fn client(&self) -> Client {
        Client::start(self.ssh("exec ssh-mcp"), false).await
    }

    pub fn terminal(&self, script: &str) -> Window {
        let mut ssh = CommandBuilder::new("ssh");
        ssh.arg("-tt");
        ssh.args(self.ssh_arguments(script));
        Window::running(ssh)
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        let _ = self.ssh("loginctl disable-linger; sshmcpd stop; rm -r ~/bin").output();
    }
}
