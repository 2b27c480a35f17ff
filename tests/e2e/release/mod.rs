//! What each release stored and offered must still work with the current programs.

mod commands;
mod old_daemon;
mod sandbox;
mod stored_0_1;
mod stored_0_2;
mod tools;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ssh_mcp_tests::*;

const RELEASES: [&str; 2] = ["0.1.0", "0.2.0"];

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
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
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
    async fn after(release: &str) -> Self {
        let account_lock = File::create(lab::directory().join("fixture-account.lock")).unwrap();
        account_lock.lock().unwrap();
        lab::root(RESET_ACCOUNT).await;
        let account = Account {
            name: "fixture".into(),
            password: "fixture password".into(),
            home: "/home/fixture".into(),
        };

        let rig = Rig::new(json!({}));
        for folder in ["config", "state"] {
            for file in fs::read_dir(fixture_path(release).join(folder)).unwrap() {
                let name = file.unwrap().file_name().into_string().unwrap();
                let text = fixture(&format!("{release}/{folder}/{name}"));
                match name.as_str() {
                    "ssh_config" => rig.set_ssh_config(&relocated(&text, &rig)),
                    // Its hashes cover the paths in it.
                    "audit.jsonl" => drop(rig.write("ssh-mcp/audit.jsonl", text)),
                    _ => drop(rig.write(&format!("ssh-mcp/{name}"), relocated(&text, &rig))),
                }
            }
        }
        install_keys(&rig).await;
        Self { rig, account, _account_lock: account_lock }
    }
}

fn relocated(text: &str, rig: &Rig) -> String {
    text.replace(RECORDED_FOLDER, rig.path("").display().to_string().trim_end_matches('/'))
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
