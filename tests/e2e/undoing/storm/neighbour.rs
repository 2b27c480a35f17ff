//! The other writer on the host, which is also the test's eye there.

use std::collections::BTreeMap;
use std::process::Stdio;

use ssh_mcp_tests::*;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

pub struct Neighbour {
    _ssh: Child,
    requests: ChildStdin,
    answers: Lines<BufReader<ChildStdout>>,
}

/// By path, its `content`, `mode` and `inode`.
pub type Tree = BTreeMap<String, Value>;

#[derive(Clone, Default)]
pub struct Sight {
    pub tree: Tree,
    /// The neighbour's files that were deleted or altered since the last look, and those that remain.
    pub lost: Vec<String>,
    pub own: Vec<String>,
    /// For each id in the store, whether an undo made it.
    pub changes: BTreeMap<String, bool>,
}

pub fn is_neighbours(text: &str) -> bool {
    text.contains("/w-")
}

impl Neighbour {
    pub async fn start(account: &Account, seed: u64) -> Self {
        account
            .run(&format!("cat >neighbour.py <<'END'\n{}END", include_str!("neighbour.py")))
            .await;
        let Account { name, home, .. } = account;
        let mut ssh = Command::new("ssh")
            .arg("-F")
            .arg(lab::directory().join("ssh_config"))
            .arg("lab")
            .arg(format!("cd {home}; exec setpriv --reuid {name} --regid {name} --init-groups python3 neighbour.py {seed}"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let answers = BufReader::new(ssh.stdout.take().unwrap()).lines();
        Self { requests: ssh.stdin.take().unwrap(), answers, _ssh: ssh }
    }

    pub async fn ask(&mut self, request: &str) -> Value {
        self.requests.write_all(format!("{request}\n").as_bytes()).await.unwrap();
        let line = tokio::time::timeout(PATIENCE, self.answers.next_line()).await;
        serde_json::from_str(&line.expect(request).unwrap().expect("the neighbour lives")).unwrap()
    }

    pub async fn look(&mut self) -> Sight {
        let mut seen = self.ask("look").await;
        Sight {
            tree: serde_json::from_value(seen["tree"].take()).unwrap(),
            lost: serde_json::from_value(seen["lost"].take()).unwrap(),
            own: serde_json::from_value(seen["own"].take()).unwrap(),
            changes: serde_json::from_value(seen["changes"].take()).unwrap(),
        }
    }
}
