//! Everyday calls over a 40 ms round trip, where the time should be all the network's.

use std::fs;

use futures_util::future::join_all;
use ssh_mcp_tests::{Client, assert_has, json, unique, until};

use crate::mcp;
use crate::openssh::{self, BareShell, OpenSsh};
use crate::peer::{self, Peer};
use crate::race::{Medians, PACED, race, timed};
use crate::stage::Stage;
use crate::table::Row;

struct Scene {
    client: Client,
    peer: Peer,
    shell: BareShell,
    ssh: OpenSsh,
    stage: Stage,
}

pub async fn measure() -> Vec<Row> {
    let stage = Stage::at_a_distance().await;
    let files =
        "mkdir files; for n in $(seq 10 59); do seq -f \"file $n line %g\" 60 >files/f$n; done
         for n in $(seq 10); do echo \"note $n.\" >note$n; done
         seq -f 'event %g.' 100000 >app.log";
    stage.account.run(files).await;
    let (client, peer) = (stage.warm_client().await, Peer::start(peer::command(&stage)).await);
    let ssh = OpenSsh::log_in(&stage).await;
    let scene = Scene { client, peer, shell: ssh.bare_shell(), ssh, stage };
    vec![
        Row::in_round_trips("`echo ok` at 40 ms", &scene.exec().await, 1.25),
        Row::in_round_trips("A batch of 10 `cat` commands at 40 ms", &scene.batch().await, 1.25),
        Row::in_round_trips("Reading 5 files at 40 ms", &scene.read().await, 1.25),
        Row::in_round_trips("Listing 50 files at 40 ms", &scene.list().await, 1.25),
        Row::in_round_trips("A log's last 100 lines at 40 ms", &scene.tail().await, 1.25),
        Row::in_round_trips("A job's status at 40 ms", &scene.job_status().await, 1.25),
        Row::in_round_trips(
            "A verified atomic 1 KB write at 40 ms, old version saved",
            &scene.write().await,
            1.6,
        ),
    ]
}

impl Scene {
    fn content_of(&self, name: &str) -> String {
        fs::read_to_string(self.stage.backstage(name)).expect("a file on the host")
    }

    async fn exec(&self) -> Medians {
        let ours = async || mcp::exec(&self.client, "echo ok", "ok").await;
        let theirs = async || self.peer.exec("echo ok", "ok").await;
        let plain = async || self.ssh.exec("echo ok", "ok").await;
        let floor = async || self.shell.exec("echo ok", "ok").await;
        race(
            PACED,
            &ours,
            &[(peer::NAME, &theirs), (openssh::NAME, &plain), (openssh::FLOOR, &floor)],
        )
        .await
    }

    async fn batch(&self) -> Medians {
        let (commands, notes): (Vec<_>, Vec<_>) =
            (1..=10).map(|n| (format!("cat note{n}"), format!("note {n}."))).unzip();
        let ours = async || {
            let arguments = json!({"command": commands});
            let (time, reply) = mcp::on_host(&self.client, "ssh_exec", arguments).await;
            let lines: Vec<_> = notes.iter().map(|note| format!("{note}\n")).collect();
            assert_eq!(reply.each("commands", "stdout"), json!(lines));
            time
        };
        let theirs = async || {
            self.peer.call("exec_batch", json!({"cmds": commands, "verbose": true}), &notes).await
        };
        let floor = async || self.shell.exec(&commands.join("; "), "note 10.").await;
        race(PACED, &ours, &[(peer::NAME, &theirs), (openssh::FLOOR, &floor)]).await
    }

    async fn read(&self) -> Medians {
        let name = |n: usize| format!("files/f{n}");
        let ours = async || {
            let paths: Vec<_> = (10..15).map(|n| self.stage.remote(&name(n))).collect();
            let (time, reply) =
                mcp::on_host(&self.client, "ssh_file_read", json!({"path": paths})).await;
            (10..15).for_each(|n| assert_has(&reply.text, &self.content_of(&name(n))));
            time
        };
        // It reads one file a call, so it gets five calls at once.
        let read_one = async |n: usize| {
            let arguments = json!({"remote": self.stage.remote(&name(n))});
            self.peer.call("dn", arguments, &[format!("file {n} line 60")]).await
        };
        let theirs = async || {
            let (time, each) = timed(join_all((10..15).map(read_one))).await;
            each[0].and(Some(time))
        };
        race(PACED, &ours, &[(peer::NAME, &theirs)]).await
    }

    async fn list(&self) -> Medians {
        let arguments = json!({"path": self.stage.remote("files")});
        let names: Vec<_> = (10..60).map(|n| format!("f{n}")).collect();
        let ours = async || {
            let (time, reply) =
                mcp::on_host(&self.client, "ssh_file_list", arguments.clone()).await;
            assert_eq!(reply.each("entries", "name"), json!(names));
            time
        };
        let theirs = async || self.peer.call("ls", arguments.clone(), &names).await;
        race(PACED, &ours, &[(peer::NAME, &theirs)]).await
    }

    async fn tail(&self) -> Medians {
        let arguments = json!({"path": self.stage.remote("app.log"), "lines": 100});
        let lines: Vec<_> = (99_901..=100_000).map(|n| format!("event {n}.")).collect();
        let ours = async || {
            let (time, reply) = mcp::on_host(&self.client, "ssh_log_tail", arguments.clone()).await;
            assert_eq!(reply.text.lines().collect::<Vec<_>>(), lines);
            time
        };
        let theirs = async || self.peer.call("tail", arguments.clone(), &lines).await;
        race(PACED, &ours, &[(peer::NAME, &theirs)]).await
    }

    async fn job_status(&self) -> Medians {
        // It ends once the stage has been cleared away.
        let command = "echo begun; touch begun; while test -e begun; do sleep 1; done";
        let arguments = json!({"command": command, "detach": true});
        let (_, started) = mcp::on_host(&self.client, "ssh_exec", arguments).await;
        until("the job has begun", async || self.stage.backstage("begun").exists()).await;
        let ours = async || {
            let arguments = json!({"id": started.fields["job_id"]});
            let (time, reply) = mcp::on_host(&self.client, "ssh_job_status", arguments).await;
            assert_eq!(reply.each("jobs", "state"), json!(["running"]));
            assert_eq!(reply.each("jobs", "output_tail"), json!([["begun"]]));
            time
        };
        race(PACED, &ours, &[]).await
    }

    async fn write(&self) -> Medians {
        let new_content = || format!("{:.<1023}\n", unique());
        let ours = async || {
            let (old, content) = (self.content_of("note1"), new_content());
            let file = json!({"path": self.stage.remote("note1"), "content": content});
            let time = mcp::deliver(&self.client, "ssh_file_write", json!({"files": file})).await;
            assert_eq!(self.content_of("note1"), content);
            let entries = |directory| fs::read_dir(directory).into_iter().flatten().flatten();
            let mut copies = entries(self.stage.backstage(".ssh-mcp/changes"))
                .flat_map(|checkpoint| entries(checkpoint.path()))
                .map(|place| place.path().join(&self.stage.remote("note1")[1..]));
            assert!(copies.any(|copy| fs::read_to_string(copy).is_ok_and(|text| text == old)));
            time
        };
        let theirs = async || {
            let (path, content) = (self.stage.remote("note2"), new_content());
            let arguments = json!({"remote": path, "content": content});
            let time = self.peer.call("wr", arguments, &["1024"]).await?;
            assert_eq!(self.content_of("note2"), content);
            Some(time)
        };
        race(PACED, &ours, &[("fast-mcp-ssh, unverified and unsaved,", &theirs)]).await
    }
}
