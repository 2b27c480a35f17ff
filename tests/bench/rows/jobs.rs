//! Three whole jobs at 40 ms, with a model's answers. Each side does a job in its fewest calls, and
//! nobody is asked, so that no person's time is in the figures.

use std::cell::Cell;
use std::time::Duration;

use ssh_mcp_tests::{Account, Client, Value, assert_has, json, lab, unique};
use tokio::process::Command;

use crate::files::{check_and_remove, make_tree};
use crate::machine::run;
use crate::mcp;
use crate::peer::{self, Peer};
use crate::race::{Medians, SLOW, race, timed};
use crate::stage::Stage;
use crate::table::{Row, verdict};

const SITE: &str = "/etc/nginx/conf.d/bench.conf";

struct Scene {
    stage: Stage,
    client: Client,
    peer: Peer,
    /// The length of the latest job's answers, for us and for the peer.
    characters: [Cell<usize>; 2],
}

pub async fn measure() -> Vec<Row> {
    let stage = Stage::unattended(Account::with_free_sudo().await).await.for_model();
    let (client, peer) = (stage.warm_client().await, Peer::start(peer::command(&stage)).await);
    let scene = Scene { stage, client, peer, characters: Default::default() };
    let rows = vec![
        scene.row("Finding the cause of a 502", scene.diagnose().await),
        scene.row("Editing, validating and reloading nginx", scene.reconfigure().await),
        scene.row("Deploying 2,000 files", scene.deploy().await),
    ];
    lab::root(&format!("rm {SITE}; systemctl reload nginx")).await;
    rows
}

async fn break_site() {
    let site = "server { listen 8502; location / { proxy_pass http://127.0.0.1:8503; } }";
    lab::root(&format!(
        "echo '{site}' >{SITE}; systemctl restart nginx; systemctl reset-failed nginx"
    ))
    .await;
}

impl Scene {
    fn row(&self, work: &str, medians: Medians) -> Row {
        let mut row = Row::against_rival(work, &medians, 0.5);
        let [ours, theirs] = self.characters.each_ref().map(Cell::get);
        row.ours += &format!(", {ours} characters");
        if theirs > 0 {
            let ratio = ours as f64 / theirs as f64;
            row.others += &format!(", {theirs} characters");
            row.result += &format!("; {}: {ratio:.2}×", verdict(ratio <= 0.5));
        }
        row
    }

    async fn ours(&self, tool: &str, arguments: Value, words: &str) -> Duration {
        let (time, reply) = mcp::on_host(&self.client, tool, arguments).await;
        self.characters[0].set(reply.says(words).text.chars().count());
        time
    }

    async fn theirs(&self, calls: &[(&str, Value)], words: &str) -> Option<Duration> {
        let (mut total, mut text) = (Duration::ZERO, String::new());
        for (tool, arguments) in calls {
            let (time, reply) = mcp::call(self.peer.0.as_ref()?, tool, arguments.clone()).await;
            total += time;
            text += &reply.text;
        }
        assert_has(&text, words);
        self.characters[1].set(text.chars().count());
        Some(total)
    }

    async fn diagnose(&self) -> Medians {
        break_site().await;
        let look = format!(
            "curl -sI http://127.0.0.1:8502/ | head -1; cat {SITE}; ss -tlnH; sudo tail -n 1 /var/log/nginx/error.log"
        );
        let ours =
            async || self.ours("ssh_exec", json!({"command": look}), "Connection refused").await;
        let theirs =
            async || self.theirs(&[("exec", json!({"cmd": look}))], "Connection refused").await;
        race(SLOW, &ours, &[(peer::NAME, &theirs)]).await
    }

    async fn reconfigure(&self) -> Medians {
        let edit = json!({"path": SITE, "edits": {"old": "8503", "new": "8504"}, "sudo": true, "validate": "nginx -tq"});
        let reload = json!({"command": "systemctl reload nginx", "sudo": true});
        let steps = json!([{"tool": "ssh_file_edit", "arguments": edit}, {"tool": "ssh_exec", "arguments": reload}]);
        let ours = async || {
            break_site().await;
            self.ours("ssh_plan", json!({"steps": steps}), "2 of 2").await
        };
        let line = format!(
            "sudo sed -i s/8503/8504/ {SITE} && sudo nginx -tq && sudo systemctl reload nginx"
        );
        let theirs = async || {
            break_site().await;
            self.theirs(&[("exec", json!({"cmd": line}))], "exit_code: 0").await
        };
        race(SLOW, &ours, &[(peer::NAME, &theirs)]).await
    }

    /// The peer sends one file a call, so it is given an archive.
    async fn deploy(&self) -> Medians {
        let (tree, archive) = (self.stage.local("tree"), self.stage.rig.path("peer/tree.tar"));
        make_tree(&tree, 2000);
        let ours = async || {
            let name = unique();
            let time = self
                .ours("ssh_upload", json!({"local_path": "tree", "remote_path": name}), "verified")
                .await;
            check_and_remove(&tree, &self.stage.backstage(&name)).await;
            time
        };
        let theirs = async || {
            self.peer.0.as_ref()?;
            let (name, remote) = (unique(), self.stage.remote("tree.tar"));
            let (packing, _) = timed(run(Command::new("tar")
                .arg("-cf")
                .arg(&archive)
                .arg("-C")
                .arg(&tree)
                .arg(".")))
            .await;
            let unpack = format!("mkdir {name} && tar -xf tree.tar -C {name} && rm tree.tar");
            let calls = [
                ("up", json!({"local": archive, "remote": remote})),
                ("exec", json!({"cmd": unpack})),
            ];
            let time = self.theirs(&calls, "exit_code: 0").await?;
            check_and_remove(&tree, &self.stage.backstage(&name)).await;
            Some(packing + time)
        };
        race(SLOW, &ours, &[(peer::NAME, &theirs)]).await
    }
}
