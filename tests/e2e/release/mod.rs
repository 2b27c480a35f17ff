//! What release 0.1.0 stored, offered and sent must still work with the current programs.

mod commands;
mod old_daemon;
mod sandbox;
mod stored;
mod tools;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ssh_mcp_tests::*;

/// The folder that held the installation when the fixtures were made.
const RECORDED_FOLDER: &str = "/tmp/ssh-mcp-fixture";

/// Makes the account that the fixtures name, and empties its home.
const RESET_ACCOUNT: &str = r#"
    if ! id fixture; then
      hash=$(openssl passwd -6 'fixture password')
      flock /run/accounts groupadd -f -g 950 fixture
      flock /run/accounts useradd -m -u 950 -g 950 -s /bin/bash -p "$hash" fixture
    fi
    f=/etc/sudoers.d/fixture; echo 'fixture ALL=(ALL) ALL' >$f.new; chmod 440 $f.new; mv $f.new $f
    find /home/fixture -mindepth 1 -delete
    install -d -o fixture -m 700 /home/fixture/.ssh
    install -o fixture -m 600 /etc/lab-key.pub /home/fixture/.ssh/authorized_keys"#;

fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/0.1.0").join(name)
}

fn fixture(name: &str) -> String {
    fs::read_to_string(fixture_path(name)).unwrap()
}

fn json_fixture(name: &str) -> Value {
    serde_json::from_str(&fixture(name)).unwrap()
}

/// The elements of an array, or none if the value is absent.
fn elements(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// The current programs, with the configuration and state that the release left behind.
struct Upgraded {
    rig: Rig,
    account: Account,
    /// There is only one such account, so the tests that use it take turns.
    _account_lock: File,
}

impl Upgraded {
    async fn new() -> Self {
        let account_lock = File::create(lab::directory().join("fixture-account.lock")).unwrap();
        account_lock.lock().unwrap();
        lab::root(RESET_ACCOUNT).await;
        let account = Account {
            name: "fixture".into(),
            password: "fixture password".into(),
            home: "/home/fixture".into(),
        };

        let rig = Rig::new(json!({}));
        for (folder, name) in [
            ("config", "profiles.json"),
            ("config", "secrets.json"),
            ("config", "keyed-secrets.json"),
            ("state", "hosts.json"),
            ("state", "destinations.json"),
            ("state", "audit.jsonl"),
        ] {
            rig.write(&format!("ssh-mcp/{name}"), fixture(&format!("{folder}/{name}")));
        }
        let folder = rig.path("").display().to_string();
        let relocated = |name| fixture(name).replace(RECORDED_FOLDER, folder.trim_end_matches('/'));
        rig.write("ssh-mcp/policies.json", relocated("state/policies.json"));
        rig.set_ssh_config(&relocated("config/ssh_config"));
        install_keys(&rig).await;
        Self { rig, account, _account_lock: account_lock }
    }

    /// Copies the jobs and saved versions to the host, with their recorded modes and owners.
    async fn install_host_files(&self) {
        let inside = lab::directory().join("root/home/fixture/.ssh-mcp");
        let mut script = String::from("cd /home/fixture/.ssh-mcp\n");
        for line in fixture("host/modes.txt").lines() {
            let [mode, owner, name] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("not a mode, an owner and a name: {line}")
            };
            let source = fixture_path("host").join(name);
            if source.is_dir() {
                fs::create_dir_all(inside.join(name).components().as_path()).unwrap();
            } else {
                fs::write(inside.join(name), fs::read(source).unwrap()).unwrap();
            }
            script += &format!("chown {owner} {name}; chmod {mode} {name}\n");
        }
        lab::root(&script).await;
    }
}

/// Installs the lab's key twice: as it is, and with the passphrase that the fixtures hold.
async fn install_keys(rig: &Rig) {
    let key = fs::read(lab::key()).unwrap();
    rig.write("home/.ssh/plain_key", &key);
    let locked = rig.write("home/.ssh/locked_key", &key);
    let mut keygen = tokio::process::Command::new("ssh-keygen");
    keygen.args(["-p", "-a", "1", "-P", "", "-N", "fixture passphrase", "-f"]).arg(locked);
    assert!(keygen.output().await.unwrap().status.success());
}
