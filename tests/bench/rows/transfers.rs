//! One large file on loopback and a tree of small ones at 40 ms, each way.

use std::cell::RefCell;
use std::time::Duration;

use ssh_mcp_tests::{Client, json};
use tokio::process::Command;

use crate::files::{check_and_remove, make_file, make_tree};
use crate::machine::run;
use crate::mcp;
use crate::openssh::OpenSsh;
use crate::race::{Medians, SLOW, VERY_SLOW, median, race, timed};
use crate::stage::Stage;
use crate::table::Row;

/// What is sent has this name at both ends, and what arrives is named `copy`.
pub const ORIGINAL: &str = "original";

#[derive(Clone, Copy)]
pub enum Way {
    Up,
    Down,
}

impl Way {
    pub async fn ours(self, stage: &Stage, client: &Client) -> Duration {
        let (tool, local, remote) = match self {
            Self::Up => ("ssh_upload", ORIGINAL, "copy"),
            Self::Down => ("ssh_download", "copy", ORIGINAL),
        };
        let arguments = json!({"local_path": local, "remote_path": stage.remote(remote)});
        let time = mcp::deliver(client, tool, arguments).await;
        self.check(stage).await;
        time
    }

    async fn check(self, stage: &Stage) {
        let copy = match self {
            Self::Up => stage.backstage("copy"),
            Self::Down => stage.local("copy"),
        };
        check_and_remove(&stage.local(ORIGINAL), &copy).await;
    }
}

struct Scene {
    client: Client,
    ssh: OpenSsh,
    stage: Stage,
}

pub async fn measure() -> Vec<Row> {
    let near = Stage::on_loopback().await;
    make_file(&near.local(ORIGINAL), 1 << 30);
    let near = Scene::on(near).await;
    let (file_up, file_down) = (near.file(Way::Up).await, near.file(Way::Down).await);
    drop(near);

    let far = Stage::at_a_distance().await;
    make_tree(&far.local(ORIGINAL), 2_000);
    let far = Scene::on(far).await;
    vec![
        Row::against_rival("1 GiB up on loopback, verified", &file_up, 1.0),
        Row::against_rival("1 GiB down on loopback, verified", &file_down, 1.0),
        Row::against_rival("2,000 files up at 40 ms, verified", &far.tree(Way::Up).await, 2.0),
        Row::against_rival("2,000 files down at 40 ms, verified", &far.tree(Way::Down).await, 2.0),
    ]
}

impl Scene {
    async fn on(stage: Stage) -> Self {
        let [here, there] = [stage.local(ORIGINAL), stage.backstage(ORIGINAL)];
        run(Command::new("cp").arg("-r").args([&here, &there])).await;
        run(Command::new("sync").arg("--file-system").args([&here, &there])).await;
        Self { client: stage.warm_client().await, ssh: OpenSsh::log_in(&stage).await, stage }
    }

    async fn file(&self, way: Way) -> Medians {
        let (from, to, local, remote) = match way {
            Way::Up => (ORIGINAL, "h:copy", ORIGINAL, "copy"),
            Way::Down => (&*format!("h:{ORIGINAL}"), "copy", "copy", ORIGINAL),
        };
        let copying_times = RefCell::new(Vec::new());
        let ours = async || way.ours(&self.stage, &self.client).await;
        let theirs = async || {
            let copying = self.ssh.scp(from, to).await;
            let hashing = self.compare_sums(local, remote).await;
            way.check(&self.stage).await;
            copying_times.borrow_mut().push(copying);
            copying + hashing
        };
        let mut medians = race(VERY_SLOW, &ours, &[("`scp` and `sha256sum`", &theirs)]).await;
        medians.rivals.push(("`scp` alone", median(copying_times.take())));
        medians
    }

    /// Both ends hash at the same time.
    async fn compare_sums(&self, local: &str, remote: &str) -> Duration {
        let (mut here, there) = (Command::new("sha256sum"), format!("sha256sum {remote}"));
        here.arg(self.stage.local(local));
        let (time, (here, there)) =
            timed(async { tokio::join!(run(&mut here), self.ssh.remote(&there)) }).await;
        assert_eq!(here[..64], there[..64]);
        time
    }

    async fn tree(&self, way: Way) -> Medians {
        let (pack, unpack) = (format!("tar -C {ORIGINAL} -c ."), "mkdir copy && tar -C copy -x");
        let pipeline = match way {
            Way::Up => format!("{pack} | on_host '{unpack}'"),
            Way::Down => format!("on_host '{pack}' | ({unpack})"),
        };
        let ours = async || way.ours(&self.stage, &self.client).await;
        let theirs = async || {
            let time = self.ssh.pipeline(&pipeline).await;
            way.check(&self.stage).await;
            time
        };
        race(SLOW, &ours, &[("unverified `tar | ssh`", &theirs)]).await
    }
}
