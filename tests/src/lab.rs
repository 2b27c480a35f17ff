//! The lab host, seen from outside the product: a root login to set things up and to check on them.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::OnceLock;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::{Value, json, merged, unique};

pub const ONE_SESSION: u16 = 2201;
pub const TWO_SESSIONS: u16 = 2202;
pub const KEY_AND_PASSWORD: u16 = 2203;
/// BusyBox behind dropbear, with no SFTP.
pub const BUSYBOX: u16 = 2210;
/// The same, with neither sha256sum nor readlink.
pub const BARE_BUSYBOX: u16 = 2211;

/// Holds the image and the clients, which all labs share.
pub fn cache() -> PathBuf {
    directory().join("../..")
}

/// Refuses to go on anywhere but in the lab's network, where 127.0.0.1 is the disposable host.
pub fn directory() -> PathBuf {
    use std::os::unix::fs::MetadataExt;
    let namespace = |path: &str| std::fs::metadata(path).map(|file| file.ino()).ok();
    let is_inside = |lab: &PathBuf| {
        let name = lab.file_name().unwrap_or_default().display();
        namespace(&format!("/run/netns/{name}"))
            .is_some_and(|lab| Some(lab) == namespace("/proc/self/ns/net"))
    };
    let lab = std::env::var_os("SSH_MCP_LAB").map(PathBuf::from);
    lab.filter(is_inside).expect("these tests run only through tests/run.sh")
}

pub fn key() -> PathBuf {
    directory().join("key")
}

/// The lab's host keys. ssh takes a key that is listed without a port for every port, so the first
/// line also covers relays.
pub fn known_hosts() -> &'static str {
    static TEXT: OnceLock<String> = OnceLock::new();
    TEXT.get_or_init(|| {
        let key =
            std::fs::read_to_string(directory().join("root/etc/ssh/ssh_host_ed25519_key.pub"));
        let mut text = format!("*,!*]:* {}", key.expect("sshd's key"));
        for port in [BUSYBOX, BARE_BUSYBOX] {
            let mut scan = std::process::Command::new("ssh-keyscan");
            scan.args(["-T", "30", "-t", "ed25519", "-p", &port.to_string(), "127.0.0.1"]);
            let found = scan.output().expect("ssh-keyscan starts").stdout;
            assert!(!found.is_empty(), "dropbear on port {port} gave no key");
            text += &String::from_utf8_lossy(&found);
        }
        text
    })
}

/// Runs a script as root; gives whether it succeeded, and all that it printed.
pub async fn attempt(script: &str) -> (bool, String) {
    let mut ssh = Command::new("ssh");
    ssh.arg("-F").arg(directory().join("ssh_config")).args(["lab", r#"bash -ec "$(cat)" 2>&1"#]);
    let mut child = ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("ssh starts");
    child.stdin.take().expect("piped").write_all(script.as_bytes()).await.expect("ssh reads");
    let output = child.wait_with_output().await.expect("ssh ends");
    (output.status.success(), String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

pub async fn root(script: &str) -> String {
    let (succeeded, output) = attempt(script).await;
    assert!(succeeded, "on the lab host, {script:?} failed:\n{output}");
    output
}

pub async fn exists(path: &str) -> bool {
    attempt(&format!("test -e '{path}'")).await.0
}

/// Whether a process has exactly this command line.
pub async fn is_running(command_line: &str) -> bool {
    attempt(&format!("pgrep -xf '{command_line}'")).await.0
}

/// A `sleep` that outlasts any test, and that no other test runs.
pub fn long_sleep() -> String {
    format!("sleep {}", fastrand::u32(100_000..10_000_000))
}

pub fn key_profile(user: &str, port: u16) -> Value {
    json!({"host": "127.0.0.1", "port": port, "username": user, "privateKeyPath": key()})
}

/// A login that belongs to one test.
pub struct Account {
    pub name: String,
    pub password: String,
    pub home: String,
}

impl Account {
    pub async fn new() -> Self {
        Self::with_shell("/bin/bash").await
    }

    pub async fn with_shell(shell: &str) -> Self {
        let (name, password) = (unique(), format!("pw {}$x", unique()));
        root(&format!(
            "hash=$(openssl passwd -6 -stdin <<<'{password}')
             flock /run/accounts useradd -m -s {shell} -p \"$hash\" {name}
             install -d -o {name} -m 700 ~{name}/.ssh
             install -o {name} -m 600 /etc/lab-key.pub ~{name}/.ssh/authorized_keys"
        ))
        .await;
        Self { home: format!("/home/{name}"), name, password }
    }

    /// `rules` is sudoers text in which `USER` stands for this account.
    pub async fn with_sudoers(rules: &str) -> Self {
        let account = Self::new().await;
        let rules = rules.replace("USER", &account.name);
        root(&format!(
            "f=/etc/sudoers.d/{}; echo '{rules}' >$f.new; chmod 440 $f.new; mv $f.new $f",
            account.name
        ))
        .await;
        account
    }

    pub async fn with_sudo() -> Self {
        Self::with_sudoers("USER ALL=(ALL) ALL").await
    }

    pub async fn with_free_sudo() -> Self {
        Self::with_sudoers("USER ALL=(ALL) NOPASSWD: ALL").await
    }

    /// A key login, with `extra` settings.
    pub fn profile(&self, extra: Value) -> Value {
        merged(key_profile(&self.name, 22), extra)
    }

    pub fn sudo_profile(&self, extra: Value) -> Value {
        merged(self.profile(json!({"sudoPassword": self.password})), extra)
    }

    pub fn password_profile(&self, password: &str) -> Value {
        json!({"host": "127.0.0.1", "username": self.name, "password": password})
    }

    /// Runs a script as this account, in its home.
    pub async fn run(&self, script: &str) -> String {
        root(&format!("cd {}; setpriv --reuid {1} --regid {1} --init-groups bash -e <<'SCRIPT'\n{script}\nSCRIPT", self.home, self.name)).await
    }

    pub async fn has(&self, file: &str) -> bool {
        exists(&format!("{}/{file}", self.home)).await
    }

    /// How many lines of the host's journal name this account and match `pattern`.
    pub async fn journal_count(&self, pattern: &str) -> usize {
        let script = format!(
            "journalctl --sync; journalctl -o cat | grep {} | grep -cE '{pattern}' || true",
            self.name
        );
        root(&script).await.parse().expect("a count")
    }
}
