//! What the window says is at stake: SQL, scripts, diffs, git's losses, packages and trees.

use ssh_mcp_tests::*;

struct Person {
    account: Account,
    client: Client,
    window: Window,
    _rig: Rig,
}

impl Person {
    async fn after(setup: &str) -> Self {
        Self::with(Account::with_free_sudo().await, json!({"approval": "risky"}), setup).await
    }

    async fn with(account: Account, settings: Value, setup: &str) -> Self {
        account.run(&format!("export HOME=$PWD\n{setup}")).await;
        let rig = Rig::plain(account.profile(settings));
        let (client, window) = (rig.client().await, rig.window().await);
        window.resize(200, 160);
        Self { account, client, window, _rig: rig }
    }

    /// Denies the command once the window shows these texts in this order, and gives the screen.
    async fn sees(&self, command: &str, texts: &[&str]) -> String {
        let call = self.client.begin("ssh_exec", json!({"command": command})).await;
        self.window.armed().await;
        let screen = self.window.screen();
        let mut rest = screen.as_str();
        for text in texts {
            let found = rest.split_once(text);
            rest = found.unwrap_or_else(|| panic!("no {text:?} in its place:\n{screen}")).1;
        }
        self.window.deny(call).await.fails("denied");
        screen
    }

    async fn dry_run(&self, command: &str) -> String {
        self.client.call("ssh_exec", json!({"command": command, "dry_run": true})).await.ok().text
    }
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}

const MIGRATION: &str = "mkdir app; cd app
    printf 'export PGHOST=db\\nPGPASSWORD=hunter2hunter2\\n' >.env
    echo 'ALTER TABLE orders DROP COLUMN note;' >002.sql";

#[tokio::test]
async fn the_sql_comes_before_the_settings_whose_values_stay_out() {
    for approval in ["risky", "always"] {
        let settings = json!({"approval": approval});
        let person = Person::with(Account::new().await, settings, MIGRATION).await;
        let expected =
            ["app/002.sql, as it is", "DROP COLUMN note", "only sets PGHOST, PGPASSWORD"];
        let screen = person.sees("cd app; . .env; psql -f 002.sql", &expected).await;
        assert_lacks(&screen, &["hunter2", "not found"]);
    }
}

#[tokio::test]
async fn each_way_of_giving_a_database_a_file_shows_it() {
    let person = Person::after(MIGRATION).await;
    for command in [
        "mysql -f shop < app/002.sql",
        "sqlite3 shop.db < app/002.sql",
        "sqlite3 shop.db '.read app/002.sql'",
        "docker exec -i db psql shop < app/002.sql",
        "psql <<EOF\n\\i app/002.sql\nEOF",
    ] {
        let text = person.dry_run(command).await;
        assert_has(&text, "DROP COLUMN note");
        assert_lacks(&text, &["not found"]);
    }
    let screen = person.sees("cat app/002.sql | sudo -iu postgres psql", &["DROP COLUMN"]).await;
    assert_lacks(&screen, &["not found"]);
    person.sees("psql -f gone.sql", &["gone.sql", "not found at the moment"]).await;
    person.sees("date > app/002.sql; psql -f app/002.sql", &["the call writes it first"]).await;
}

#[tokio::test]
async fn the_worst_of_a_long_file_is_named_and_a_closed_one_needs_p() {
    let setup = "seq 300 | sed 's/.*/INSERT INTO a VALUES (&);/' >long.sql
        echo 'DROP TABLE orders;' >>long.sql; echo 'TRUNCATE closed;' >closed.sql; chmod 0 closed.sql";
    let person = Person::after(setup).await;
    let expected = ["line 301: DROP TABLE orders;", "the last 181 lines NOT SHOWN", "VALUES (1)"];
    person.sees("psql -f long.sql", &expected).await;

    let command = json!({"command": "sudo psql -f closed.sql"});
    let call = person.client.begin("ssh_exec", command).await;
    person.window.shows("it is closed to the login").await;
    person.window.armed().await;
    person.window.press("p");
    person.window.shows("TRUNCATE closed;").await;
    person.window.deny(call).await.fails("denied");
}

#[tokio::test]
async fn scripts_are_shown_once_and_masked_in_a_dry_run() {
    let setup = r#"printf 'password = "Zq81hhTk20vbXw"\nprint("fixing")\n' >fix.py
        printf '#!/bin/sh\ntouch ran; rm -r cache\n' >cleanup.sh; chmod +x cleanup.sh; mkdir cache"#;
    let person = Person::after(setup).await;
    let expected = ["rm -r cache", "print(\"fixing\")"];
    let screen = person.sees("python3 fix.py && ./cleanup.sh", &expected).await;
    assert_eq!(screen.matches("touch ran").count(), 1, "{screen}");
    let text = person.dry_run("python3 fix.py && ./cleanup.sh").await;
    expected.iter().for_each(|line| assert_has(&text, line));
    assert_lacks(&text, &["Zq81hhTk20vbXw"]);
    assert!(!person.account.has("ran").await);
    // A shell would read this as a setting.
    person.account.run("echo 'gone=User.delete_all' >fix.rb").await;
    assert_has(&person.dry_run("ruby fix.rb").await, "User.delete_all");
}

#[tokio::test]
async fn text_that_overwrites_a_file_is_shown_as_a_diff() {
    let setup = "printf 'port=80\\nworkers=4\\nDB_PASSWORD=Zq81hhTk20vbXw\\n' >app.conf";
    let person = Person::after(setup).await;
    for command in [
        "cat > app.conf <<'EOF'\nport=81\nworkers=4\nEOF",
        "printf 'port=%s\\nworkers=4\\n' 81 | sudo tee app.conf",
        "echo port=81 > app.conf; echo workers=4 >> app.conf",
    ] {
        let screen = person.sees(command, &["Changes to", "-port=80", "+port=81"]).await;
        assert_lacks(&screen, &["-workers", "expansions"]);
    }
    let expected = ["before the shell fills in", "+port=$(touch ran)"];
    person.sees("cat > app.conf <<EOF\nport=$(touch ran)\nEOF", &expected).await;
    assert!(!person.account.has("ran").await);
    let text = person.dry_run("echo port=81 > app.conf").await;
    assert_has(&text, "-DB_PASSWORD=");
    assert_lacks(&text, &["Zq81hhTk20vbXw"]);
    assert_lacks(&person.dry_run("echo a > new.conf").await, &["Changes to"]);
}

const REPOSITORY: &str = "git config --global user.name a; git config --global user.email a@b
    git init -q -b main origin; cd origin; mkdir sub
    for name in edited staged same sub/deep kept; do echo 1 >$name; done
    echo '*.log' >.gitignore; git add .; git commit -qm first
    cd ..; git clone -q origin app; cd app
    git rm -q kept; git commit -qm 'only here'
    echo 2 >same; git stash push -qm older; echo 2 >spare; git stash push -qum newer
    echo 2 >edited; echo 2 >staged; git add staged; echo 2 >sub/deep
    mkdir uploads; touch uploads/a 'my notes' debug.log kept";

#[tokio::test]
async fn git_shows_what_it_would_discard() {
    let person = Person::after(REPOSITORY).await;
    let expected = [
        "discards uncommitted changes",
        "fetches commits",
        "Would discard in",
        "unless an earlier part changes that",
        "uncommitted changes to 4 files",
        "kept  (untracked, and overwritten)",
        "edited  (modified)",
        "staged  (staged)",
        "1 commit, 1 of them on no remote",
        "only here",
    ];
    let screen = person.sees("cd app; git fetch && git reset --hard origin/main", &expected).await;
    assert_lacks(&screen, &["my notes", "not checked"]);

    let cases: &[(&str, &[&str], &[&str])] = &[
        ("checkout -- .", &["2 files", "edited", "sub/deep"], &["staged"]),
        ("checkout HEAD staged", &["1 file", "staged"], &["edited"]),
        ("checkout edited", &["1 file", "edited"], &["deep"]),
        ("checkout -f main", &["3 files"], &["kept"]),
        ("checkout main", &[], &["Would"]),
        ("checkout -B main origin/main", &["only here"], &["edited"]),
        ("restore ed*", &["1 file", "edited"], &["deep"]),
        ("restore -SW .", &["3 files"], &[]),
        ("-C sub restore .", &["1 file", "sub/deep"], &["edited"]),
        ("reset HEAD~1", &["only here"], &["edited"]),
        ("reset staged", &[], &["Would"]),
        ("reset --hard v9", &["3 files", "v9 names no commit"], &[]),
        ("clean -fdq", &["2 files and 1 whole folder", "my notes", "uploads/"], &["debug.log"]),
        ("clean -fx -e kept", &["debug.log"], &["uploads", "kept"]),
        ("stash drop", &["newer", "spare"], &["older"]),
        ("stash drop 1", &["older", "same"], &["newer"]),
        ("stash clear", &["2 sets", "newer", "older"], &[]),
        ("clean -fi", &["not checked", "option -i"], &["my notes"]),
        ("--work-tree=/srv reset --hard", &["not checked"], &["edited"]),
    ];
    for (words, shown, left_out) in cases {
        let text = person.dry_run(&format!("cd app && git {words}")).await;
        shown.iter().for_each(|part| assert_has(&text, part));
        assert_lacks(&text, left_out);
    }
    assert_has(&person.dry_run("GIT_DIR=$X git -C app reset --hard").await, "GIT_DIR is set");
    assert_has(&person.dry_run("git reset --hard").await, "not checked: fatal: not a git");
}

#[tokio::test]
async fn a_preview_of_git_runs_no_hook_and_writes_nothing() {
    let hooks = r#"printf '#!/bin/sh\ntouch %s/ran; cat\n' "$HOME" >../hook; chmod +x ../hook
        for key in core.fsmonitor core.pager filter.a.clean filter.b.process diff.a.textconv \
            diff.external gpg.program; do git config $key "$HOME/hook"; done
        git config filter.a.required true; cp ../hook .git/hooks/post-index-change
        printf '* filter=a diff=a\nedited filter=b\n' >.git/info/attributes; touch -d 2001-01-01 same"#;
    let person = Person::after(&format!("{REPOSITORY}\n{hooks}")).await;
    let state = async || person.account.run("find app -printf '%p %s %C@\\n' | sort").await;
    let before = state().await;
    let command = "cd app && git reset --hard origin/main && git clean -fdx && git stash clear";
    person.sees(command, &["edited  (modified)", "only here", "debug.log", "older"]).await;
    assert!(!person.account.has("ran").await);
    assert_eq!(state().await, before);
    person.account.run("cd app; git status </dev/null || true").await;
    assert!(person.account.has("ran").await, "the hooks never worked");
}

/// The account's apt has packages, lists and hooks of its own, so that no other test sees them.
const PACKAGES: &str = r#"mkdir -p repo lists/partial
    describe() { printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: a\nDescription: a\n%b' "$@"; }
    offer() {
        mkdir -p build/DEBIAN; describe "$@" >build/DEBIAN/control
        dpkg-deb -b build "repo/$1_$2.deb" >/dev/null
        { describe "$@"; printf 'Filename: %s\nSize: 1\n\n' "$1_$2.deb"; } >>repo/Packages
    }
    offer shop 1.0 ''; offer shop 3.0 'Depends: libshop\nConflicts: legacy\n'; offer libshop 1.5 ''
    for name in shop legacy; do describe $name 2.0 'Status: install ok installed\n\n'; done >status
    echo "deb [trusted=yes] file:$HOME/repo ./" >sources.list
    echo "Dir::State::status \"$HOME/status\"; Dir::State::lists \"$HOME/lists\";
        Dir::Etc::sourcelist \"$HOME/sources.list\"; Dir::Etc::sourceparts \"-\";
        Dir::Cache \"$HOME/cache\";" >apt.conf
    echo "export APT_CONFIG=$HOME/apt.conf" >.bashrc; . ./.bashrc; apt-get update -qq
    for hook in AptCli::Hooks::Install AptCli::Hooks::Upgrade APT::Install::Pre-Invoke DPkg::Pre-Invoke; do
        echo "$hook:: \"touch $HOME/ran\";"
    done >>apt.conf"#;

#[tokio::test]
async fn apt_shows_packages_and_versions_and_runs_no_hook() {
    let person = Person::after(PACKAGES).await;
    let expected = [
        "1 to remove, 1 to upgrade, 1 to install",
        "remove legacy 2.0",
        "upgrade shop 2.0 → 3.0",
        "install libshop 1.5",
    ];
    person.sees("sudo apt-get install -y shop", &expected).await;
    person.sees("sudo apt -o Dpkg::Options::=--force-confold -y full-upgrade", &expected).await;
    for package in ["shop=1.0", "./repo/shop_1.0.deb"] {
        let command = format!("sudo apt install --allow-downgrades {package}");
        person.sees(&command, &["downgrade shop 2.0 → 1.0"]).await;
    }
    person.sees("sudo apt-get purge legacy", &["purge legacy 2.0"]).await;
    person.sees("sudo apt-get install shpo", &["not checked", "locate package shpo"]).await;
    let with_hook = "sudo apt-get -o 'APT::Install::Pre-Invoke::=touch ran' remove shop";
    person.sees(with_hook, &["not checked: the preview does not know the option -o"]).await;
    assert!(!person.account.has("ran").await);
    person.account.run(". ./.bashrc; apt-get -s install shop || true").await;
    assert!(person.account.has("ran").await, "the hooks never worked");
}

#[tokio::test]
async fn a_dry_run_shows_nothing_of_a_file_that_is_off_limits() {
    let account = Account::new().await;
    let settings = json!({"pathSecurity": {"deniedPaths": [format!("{}/app", account.home)]}});
    let person =
        Person::with(account, settings, &format!("{MIGRATION}; ln -s app/002.sql ../link")).await;
    for command in
        ["psql -f app/002.sql", "psql -f link", "echo a > link", "sh app/002.sql", "sh link"]
    {
        assert_lacks(&person.dry_run(command).await, &["DROP COLUMN"]);
    }
}

const TREE: &str = "mkdir -p logs/old 'logs/odd dir'; cd logs
    for n in $(seq 10 24); do head -c 1024 /dev/zero >old/$n.gz; done
    touch -d 2001-01-01 old/*.gz; touch new.gz keep.log; chmod 600 keep.log
    touch \"odd dir/$(printf 'two\\nlines').tmp\"";

#[tokio::test]
async fn find_shows_what_it_matches_and_runs_none_of_its_actions() {
    let person = Person::after(TREE).await;
    for command in [
        "find logs -name '*.gz' -mtime +7 -delete",
        "find logs -type f -mtime +7 -exec rm {} +",
        "cd logs && find . -maxdepth 2 -mtime +7 -print0 | xargs -0 rm -f",
        "find ~/lo*/old -type f -delete",
        "cd logs; find . -path './new*' -prune -o -name '*.gz' -exec gunzip {} \\; -print; rm gone",
        "find logs -name new.gz -o -name '*.gz' -delete",
    ] {
        let expected = ["find matches under", "15 files, 15", "old/", "and 3 more"];
        assert_lacks(&person.sees(command, &expected).await, &["/new.gz"]);
    }
    let command = "find logs -name old -exec rm -r {} +";
    person.sees(command, &["0 files", "1 folder holding"]).await;
    let command = "find logs -name '*.tmp' -exec sh -c 'touch ran' \\; -delete";
    assert_has(&person.dry_run(command).await, "not checked");
    let command = "find logs -name '*.gz' | grep -v new | xargs rm";
    person.sees(command, &["before the pipe's filters", "16 files"]).await;
    person.account.run("cd logs; touch ./-delete").await;
    assert_has(&person.dry_run("cd logs && find * -name keep.log -delete").await, "1 file");
    assert_has(&person.dry_run("find logs -name '*.tmp' -delete").await, "two\\nlines.tmp");
    assert_has(&person.dry_run("find logs -fprint ran -delete").await, "not checked");
    assert_has(&person.dry_run("find gone -name a -delete").await, "not checked");
    assert!(!person.account.has("ran").await && person.account.has("logs/old/10.gz").await);
}

#[tokio::test]
async fn a_recursive_change_shows_the_owners_and_modes_that_it_replaces() {
    let person = Person::after(TREE).await;
    let Account { name, home, .. } = &person.account;
    lab::root(&format!("chown www-data: {home}/logs/old/*")).await;
    let owners = format!("www-data:www-data (15), {name}:{name} (6)");
    let expected = ["18 files and 3 folders", &owners, "600 (1)"];
    for command in ["sudo chown -R root: logs", "chmod -R 755 logs", "sudo chgrp -R adm log*"] {
        person.sees(command, &expected).await;
    }
    person.account.run("ln -s logs link").await;
    person.sees("sudo chown -R root link", &["1 file and 0 folders"]).await;
    person.sees("chmod -R 755 link", &["18 files"]).await;
    lab::root(&format!("chown root {home}/logs/old; chmod 700 {home}/logs/old")).await;
    person.sees("sudo chown -R root logs", &["3 files", "closed to the login"]).await;
}

#[tokio::test]
async fn the_probes_work_with_each_hosts_tools() {
    for place in Place::each().await {
        place.prepare("mkdir -p d/e; echo 12345 >d/e/a.gz; echo 'DROP TABLE a;' >d/a.sql").await;
        let directory = place.at("d");
        for (command, expected) in [
            ("find . -name '*.gz' -delete", "1 file, 6 B\n./e/a.gz"),
            ("chmod -R 700 .", "2 files and 2 folders"),
            ("psql -f a.sql", "DROP TABLE a;"),
        ] {
            let arguments = json!({"command": command, "cwd": directory, "dry_run": true});
            place.client.call("ssh_exec", arguments).await.says(expected);
        }
    }
}

#[tokio::test]
async fn apt_writes_neither_a_cache_nor_a_log_as_root() {
    let account = Account::with_free_sudo().await;
    let person = Person::with(account, json!({"approval": "never"}), "").await;
    let state = async || lab::root("find /var/cache/apt /var/log/apt -printf '%p %C@\\n'").await;
    let before = state().await;
    assert_has(&person.dry_run("sudo apt-get remove -y less").await, "remove less ");
    assert_eq!(state().await, before);
}

#[tokio::test]
async fn a_deploy_script_in_a_plan_shows_what_its_lines_put_at_stake() {
    let script = r#"cat >../deploy.sh <<'EOF'
#!/bin/bash
set -euo pipefail
. "$HOME/.env"
APP=/home/LOGIN/app
cd "$APP"
git fetch -q origin
git reset --hard origin/main
find "$APP/uploads" -type f -mtime -9 -delete
sqlite3 shop.db < ../002.sql
EOF
        sed -i "s/LOGIN/$(id -un)/" ../deploy.sh
        echo 'TOKEN="Zq81hhTk20vbXw"' >../.env; echo 'DROP TABLE a;' >../002.sql"#;
    let person = Person::after(&format!("{REPOSITORY}\n{script}")).await;
    let plan = json!({"steps": [super::run("uptime"), super::run("bash deploy.sh")]});
    let call = person.client.begin("ssh_plan", plan).await;
    person.window.armed().await;
    let screen = person.window.screen();
    for part in ["edited  (modified)", "only here", "uploads/a", "DROP TABLE a;", "only sets TOKEN"]
    {
        assert_has(&screen, part);
    }
    assert_eq!(screen.matches("set -euo pipefail").count(), 1, "{screen}");
    assert_lacks(&screen, &["Zq81hhTk20vbXw", "not checked"]);
    person.window.deny(call).await.fails("denied");
}
