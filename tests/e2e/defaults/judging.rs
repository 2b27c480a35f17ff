//! Which commands wait.

use ssh_mcp_tests::*;

/// A session and its window. A call that waits where it should not fails by never returning.
struct Desk {
    account: Account,
    client: Client,
    window: Window,
    rig: Rig,
}

impl Desk {
    async fn of(account: Account, files: &str) -> Self {
        account.run(files).await;
        let rig = Rig::plain(account.profile(json!({})));
        let (client, window) = (rig.client().await, rig.window().await);
        window.resize(40, 200);
        Self { account, client, window, rig }
    }

    async fn runs(&self, command: &str) {
        self.client.exec(&format!("{command}\necho ended $?")).await.ok().says("ended 0");
    }

    async fn asks(&self, command: &str, reason: &str) {
        self.asks_about("ssh_exec", json!({"command": command}), reason).await;
    }

    async fn asks_about(&self, tool: &str, arguments: Value, reason: &str) {
        eprintln!("expected to ask: {arguments}");
        let call = self.client.begin(tool, arguments).await;
        self.rig.until_waiting(1).await;
        self.window.shows(reason).await;
        self.window.deny(call).await.fails("denied");
    }

    async fn write(&self, path: &str) {
        self.client
            .call("ssh_file_write", json!({"files": [{"path": path, "content": "tool\n"}]}))
            .await
            .ok();
    }
}

fn plan(commands: &[Value]) -> Value {
    let step = |command| json!({"tool": "ssh_exec", "arguments": {"command": command}});
    json!({"steps": Vec::from_iter(commands.iter().map(step))})
}

#[tokio::test]
async fn a_move_to_a_temporary_place_asks_as_a_delete_does() {
    let temporary = format!("/tmp/{}", unique());
    let files = format!(
        "mkdir data {temporary}; echo rows >data/a.csv; ln -s {temporary} spool; ln -s $PWD/data {temporary}/in"
    );
    let desk = Desk::of(Account::new().await, &files).await;
    for command in [
        format!("mv data {temporary}/x"),
        format!("cd {temporary} && mv -t . ~/data"),
        "mv data spool/x".to_owned(),
        "mv data/*.csv spool".to_owned(),
        r"find data -type f -exec mv {} spool \;".to_owned(),
    ] {
        desk.asks(&command, "to a temporary place").await;
    }
    desk.asks(&format!("mv {temporary}/in/a.csv {temporary}/b"), "data/a.csv").await;
    assert!(desk.account.has("data/a.csv").await);

    desk.write("by-tool").await;
    desk.runs("date >by-command; mkdir __pycache__").await;
    desk.runs(&format!("mv by-tool by-command __pycache__ {temporary}")).await;
    desk.runs("date >at-once && mv at-once spool/").await;
    desk.runs("mv data renamed").await;
    desk.runs(&format!("rm -r {temporary}")).await;
}

#[tokio::test]
async fn a_session_overwrites_and_deletes_what_it_made() {
    let files = "echo old >template; mkdir -p releases/1 out; ln -s releases/1 current";
    let desk = Desk::of(Account::new().await, files).await;
    for command in [
        "cat >note.py <<'E'\nprint(1)\nE",
        "cat >note.py <<'E'\nprint(2)\nE",
        "echo 3 >>note.py; sed -i s/3/4/ note.py; chmod +x note.py",
        "cp template note.py",
        "date | tee note.py",
        "date >note.new && mv note.new note.py",
        ": >note.py",
        "id >note.py",
        "cp *.py out/",
        "cp *.py out/",
        "touch \"it's here\"",
        "date >\"it's here\"",
        "id >\"it's here\"",
        "cd current && echo A=1 >.env",
        "cd current && echo A=2 >.env",
        "rm note.py current/.env",
        "date >brief; cat brief; rm brief",
    ] {
        desk.runs(command).await;
    }
    desk.write("by-tool").await;
    desk.runs("echo command >by-tool").await;
    desk.write("by-tool").await;
    desk.runs("echo last >by-tool").await;
    assert_eq!(desk.account.run("cat by-tool").await.trim(), "last");
}

#[tokio::test]
async fn a_file_that_holds_the_work_of_others_still_asks() {
    let files = "for name in before precious conf zipped; do echo old >$name; done; gzip zipped";
    let desk = Desk::of(Account::with_free_sudo().await, files).await;
    desk.runs("date | tee changed replaced appended edited roots theirs").await;
    desk.account
        .run("echo more | tee -a changed appended edited; echo new >n; mv n replaced")
        .await;
    lab::root(&format!("chown root {}/roots", desk.account.home)).await;
    desk.runs("date | tee -a appended before").await;
    let edit = json!({"path": "edited", "edits": {"old": "more", "new": "less"}});
    desk.client.call("ssh_file_edit", edit).await.ok();
    desk.runs("mv precious moved").await;
    desk.runs("cp conf conf.bak && date >conf").await;
    let unzip = json!({"command": "gunzip zipped.gz && date >>zipped"});
    desk.client.call("ssh_exec", unzip).await.ok();
    for name in [
        "changed", "replaced", "appended", "edited", "roots", "before", "moved", "conf.bak",
        "zipped",
    ] {
        desk.asks(&format!("id >{name}"), &format!("{name} with no backup")).await;
    }

    let login_file = json!({"command": "echo : >.zshrc"});
    desk.window.approve(desk.client.begin("ssh_exec", login_file).await).await.ok();
    desk.asks("echo true >.zshrc", "runs at login").await;
    let other = Desk { client: desk.rig.client().await, ..desk };
    other.asks("id >theirs", "theirs with no backup").await;
}

#[tokio::test]
async fn a_copy_that_may_have_failed_is_no_backup() {
    let desk = Desk::of(Account::new().await, "echo old | tee a b c").await;
    desk.asks("cp a gone/a; date >a", "a with no backup").await;
    let list = json!({"command": ["cp a gone/a", "id >a"]});
    desk.asks_about("ssh_exec", list.clone(), "a with no backup").await;
    let stopping = merged(list, json!({"stopOnFailure": true}));
    desk.client.call("ssh_exec", stopping).await.says("No such file");
    let failing = plan(&[json!(["cp a gone/a", "true"]), json!("id >a")]);
    desk.client.call("ssh_plan", failing).await.fails("stopped at step 1");
    assert_eq!(desk.account.run("cat a").await.trim(), "old");

    desk.runs("cp b b.bak && date >b").await;
    desk.client.call("ssh_plan", plan(&[json!("cp c c.bak"), json!("date >c")])).await.ok();
    desk.asks("rm c.bak", "deletes").await;
}

#[tokio::test]
async fn a_copy_of_unnamed_files_asks_if_a_name_is_taken() {
    let files = "mkdir new live empty many; echo old >live/z.conf; echo other >live/other.log
        echo new | tee new/z.conf new/a.log many/z.conf; touch many/{1..400}";
    let desk = Desk::of(Account::new().await, files).await;
    for command in ["cp new/* live/", "cd new && mv *.conf ../live", "cp -t live many/*"] {
        desk.asks(command, "z.conf").await;
    }
    desk.asks(r"find new -name '*.conf' -exec cp {} live \;", "may overwrite").await;
    desk.asks("cp new/z.conf \"$(cat where)\"/", "no telling where").await;
    assert_eq!(desk.account.run("cat live/z.conf").await.trim(), "old");
    for command in ["cp new/*.log live/", "cp -n new/* live/", "cp many/* empty"] {
        desk.runs(command).await;
    }
}

#[tokio::test]
async fn text_for_a_device_asks_whatever_it_would_mean_to_a_shell() {
    let desk = Desk::of(Account::with_shell("/usr/local/bin/vendor-cli").await, "true").await;
    for command in ["set port 1 disable", "write erase", "reboot"] {
        desk.asks(command, "no POSIX shell").await;
        let (_, text) = desk.rig.run("sshmcpd", &["check", "--profile", "h", command]).await;
        assert!(text.starts_with("opaque → ask"), "{command}: {text}");
    }
    desk.asks_about("ssh_exec", json!({"command": ["echo", "ls"]}), "no POSIX shell").await;
    desk.asks_about("ssh_plan", plan(&[json!("set a"), json!("set b")]), "no POSIX shell").await;
    desk.client.call("ssh_wait", json!({"command": "set port 1 disable"})).await.fails("repeat");
    let words = json!({"host": "h", "argv": ["set", "port"], "privileged": false});
    desk.client.tool("execute", words).await.fails("POSIX shell");

    // The widest grant covers that one call.
    let call = desk.client.begin("ssh_exec", json!({"command": "show version"})).await;
    desk.window.decide("g").await;
    call.reply().await.ok().says("LabOS");
    desk.asks("set port 2 disable", "no POSIX shell").await;
}

#[tokio::test]
async fn rules_and_read_only_hold_on_a_device() {
    let account = Account::with_shell("/usr/local/bin/vendor-cli").await;
    let rules = json!({"allow": ["show"], "ask": ["show secrets"], "deny": ["write erase"]});
    let rig = Rig::new(json!({"profiles": {
        "ruled": account.profile(json!({"shell": "raw", "rules": rules})),
        "reads": account.profile(json!({"shell": "raw", "readOnly": true})),
    }}));
    for (profile, command, decision) in [
        ("ruled", "show run", "opaque → run"),
        ("ruled", "show secrets", "opaque → ask"),
        ("ruled", "show version\nset port 1 disable", "opaque → ask"),
        ("ruled", "show version\rwrite erase", "opaque → refuse"),
        ("ruled", "sh -c 'write erase'", "opaque → refuse"),
        ("reads", "set port 1 disable", "opaque → refuse"),
        ("reads", "show version | include LabOS", "read → run"),
        ("reads", "show running-config", "opaque → refuse"),
    ] {
        let (_, text) = rig.run("sshmcpd", &["check", "--profile", profile, command]).await;
        assert!(text.starts_with(decision), "{command}: {text}");
    }
}

#[tokio::test]
async fn a_copy_asks_once_what_it_may_back_up_has_changed() {
    let desk = Desk::of(Account::new().await, "echo old | tee p p1 q r s").await;
    let approved = async |command: &str| {
        let call = desk.client.begin("ssh_exec", json!({"command": command})).await;
        desk.window.approve(call).await.ok();
    };
    desk.account.run("sqlite3 shop.db 'create table o(a)'").await;
    let dump = "sqlite3 shop.db .dump > backup.sql";
    desk.runs(dump).await;
    desk.runs(dump).await;
    approved("sqlite3 shop.db 'drop table o'").await;
    desk.asks(dump, "backup.sql with no backup").await;

    desk.runs("cp p p.bak").await;
    desk.runs("cp p p.bak").await;
    desk.asks("sed -i s/old/new/ p; cp p p.bak", "p.bak with no backup").await;
    desk.asks("echo more >>p; rm p.bak", "deletes").await;
    desk.runs("sed -i s/old/new/ p").await;
    desk.asks("cp p p.bak", "p.bak with no backup").await;

    desk.runs("cat p1 > keep").await;
    approved("rm p1").await;
    desk.asks("rm keep", "deletes").await;

    desk.runs("cat <q >q.bak; sed -i s/old/new/ q").await;
    desk.asks("rm q.bak", "deletes").await;
    desk.runs("cp r r.bak").await;
    desk.write("r").await;
    desk.asks("rm r.bak", "deletes").await;
    desk.runs("cp s s.bak").await;
    let job = json!({"command": "echo more >>s", "detach": true});
    desk.client.call("ssh_exec", job).await.ok();
    desk.asks("rm s.bak", "deletes").await;
}

#[tokio::test]
async fn scratch_work_does_not_ask_between_other_changes() {
    let desk = Desk::of(Account::new().await, "echo old >conf").await;
    for command in [
        "cat >try.sh <<'E'\necho 1\nE",
        "mkdir emp",
        "sed -i s/old/new/ conf",
        "sh try.sh >result 2>&1",
        "sed -i s/1/2/ try.sh",
        "sh try.sh >result 2>&1",
        "grep new conf >found",
        "cat >try.sh <<'E'\necho 3\nE",
        "rm found result",
        "rm -r emp",
        "rm try.sh",
        "mkdir filled",
    ] {
        desk.runs(command).await;
    }
    desk.account.run("echo theirs >filled/a").await;
    desk.asks("rm -r filled", "deletes").await;
}
