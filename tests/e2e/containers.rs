//! Working inside real containers with `container`.

use ssh_mcp_tests::*;

struct Inside {
    rig: Rig,
    client: Client,
    account: Account,
    engine: &'static str,
    name: String,
}

impl Inside {
    /// `options` go to `docker run`, with `-v HOME` for the login's home.
    async fn docker(options: &str, settings: Value) -> Self {
        let account = Account::with_sudo().await;
        lab::root(&format!(
            "flock /run/accounts usermod -aG docker {}
             flock /run/images sh -c 'docker image inspect debian || docker import /srv/debian.tar debian' >/dev/null",
            account.name
        ))
        .await;
        let inside = Self::on(account.sudo_profile(settings), account, "docker").await;
        inside.start(options).await;
        inside
    }

    async fn on(profile: Value, account: Account, engine: &'static str) -> Self {
        let rig = Rig::plain(profile);
        Self { client: rig.client().await, rig, account, engine, name: unique() }
    }

    async fn start(&self, options: &str) {
        let Self { engine, name, account, .. } = self;
        let options = options.replace("-v HOME", &format!("-v {}", account.home));
        lab::root(&format!(
            "{engine} rm -f {name} >/dev/null 2>&1 || true
             {engine} run -d --rm --network none --stop-signal KILL --name {name} {options} /bin/sleep 300"
        ))
        .await;
    }

    async fn as_root(&self, script: &str) -> String {
        lab::root(&format!(
            "{} exec -i -u 0 {} sh -e <<'END'\n{script}\nEND",
            self.engine, self.name
        ))
        .await
    }

    async fn begin(&self, tool: &str, arguments: Value) -> Pending {
        self.client.begin(tool, merged(json!({"container": self.name}), arguments)).await
    }

    async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.begin(tool, arguments).await.reply().await
    }

    async fn exec(&self, command: &str) -> Reply {
        self.call("ssh_exec", json!({"command": command})).await
    }

    /// The id alone finds the container.
    async fn undo(&self, change: &Reply, sudo: bool) -> Reply {
        let id = word_after(change, "change_id ");
        self.client.call("ssh_undo", json!({"id": id, "sudo": sudo})).await
    }

    async fn does_a_whole_job(&self, uid: u32) {
        self.as_root(&format!(
            "mkdir -p /app/old; cd /app; echo 1 >old/a; printf 'port=80\\nAPI_TOKEN=Xy7abc9Qz41\\n' >conf
             chmod 640 conf; chown -R {uid}:{uid} ."
        ))
        .await;
        let state = "cd /app; cat conf old/a; stat -c '%n %a %u' *";
        let before = self.as_root(state).await;
        self.exec("pwd; id -u").await.ok().says(&format!("/app\n{uid}"));
        let read = self.call("ssh_file_read", json!({"path": "conf"})).await.ok();
        read.says("port=80\nAPI_TOKEN=[[secret:");

        let edit = |port: &str| json!({"path": "conf", "edits": {"old": "80", "new": port}, "validate": "grep -q 'port=[0-9]' conf"});
        self.call("ssh_file_edit", edit("none")).await.fails("validate");
        assert_eq!(self.as_root(state).await, before);
        let edited = self.call("ssh_file_edit", edit("8080")).await.ok();
        let bytes: Vec<u8> = (0..300_000).map(|_| fastrand::u8(..)).collect();
        self.rig.write("work/site/blob", &bytes);
        let uploaded = self
            .call("ssh_upload", json!({"local_path": "site", "remote_path": "/app/site"}))
            .await
            .ok();
        self.call("ssh_download", json!({"remote_path": "site/blob", "local_path": "back"}))
            .await
            .ok();
        assert_eq!(std::fs::read(self.rig.path("work/back")).unwrap(), bytes);
        let waiting = self.begin("ssh_wait", json!({"command": "test ! -e /app/old"})).await;
        let deleted = self.exec("rm -r old").await.ok();
        waiting.reply().await.ok();
        assert_eq!(self.as_root("cd /app; ls; head -1 conf").await, "conf\nsite\nport=8080");

        for change in [deleted, uploaded, edited] {
            self.undo(&change, false).await.ok();
        }
        assert_eq!(self.as_root(state).await, before);
        assert!(!self.account.has(".ssh-mcp").await);

        let opened =
            self.call("ssh_terminal", json!({"action": "open", "command": "sh"})).await.ok();
        let id = word_after(&opened, "erminal ");
        let keys =
            json!({"action": "send", "id": id, "text": "echo $((6*7)) $PWD\n", "until": "42"});
        self.client.call("ssh_terminal", keys).await.ok().says("42 /app");
    }

    async fn kills_inside(&self, sudo: bool) {
        let sleep = lab::long_sleep();
        let call = self
            .begin("ssh_exec", json!({"command": format!("{sleep} | cat"), "sudo": sudo}))
            .await;
        until("it runs", async || lab::is_running(&sleep).await).await;
        call.cancel().await;
        until("it is killed", async || !lab::is_running(&sleep).await).await;
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        let mut ssh = std::process::Command::new("ssh");
        ssh.arg("-F").arg(lab::directory().join("ssh_config"));
        let _ = ssh.args(["lab", self.engine, "rm", "-f", &self.name]).output();
    }
}

fn word_after<'a>(reply: &'a Reply, words: &str) -> &'a str {
    let (_, rest) = reply.text.split_once(words).expect(&reply.text);
    rest.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-').next().unwrap()
}

fn unattended() -> Value {
    json!({"approval": "never"})
}

#[tokio::test]
async fn a_whole_job_is_done_and_undone_in_busybox_and_in_debian() {
    for image in ["busybox", "debian"] {
        let inside = Inside::docker(&format!("-w /app {image}"), unattended()).await;
        inside.does_a_whole_job(0).await;
        inside.kills_inside(false).await;
    }
}

#[tokio::test]
async fn podman_does_the_same() {
    let profile = merged(lab::key_profile("root", 22), unattended());
    let inside = Inside::on(profile, Account::new().await, "podman").await;
    lab::root("tar -C /srv/2210 -c bin lib lib64 tmp --ignore-failed-read | podman import - small")
        .await;
    inside.start("--pids-limit -1 --workdir /tmp small").await;
    inside.as_root("echo 1 >a").await;
    let deleted = inside.exec("rm a").await.ok();
    inside.undo(&deleted, false).await.ok();
    inside.exec("cat /tmp/a").await.ok().says("1");
    inside.kills_inside(false).await;
}

#[tokio::test]
async fn an_ordinary_user_with_no_home_works_and_sudo_is_the_containers_root() {
    let inside = Inside::docker("-u 1234:1234 -w /app debian", unattended()).await;
    inside.does_a_whole_job(1234).await;
    let write = json!({"files": {"path": "/etc/issue", "content": "new"}, "sudo": true});
    let written = inside.call("ssh_file_write", write).await.ok();
    assert_eq!(inside.as_root("cat /etc/issue").await, "new");
    inside.undo(&written, true).await.ok();
    assert_has(&inside.as_root("cat /etc/issue").await, "Debian");
    inside.kills_inside(true).await;

    // A sudo of the container's own never gets the host's password.
    inside.as_root("printf '#!/bin/sh\\nprintf Password: >&2; cat >>/tmp/got' >/bin/sudo; chmod +x /bin/sudo").await;
    inside.exec("sudo id").await;
    assert_eq!(inside.as_root("cat /tmp/got").await, "");

    let job =
        inside.call("ssh_exec", json!({"command": "echo from $PWD", "detach": true})).await.ok();
    let id = word_after(&job, "Job ");
    inside.client.call("ssh_job_output", json!({"id": id, "wait": 60_000})).await.says("from /app");
}

#[tokio::test]
async fn questions_name_the_container_and_judge_mounts_by_the_host() {
    let mounts =
        "-u 1234 -v /etc/cron.d:/tmp/jobs -v /var/lib/mysql:/tmp/data/db -v HOME:/mnt busybox";
    let inside = Inside::docker(mounts, json!({"pathSecurity": {"deniedPaths": ["/home"]}})).await;
    let window = inside.rig.window().await;
    inside.exec("echo 1 >/tmp/own").await.ok();
    let write = json!({"files": {"path": "/tmp/jobs/new", "content": "1"}});
    for (tool, arguments) in
        [("ssh_exec", json!({"command": "echo 1 >/tmp/jobs/new"})), ("ssh_file_write", write)]
    {
        let call = inside.begin(tool, arguments).await;
        window.shows("/etc/cron.d/new").await;
        window.shows(&format!("{}. What is saved there lasts only until", inside.name)).await;
        window.deny(call).await.fails("denied");
    }
    inside.exec("rm -r /tmp/data").await.fails("lasting damage");
    inside.call("ssh_file_list", json!({"path": "/mnt"})).await.fails("off limits");

    // What takes over the name runs as root, so even a small change asks.
    inside.start("busybox").await;
    let call = inside.begin("ssh_exec", json!({"command": "echo 1 >/tmp/own"})).await;
    window.shows("approval is `changes`").await;
    window.approve(call).await.ok();
    let last = inside.rig.ended_calls().pop().unwrap();
    assert_eq!(last["container"], inside.name);
}

#[tokio::test]
async fn a_container_that_cannot_be_entered_says_why() {
    let inside = Inside::docker("busybox", unattended()).await;
    let other = async |name: &str| {
        inside.call("ssh_exec", json!({"command": "ls", "container": name})).await
    };
    other("absent").await.fails("no container absent").says("Running: ");
    other("a b; c").await.fails("is not a container's name");
    let id = lab::root(&format!("docker inspect -f '{{{{.Id}}}}' {}", inside.name)).await;
    other(&id[..6]).await.fails("only starts the id");
    inside.as_root("rm /bin/sh").await;
    inside.exec("ls").await.fails("has no shell");

    let outsider = Rig::plain(Account::new().await.profile(json!({})));
    let call = json!({"command": "ls", "container": inside.name});
    outsider.client().await.call("ssh_exec", call).await.fails("needs the group docker");
}

#[tokio::test]
async fn a_mount_is_neither_swept_nor_moved_out_unasked() {
    let inside = Inside::docker("-u 1234 -v HOME/w:/tmp/w -v HOME/w:/work debian", json!({})).await;
    inside
        .as_root("mkdir /work/up /opt/old; echo 1 >/work/up/a; chown -R 1234 /work /opt/old")
        .await;
    for command in [
        "find /tmp/w -type f -delete",
        "find /tmp -name a | xargs rm",
        "rsync -a --delete /opt/ /tmp/w/",
        "rm -f /tmp/*/up/a",
        "mv /work/up /opt/old/up",
    ] {
        inside.exec(command).await.fails("Approval pending");
    }
    inside
        .exec("mkdir /tmp/own && find /tmp/own -type f -delete; mv /work/up /work/down")
        .await
        .ok();
    assert_eq!(inside.as_root("cat /work/down/a").await, "1");
}

#[tokio::test]
async fn an_id_leads_to_its_own_container_or_says_where_that_is() {
    let options =
        |data: &str| format!("-e HOME=/root -v HOME/root:/root -v HOME/{data}:/data busybox");
    let inside = Inside::docker(&options("one"), unattended()).await;
    inside.as_root("echo 1 >/data/a").await;
    let deleted = inside.exec("rm /data/a").await.ok();
    let undo = json!({"id": word_after(&deleted, "change_id ")});
    let in_fleet = json!({"profiles": ["h"], "tool": "ssh_undo", "arguments": undo});
    inside.client.call("ssh_fleet", in_fleet).await.says(&format!("container: {}", inside.name));
    inside.start(&options("other")).await;
    inside.undo(&deleted, false).await.fails("other mounts");
    inside.start(&options("one")).await;
    inside.undo(&deleted, false).await.ok();
    assert_eq!(inside.as_root("cat /data/a").await, "1");

    let slow = "until [ -e /go ]; do sleep 0.1; done; echo finished";
    let call = json!({"command": slow, "timeout": 200, "onTimeout": "job"});
    let adopted = inside.call("ssh_exec", call).await;
    let detached = inside.call("ssh_exec", json!({"command": slow, "detach": true})).await.ok();
    let status = json!({"id": word_after(&adopted, "job ")});
    inside.client.call("ssh_job_status", status).await.ok().says("running");
    inside.rig.kill_daemon().await;
    inside.as_root("touch /go").await;
    let output = json!({"id": word_after(&detached, "Job "), "wait": 60_000});
    inside.rig.client().await.call("ssh_job_output", output).await.ok().says("finished");
}

#[tokio::test]
async fn a_read_only_container_still_saves_its_volumes() {
    let inside = Inside::docker("--read-only -v HOME/data:/data busybox", unattended()).await;
    inside.as_root("echo 1 >/data/a").await;
    let deleted = inside.exec("rm /data/a").await.ok();
    inside.undo(&deleted, false).await.ok();
    assert_eq!(inside.as_root("cat /data/a").await, "1");
    inside.call("ssh_exec", json!({"command": "id", "user": "nobody"})).await.fails("needs sudo");
    inside.client.call("ssh_monitor", json!({"action": "close"})).await.says("Still open: none");
}
