//! A host with one set of file tools, on which changes are made as one user and must come back exactly.

mod kinds;

use std::collections::HashSet;

use super::*;

const UUTILS: &str = "/usr/lib/cargo/bin/coreutils";

/// What each case starts with. `$raw` is not UTF-8, and `ro` cannot be written to.
const TREE: &str = r#"mkdir -p tree/sub/empty tree/ro new/sub into logs
    echo one >tree/a; ln tree/a tree/sub/twin; ln -s ../a tree/sub/link; ln -s nowhere tree/dangling
    echo kept >tree/ro/kept; echo run >tree/run; echo odd >"tree/$odd"; echo raw >"tree/$raw"
    echo conf >conf; ln conf conf.twin; ln -s conf alias; ln -s tree current; echo plain >plain
    echo old >into/plain; echo 1 >logs/a.log; echo 2 >"logs/$odd.log"; echo 3 >"logs/$raw.log"
    echo two >new/a; echo newer >"new/$raw"; echo added >new/sub/added; echo ran >new/run
    touch -d yesterday new/*; tar -C new -cf new.tar .; bsdtar -C new -acf new.zip a run sub
    printf '#!/bin/sh\nrm -r logs; echo edited >conf; mv plain tree/; chmod 700 tree/sub\n' >cleanup.sh"#;

/// These come after the owners, since a change of owner drops some of them.
const MODES: &str = "chmod 640 tree/a conf; chmod 2775 tree/sub; chmod 6755 tree/run
    chmod 444 tree/ro/kept; chmod 555 tree/ro; chmod 755 cleanup.sh";

const ACLS: &str = r#"setfacl -m u:daemon:rw tree/a conf plain "tree/$raw" logs/a.log
    setfacl -m g:adm:rx,d:g:adm:rwx tree/sub logs into"#;

/// Prints the state of the current directory. Names of one file are shown with the first of them, and
/// not counted, since the store may hold one more. Of git's own files and of a database, only what they
/// mean counts.
const STATE: &str = r#"all() { find . -name .git -prune -o -name '*.db' -printf '%p %m %U:%G\n' -o "$@"; }
    all -type d -printf '%p d %m %U:%G\n' -o -printf '%p %y %m %U:%G %l\n' | sort
    all -type f -exec md5sum {} + | sort
    all -links +1 ! -type d -printf '%i %p\n' | sort -k2 |
        awk '/^[0-9]+ / { inode = $1; $1 = ""; if (inode in first) print $0 " is" first[inode]; else first[inode] = $0 }'
    all ! -type l -exec getfacl -snE {} + | awk -v RS= '{ gsub("\n", " "); print }' | sort
    for db in */*.db; do [ ! -e "$db" ] || sqlite3 "$db" .dump | sed "s|^|./$db |"; done
    for git in */.git; do
        [ ! -e "$git" ] || for ask in 'ls-files -s' 'symbolic-ref HEAD' 'show-ref --heads' 'stash list' 'config -l --local'; do
            git --git-dir "$git" $ask
        done | sed "s|^|./$git |"
    done"#;

#[derive(Clone, Copy, PartialEq)]
pub enum Tools {
    Gnu,
    BusyBox,
    Uutils,
}

#[derive(Clone, Copy, PartialEq)]
pub enum User {
    Login,
    Root,
}

pub struct Host {
    pub place: Place,
    pub tools: Tools,
    pub user: User,
    window: Window,
}

/// Fresh copies of [`TREE`], in directories that are named by number.
pub struct Trees {
    pub directory: String,
    /// The way there from the place's directory.
    way: String,
    before: String,
    count: usize,
}

impl Host {
    pub async fn new(tools: Tools, user: User) -> Self {
        let place = match (tools, user) {
            (Tools::BusyBox, User::Login) => Place::small(lab::BUSYBOX, saving()).await,
            (Tools::BusyBox, User::Root) => {
                Place::small(lab::BUSYBOX, merged(saving(), json!({"username": "root"}))).await
            }
            _ => {
                let first = if tools == Tools::Uutils { UUTILS } else { "/usr/bin" };
                let rules = format!(
                    "Defaults:USER secure_path={first}:/usr/sbin:/usr/bin\nUSER ALL=(ALL) NOPASSWD: ALL"
                );
                let account = Account::with_sudoers(&rules).await;
                lab::root(&format!("flock /run/accounts usermod -aG users {}", account.name)).await;
                Place::of(&account, merged(saving(), json!({"extraPath": [first]}))).await
            }
        };
        let host = Self { window: place.rig.window().await, place, tools, user };
        host.window.resize(200, 200);
        let version =
            host.call("ssh_exec", json!({"command": "cp --version 2>&1 | head -n 2"})).await.ok();
        let is_said = |name| version.stdout().contains(name);
        assert_eq!((is_said("GNU"), is_said("BusyBox")), (tools == Tools::Gnu, !host.is_debian()));
        host
    }

    /// Only there are git, rsync, sqlite3 and the tools for ACLs.
    pub fn is_debian(&self) -> bool {
        self.tools != Tools::BusyBox
    }

    pub fn as_user(&self, arguments: Value) -> Value {
        merged(arguments, json!({"sudo": self.user == User::Root && self.is_debian()}))
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.place.client.call(tool, self.as_user(arguments)).await
    }

    /// Makes the trees in the directory `name`, and runs `extra` in each. For root, they belong to
    /// several users, apart from the top, since git refuses another user's.
    pub async fn trees(&self, name: &str, count: usize, extra: &str) -> Trees {
        let owners = match self.user {
            User::Login => "chown -hR --reference ../.. . ..",
            User::Root => "chown -hR 1:4 tree logs; chown -h 2:2 conf alias plain tree/sub/link",
        };
        let (directory, way) = match name.starts_with('/') {
            true => (name.to_owned(), format!("../../..{name}")),
            false => (self.place.at(name), name.to_owned()),
        };
        let acls = if self.is_debian() { ACLS } else { "" };
        // Most of uutils refuses an argument that is not UTF-8.
        let raw = if self.tools == Tools::Uutils { "café" } else { r"$'caf\xe9'" };
        let script = format!(
            "raw={raw}; mkdir -p {way}/0; cd {way}/0\n{TREE}\n{extra}\n{owners}\n{MODES}\n{acls}
             for ((number = 1; number < {count}; number++)); do cp -a . ../$number; done"
        );
        self.place.as_root(&script).await;
        let mut trees = Trees { directory, way, before: String::new(), count };
        trees.before = self.state(&trees).await;
        trees
    }

    pub async fn state(&self, trees: &Trees) -> String {
        let way = &trees.way;
        self.place.as_root(&format!("cd {way}; export LC_ALL=C; {{ {STATE}\n}} | cat -v")).await
    }

    pub async fn remove(&self, trees: Trees) {
        self.place.as_root(&format!("rm -r {}", trees.way)).await;
    }

    /// The state, which must differ in each of the trees.
    pub async fn changed_state(&self, trees: &Trees) -> String {
        let state = self.state(trees).await;
        let differences = differences(&trees.before, &state);
        for number in 0..trees.count {
            let is_changed = ["./", "file: "]
                .iter()
                .any(|start| differences.contains(&format!("{start}{number}/")));
            assert!(is_changed, "case {number} changed nothing in {}", trees.directory);
        }
        state
    }

    /// Runs each command in a tree of its own, all in one call.
    pub async fn run_each(&self, trees: &Trees, commands: &[&str]) -> Reply {
        let cases = commands.iter().enumerate();
        let cases = cases.map(|(number, one)| format!("cd {}/{number} && {one}", trees.directory));
        let command = cases.collect::<Vec<_>>().join(" &&\n");
        let change =
            self.call("ssh_exec", json!({"command": command, "timeout": 100_000})).await.ok();
        assert_eq!(change.first()["exit_code"], 0, "{}", change.text);
        change
    }

    /// Undoes the change in the trees only, since other tests change /etc meanwhile. Gives the answer,
    /// and the question, if there was one.
    pub async fn undo(&self, trees: &Trees, change: &Reply) -> (Reply, Option<String>) {
        let arguments = self.as_user(json!({"id": id_of(change), "paths": [trees.directory]}));
        let reply = self.place.client.begin("ssh_undo", arguments).await.reply();
        tokio::pin!(reply);
        tokio::select! {
            reply = &mut reply => return (reply, None),
            () = self.window.armed() => {}
        }
        let screen = self.window.screen();
        self.window.decide("y").await;
        (reply.await, Some(screen))
    }

    /// Gives the answer of the undo.
    pub async fn comes_back(&self, trees: &Trees, change: &Reply, asks: bool) -> Reply {
        self.changed_state(trees).await;
        self.undoes_to(&trees.before, trees, change, asks).await
    }

    pub async fn undoes_to(
        &self,
        wanted: &str,
        trees: &Trees,
        change: &Reply,
        asks: bool,
    ) -> Reply {
        let (reply, question) = self.undo(trees, change).await;
        let differences = differences(wanted, &self.state(trees).await);
        let story = format!("{}\n{}\n{}", trees.directory, change.text, reply.text);
        assert!(differences.is_empty() && !reply.is_error, "{story}\n{differences}");
        let question = question.unwrap_or_default();
        assert_eq!(!question.is_empty(), asks, "{question}\n{story}");
        assert!(!question.contains("has changed since"), "{story}");
        reply
    }
}

/// The lines that only one of two states has.
fn differences(old: &str, new: &str) -> String {
    let only_in = |one: &str, other: &str, sign: char| -> String {
        let other: HashSet<&str> = other.lines().collect();
        one.lines()
            .filter(|line| !other.contains(line))
            .map(|line| format!("{sign} {line}\n"))
            .collect()
    };
    only_in(old, new, '-') + &only_in(new, old, '+')
}
