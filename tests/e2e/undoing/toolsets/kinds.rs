//! Each kind of call comes back exactly, with each set of tools, as the login and as root.

use super::*;

/// The tests, once for each host and user.
macro_rules! on_each_host {
    ($($(#[$note:meta])? $name:ident: $tools:ident $user:ident),*) => {$(
        mod $name {
            use super::*;

            #[tokio::test]
            $(#[$note])?
            async fn named_files_come_back() {
                let host = Host::new(Tools::$tools, User::$user).await;
                commands_on_named_files(&host).await;
            }

            #[tokio::test]
            $(#[$note])?
            async fn attributes_and_file_tools_come_back() {
                let host = Host::new(Tools::$tools, User::$user).await;
                attributes(&host).await;
                file_tools(&host).await;
            }

            #[tokio::test]
            $(#[$note])?
            async fn wide_places_come_back() {
                let host = Host::new(Tools::$tools, User::$user).await;
                searches_archives_and_scripts(&host).await;
            }

            #[tokio::test]
            $(#[$note])?
            async fn saved_paths_and_etc_come_back() {
                let host = Host::new(Tools::$tools, User::$user).await;
                script_that_works_elsewhere(&host).await;
            }

            #[tokio::test]
            $(#[$note])?
            async fn jobs_and_other_filesystems_come_back() {
                let host = Host::new(Tools::$tools, User::$user).await;
                job(&host).await;
                another_filesystem(&host).await;
            }
        }
    )*};
}

// All six take two minutes of CPU, so half of them wait for `--include-ignored`.
on_each_host!(
    gnu_root: Gnu Root,
    busybox: BusyBox Login,
    uutils: Uutils Login,
    #[ignore = "slow"] gnu: Gnu Login,
    #[ignore = "slow"] busybox_root: BusyBox Root,
    #[ignore = "slow"] uutils_root: Uutils Root
);

/// Runs the commands and undoes them, and with GNU's tools undoes that undo too.
async fn there_and_back(host: &Host, name: &str, commands: &[&str]) {
    let trees = host.trees(name, commands.len(), "").await;
    let change = host.run_each(&trees, commands).await;
    let after = host.changed_state(&trees).await;
    let undone = host.comes_back(&trees, &change, false).await;
    if host.tools == Tools::Gnu {
        host.undoes_to(&after, &trees, &undone, false).await;
    }
}

async fn commands_on_named_files(host: &Host) {
    let commands = [
        "chmod u+w tree/ro && rm -rf tree",
        "rm -f conf alias logs/*.log tree/run tree/caf* && rmdir tree/sub/empty",
        "mv tree elsewhere && mv plain into && mv logs/* new/sub/",
        "cp -r new/* tree && cp plain conf && cp -p tree/run into/plain",
        ": >conf && echo more >>plain && echo new | tee logs/*.log >tree/run",
        "sed -i s/^/edited/ conf plain tree/run logs/*.log",
        "ln -sfn new current && mkdir -p x/y && touch x/y/z && truncate -s 1 tree/a",
        "gzip logs/*.log && dd if=plain of=conf",
    ];
    there_and_back(host, "named", &commands).await;
}

async fn attributes(host: &Host) {
    let mut commands = vec!["chmod -R go-rwx,ug-s tree logs && chmod 755 alias && chmod g+s into"];
    if host.user == User::Root {
        commands.push("chown -R 7:7 tree && chown 8 alias && chown -h 9 current");
    }
    if host.is_debian() {
        commands.push("chgrp -R users tree");
        commands
            .push("setfacl -R -b tree && setfacl -k logs && setfacl -m u:bin:r,d:u:bin:r new into");
    }
    there_and_back(host, "attributes", &commands).await;
}

async fn file_tools(host: &Host) {
    let trees = host.trees("tools", 3, "").await;
    let at = |name: &str| format!("{}/{name}", trees.directory);
    for name in ["a", "run", "sub/added", AWKWARD] {
        host.place.rig.write(&format!("work/site/{name}"), "uploaded");
    }
    let files = ["0/alias", "0/tree/run", "0/x/y/new", &format!("0/tree/{AWKWARD}")]
        .map(|name| json!({"path": at(name), "content": "written", "mode": "600"}));
    let steps = [
        ("ssh_file_write", json!({"files": files})),
        ("ssh_file_edit", json!({"path": at("0/plain"), "edits": {"old": "plain", "new": "new"}})),
        ("ssh_upload", json!({"local_path": "site/a", "remote_path": at("0/logs/a.log")})),
        ("ssh_upload", json!({"local_path": "site", "remote_path": at("1/tree")})),
        ("ssh_upload", json!({"local_path": "site", "remote_path": at("2/tree"), "merge": true})),
    ]
    .map(|(tool, arguments)| json!({"tool": tool, "arguments": host.as_user(arguments)}));
    let change = host.place.client.call("ssh_plan", json!({"steps": steps})).await.ok();
    host.comes_back(&trees, &change, false).await;
}

async fn searches_archives_and_scripts(host: &Host) {
    let mut commands = vec![
        r#"for f in logs/*.log; do mv "$f" "$f.old"; done"#,
        r"find logs -name '*.log' -exec rm {} + && find tree -type f -exec chmod 600 {} \;",
        "find logs tree/sub ! -type d -print0 | xargs -0 rm",
        "tar -xf new.tar -C tree",
        "./cleanup.sh",
    ];
    if host.is_debian() {
        commands.push("find logs tree/sub -delete");
        commands.push("rsync -a --delete --exclude ro new/ tree/");
        commands.push("rsync -a --remove-source-files logs/ into/");
        commands.push("busybox unzip -oq new.zip -d tree");
    } else {
        commands.push("unzip -oq new.zip -d tree");
    }
    let trees = host.trees("wide", commands.len(), "").await;
    let change = host.run_each(&trees, &commands).await;
    host.comes_back(&trees, &change, true).await;
}

/// The login names the place with `save`. Root's is in /etc, which needs no naming.
async fn script_that_works_elsewhere(host: &Host) {
    let is_root = host.user == User::Root;
    let name = if is_root { format!("/etc/{}", unique()) } else { "saved".into() };
    let trees = host.trees(&name, 1, r#"sed -i '1a cd "${0%/*}"' cleanup.sh"#).await;
    let save = if is_root { json!({}) } else { json!({"save": [trees.directory]}) };
    let command = json!({"command": format!("{}/0/cleanup.sh", trees.directory)});
    let change = host.call("ssh_exec", merged(command, save)).await.ok();
    host.comes_back(&trees, &change, true).await;
    host.remove(trees).await;
}

/// The login's command outlives its timeout, and root's is detached, or the other way round.
async fn job(host: &Host) {
    let how = match (host.tools == Tools::Gnu) == (host.user == User::Login) {
        true => json!({"timeout": 1000, "onTimeout": "job"}),
        false => json!({"detach": true}),
    };
    let trees = host.trees("job", 1, "").await;
    let command = "rm plain; until [ -e ../../go ]; do sleep 0.2; done; rm -r logs; echo new >conf";
    let arguments = json!({"command": command, "cwd": format!("{}/0", trees.directory)});
    let change = host.call("ssh_exec", merged(arguments, how)).await.ok();
    host.place.as_root("touch go").await;
    let wait = json!({"id": change.fields["job_id"], "wait": 50_000});
    let status = host.place.client.call("ssh_job_status", wait).await.ok();
    assert_eq!(status.fields["jobs"][0]["exit_code"], 0, "{}", status.text);
    host.comes_back(&trees, &change, false).await;
}

async fn another_filesystem(host: &Host) {
    host.place.as_root("mkdir small; mount -t tmpfs -o size=4m,mode=755 tmpfs small").await;
    let outside = host.place.at("outside");
    // The mv of uutils itself drops owners and ACLs between filesystems.
    let [first, second] =
        if host.tools == Tools::Uutils { ["new/sub", "cleanup.sh"] } else { ["logs", "into"] };
    let commands = [
        "chmod u+w tree/ro && rm -rf tree",
        "sed -i s/^/edited/ plain logs/*.log && echo new >conf && cp -r new made",
        "ln -f plain conf",
        &format!("mv {first} {outside} && mv {second} {outside}.2"),
    ];
    let trees = host.trees("small", commands.len(), "").await;
    let change = host.run_each(&trees, &commands).await;
    host.comes_back(&trees, &change, false).await;
    host.place.as_root("umount -l small; test ! -e outside").await;
}

/// A repository with a stash, a commit to pull, and changes that are staged, unstaged and untracked.
const REPOSITORY: &str = r#"git() { command git -c user.name=a -c user.email=a@b "$@"; }
    git init -q -b main --template=; git config user.name a; git config user.email a@b
    printf 'into\nro\n' >.gitignore; git add .; git commit -qm first; git branch older
    echo second >new/a; git commit -qam second
    git checkout -qb ahead; git rm -qr new/sub; echo third >new/run; git commit -qam third; git checkout -q main
    echo stashed >new/a; git stash -q
    echo staged >plain; git add plain; echo dirty >logs/a.log; echo dirty >"logs/$raw.log"
    mkdir untracked; echo untracked >"untracked/$odd""#;

async fn git_and_sqlite(host: &Host) {
    let commands = [
        "git reset -q --hard HEAD~",
        "git clean -qfdx -e ro",
        "git checkout -qf -b tracking --track older",
        "git restore --staged --worktree plain logs",
        "git stash -q -- plain logs",
        "git stash drop -q && git pull -q --ff-only . ahead",
        "sqlite3 shop.db 'DELETE FROM orders; CREATE TABLE other (a)'",
    ];
    let database = "sqlite3 shop.db 'PRAGMA journal_mode=WAL; CREATE TABLE orders AS SELECT 1 AS a'
        echo '*.db' >>.gitignore";
    let trees = host.trees("git", commands.len(), &format!("{REPOSITORY}\n{database}")).await;
    let change = host.run_each(&trees, &commands).await;
    host.comes_back(&trees, &change, true).await;
}

#[tokio::test]
async fn what_git_and_sqlite_do_comes_back() {
    let on = async |tools, user| git_and_sqlite(&Host::new(tools, user).await).await;
    tokio::join!(on(Tools::Gnu, User::Login), on(Tools::Uutils, User::Root));
}

/// uutils works on such names only while it walks a tree, and its stat garbles them.
#[tokio::test]
async fn uutils_brings_back_a_tree_with_names_that_are_not_utf8_and_names_what_it_cannot() {
    let host = Host::new(Tools::Uutils, User::Login).await;
    let names = r"mkdir -m 700 logs/$'\xe8' logs/$'\xe9'; echo 1 >logs/$'\xe8'/a; echo 2 >logs/$'\xe9/\xff'";
    let trees = host.trees("removed", 1, names).await;
    let change = host.run_each(&trees, &["rm -r logs"]).await;
    host.comes_back(&trees, &change, false).await;

    let trees = host.trees("closed", 1, r"echo 1 >new/$'\xe9'").await;
    let change = host.run_each(&trees, &["chmod -R go-r new"]).await;
    host.undo(&trees, &change).await.0.fails("and 1 left");
}

#[tokio::test]
async fn a_file_that_vanishes_before_its_copy_costs_no_other() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(merged(saving(), json!({"extraPath": ["~/bin"]}))));
    let client = rig.client().await;
    // One cp never notices, and another gives up.
    for reaction in ["true", "echo No such file >&2; exit 1"] {
        let script = format!(
            r#"mkdir -p bin tree/sub; touch tree/lock tree/sub/kept; ln -s sub tree/link
            echo '#!/bin/sh
            if rm ~/tree/lock ~/tree/link 2>/dev/null; then {reaction}; fi
            exec /bin/cp "$@"' >bin/cp; chmod +x bin/cp"#
        );
        account.run(&script).await;
        let change = client.exec("rm -r tree").await.ok();
        undo(&client, &change).await.ok();
        assert_eq!(account.run("find tree").await, "tree\ntree/sub\ntree/sub/kept");
    }
}
