//! What a verdict says beside its class, and how the context and the host change it.

use std::collections::BTreeMap;

use ssh_mcp_classify::{
    Action::{Delete, DeleteTree, Overwrite},
    Class::{self, Change, Destructive, Final, Opaque, Read},
    Context, FileHistory, Found, Stop, Tilde, Verdict, classify, classify_after, is_protected,
    judge_write,
};

fn at_home() -> Context<'static> {
    Context { home: Some("/home/me"), ..Context::default() }
}

fn judge(text: &str) -> Verdict {
    classify(text, &at_home())
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}

#[test]
fn context_counts() {
    let scripts = BTreeMap::from([
        ("/home/me/a.sh".into(), "reboot".into()),
        ("/home/me/b.sh".into(), "ls".into()),
    ]);
    let preload = [("LD_PRELOAD".into(), "x.so".into())];
    let greeting = [("GREETING".into(), "hi".into())];
    for (context, text, class) in [
        (Context { cwd: Some("/"), ..at_home() }, "rm -rf etc", Final),
        (Context { cwd: Some("/tmp/x"), ..at_home() }, "rm -rf etc", Change),
        (Context { home: Some("/data/me"), ..at_home() }, "rm -rf /data/me", Final),
        (Context { tilde: Tilde::OtherHome("/"), ..at_home() }, "rm -rf ~/etc", Final),
        (Context { tilde: Tilde::OtherHome("/"), ..at_home() }, "cd && rm -rf etc", Final),
        (Context { tilde: Tilde::Unknown, ..at_home() }, "touch ~/a", Opaque),
        (at_home(), "sudo sh -c 'touch ~/a'", Opaque),
        (at_home(), "sudo sh -c 'touch ~app/a'; sudo touch ~/a", Change),
        (Context { no_bash: true, ..at_home() }, "[[ -f a ]]", Opaque),
        (Context { no_bash: true, ..at_home() }, "ls &>/dev/null", Opaque),
        (Context { no_bash: true, ..at_home() }, "[ -f a ] && echo ${a:-b} $((1 + 1))", Read),
        (Context { stdin: Some("drop database a;"), ..at_home() }, "psql", Final),
        (Context { stdin: Some("reboot"), ..at_home() }, "sh", Final),
        (Context { stdin: Some("reboot"), ..at_home() }, "cat", Read),
        (Context { env: &preload, ..at_home() }, "ls", Change),
        (Context { env: &greeting, ..at_home() }, "echo $GREETING", Read),
        (Context { scripts: Some(&scripts), ..at_home() }, "./a.sh", Final),
        (Context { scripts: Some(&scripts), ..at_home() }, ". ~/a.sh", Final),
        (Context { scripts: Some(&scripts), ..at_home() }, "bash b.sh", Change),
        (Context { scripts: Some(&scripts), ..at_home() }, "cat a.sh", Read),
    ] {
        assert_eq!(classify(text, &context).class(), class, "{text}");
    }
}

#[test]
fn an_environment_that_steers_programs_is_no_read() {
    let class = |name: &str, value: &str| {
        let env = [(name.to_owned(), value.to_owned())];
        classify("git log", &Context { env: &env, ..at_home() }).class()
    };
    let steering = "PATH BASH_ENV ENV LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT GCONV_PATH GIT_DIR
        GIT_EXTERNAL_DIFF GIT_CONFIG_COUNT GIT_SSH_COMMAND GIT_PAGER PAGER SYSTEMD_PAGER MANPAGER
        LESSOPEN EDITOR HOME IFS SHELLOPTS PS4 XDG_CONFIG_HOME KUBECONFIG DOCKER_HOST TAR_OPTIONS
        RIPGREP_CONFIG_PATH SSLKEYLOGFILE PYTHONPATH PERL5OPT NODE_OPTIONS ZDOTDIR
        GAWK_PERSIST_FILE KRB5_TRACE BLKID_FILE BASH_FUNC_git%% PATH+ PATH[0]";
    for name in steering.split_whitespace() {
        assert!(class(name, "/tmp/x") > Read, "{name}");
    }
    for (name, value, expected) in [
        ("LC_ALL", "C", Read),
        ("TZ", "UTC", Read),
        ("PAGER", "cat", Read),
        ("BASH_ENV", "/tmp/x", Opaque),
        ("GIT_PAGER", "rm -rf /", Final),
    ] {
        assert_eq!(class(name, value), expected, "{name}");
    }
}

#[test]
fn input_is_judged_as_a_here_document() {
    for (text, stdin, class) in [
        ("psql shop", "select 1;", Read),
        ("psql shop", "truncate orders;", Destructive),
        ("cd /srv && sudo -u postgres psql -f -", "drop table a;", Destructive),
        ("docker exec -i db mysql", "drop database a;", Final),
        ("redis-cli", "flushall", Final),
        ("sh", "rm /srv/a", Destructive),
        ("bash -s -- a", "rm -rf /", Final),
        ("cat | sh", "reboot", Final),
        ("ssh web2 sh", "reboot", Final),
        ("cat > a.sh; sh a.sh", "reboot", Final),
        ("python3 -", "import os; os.remove('a')", Opaque),
        ("grep -c reboot", "reboot", Read),
    ] {
        let given = classify(text, &Context { stdin: Some(stdin), ..at_home() });
        let written = judge(&format!("{{ {text}; }} <<'END'\n{stdin}\nEND"));
        assert_eq!((given.class(), written.class()), (class, class), "{text}");
    }
}

#[test]
fn the_sudo_argument_is_a_leading_sudo() {
    let verdict = classify("systemctl reload nginx", &Context { sudo: true, ..at_home() });
    assert!(verdict.privileged() && !verdict.calls_sudo);
    assert!(verdict.parts[0].is_spelled(&words("sudo systemctl reload")));
    assert!(!verdict.parts[0].is_spelled(&words("systemctl reload")));
    assert!(verdict.parts[0].runs(&words("systemctl reload")));
}

#[test]
fn a_batch_remembers_files_but_not_directories() {
    let last = |texts: &[&str]| {
        let mut history = FileHistory::default();
        let verdicts = texts.iter().map(|text| classify_after(&mut history, text, &at_home()));
        Vec::from_iter(verdicts).last().map(Verdict::class)
    };
    assert_eq!(last(&["rm -r /srv/db", "cp -r /srv/db /tmp/db"]), Some(Final));
    assert_eq!(last(&["echo reboot > x.sh", "sh x.sh"]), Some(Final));
    assert_eq!(last(&["cd /tmp", "rm -r data"]), Some(Destructive));
}

#[test]
fn the_host_only_tightens() {
    let file = |real: &str, size| Found::At { real: real.into(), is_dir: false, size };
    let directory = |real: &str| Found::At { real: real.into(), is_dir: true, size: 4096 };
    for (text, found, class, grave) in [
        ("rm -rf /srv/link/", directory("//etc"), Final, true),
        ("rm -rf /srv/link/", directory("/home/me"), Final, true),
        ("rm -rf /srv/a", Found::Unresolvable, Final, false),
        ("rm -rf /srv/a", Found::Missing, Destructive, false),
        ("rm -rf /srv/a", directory("/tmp/a"), Destructive, false),
        ("rm -rf /tmp/a/b", directory("/srv/b"), Destructive, false),
        ("rm -rf /tmp/a/b", directory("/tmp/a/b"), Change, false),
        ("ls > a", file("/home/me/a", 5), Destructive, false),
        ("ls > a", file("/home/me/a", 0), Change, false),
        ("ls > a", Found::Missing, Change, false),
        ("ls >> a", file("/home/me/a", 5), Change, false),
        ("ls >> a", file("/home/me/.bashrc", 5), Destructive, false),
        ("ls > /tmp/a", file("/tmp/a", 5), Change, false),
        ("ls > /tmp/a", file("/dev/sda", 0), Final, true),
        ("make > build.log", file("/home/me/build.log", 5), Change, false),
        ("cp a b", file("/home/me/b", 5), Destructive, false),
        ("cp a b", directory("/home/me/b"), Change, false),
        ("cp -r a b/", directory("/home/me/b/a"), Destructive, false),
        ("cp a a.bak && ls > a", file("/home/me/a", 5), Change, false),
    ] {
        let mut verdict = judge(text);
        let index = if text.contains("&&") { verdict.targets.len() - 1 } else { 0 };
        verdict.resolve(index, &found);
        assert_eq!(
            (verdict.class(), verdict.parts.iter().any(|part| part.grave)),
            (class, grave),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn targets_are_left_unfolded() {
    for (text, expected) in [
        ("cd /srv && rm -r a/../b/", vec![("/srv/a/../b/", DeleteTree, false)]),
        ("rm ~/a /tmp/*.log", vec![("a", Delete, false), ("/tmp/*.log", Delete, true)]),
        ("cp a b", vec![("b", Overwrite, false), ("b/a", Overwrite, false)]),
        ("ls >/dev/null 2>&1", vec![]),
        ("docker exec web rm /a", vec![]),
        ("rm $a", vec![]),
    ] {
        let verdict = classify(text, &Context::default());
        let targets: Vec<_> = verdict
            .targets
            .iter()
            .map(|target| (target.path.as_str(), target.action, target.glob))
            .collect();
        assert_eq!(targets, expected, "{text}");
    }
}

#[test]
fn stops_name_only_what_a_preview_may_run() {
    let docker = || "docker".to_owned();
    for (text, stop) in [
        ("kill -9 12 13", Stop::Pids(words("12 13"))),
        ("pkill -9 -f app", Stop::Pattern { pattern: "app".into(), full: true, exact: false }),
        ("killall app", Stop::Pattern { pattern: "app".into(), full: false, exact: true }),
        ("systemctl --user stop a b", Stop::Units { names: words("a b"), user: true }),
        ("docker stop -t 5 a", Stop::Containers { engine: docker(), names: words("a") }),
        (
            "docker rm $(docker ps -q)",
            Stop::ContainersFrom { engine: docker(), command: "docker ps -q".into() },
        ),
        ("kill $(cat app.pid)", Stop::PidsFrom("cat app.pid".into())),
        ("pid=$(pgrep app); kill $pid", Stop::PidsFrom("pgrep app".into())),
        ("pgrep app | head -1 | xargs kill", Stop::PidsFrom("pgrep app | head -1".into())),
        ("kill $(./pids)", Stop::Unknown("$(./pids)".into())),
        ("kill $(sudo pgrep app)", Stop::Unknown("$(sudo pgrep app)".into())),
        ("kill $(pgrep $name)", Stop::Unknown("$(pgrep $name)".into())),
        ("kill $(pgrep a >f)", Stop::Unknown("$(pgrep a >f)".into())),
    ] {
        assert_eq!(judge(text).stops, [stop], "{text}");
    }
}

#[test]
fn allow_rules_match_strictly_and_deny_rules_generously() {
    for (text, prefix, is_spelled, runs) in [
        ("systemctl 'restart' x", "systemctl restart", true, true),
        ("A=1 systemctl restart x", "systemctl restart", false, true),
        ("a=restart; systemctl $a x", "systemctl restart", false, true),
        ("systemctl --now restart x", "systemctl restart", false, true),
        ("sudo -u root env X=1 /bin/systemctl restart x", "systemctl restart", false, true),
        ("sudo -u root env X=1 /bin/systemctl restart x", "sudo systemctl restart", false, true),
        ("systemctl restart x", "sudo systemctl restart", false, false),
        ("sh -c 'git push'", "git push", true, true),
        ("git -C a push", "git push", false, true),
        ("echo git push", "git push", false, false),
    ] {
        let parts = judge(text).parts;
        let prefix = words(prefix);
        let found = (
            parts.iter().any(|part| part.is_spelled(&prefix)),
            parts.iter().any(|part| part.runs(&prefix)),
        );
        assert_eq!(found, (is_spelled, runs), "{text}");
    }
    let parts = judge("echo a > /etc/hosts").parts;
    assert!(parts.iter().any(|part| part.class == Destructive && !part.is_spelled(&words("echo"))));
}

fn assert_flag(flag: fn(&Verdict) -> bool, set: &[&str], unset: &[&str]) {
    for text in set {
        assert!(flag(&judge(text)), "{text}");
    }
    for text in unset {
        assert!(!flag(&judge(text)), "{text}");
    }
}

#[test]
fn the_marker_must_be_a_real_comment() {
    assert_flag(
        |verdict| verdict.confirmed,
        &["reboot # CONFIRMED-DESTRUCTIVE", "# CONFIRMED-DESTRUCTIVE\nreboot"],
        &[
            "echo '# CONFIRMED-DESTRUCTIVE'",
            "echo a# CONFIRMED-DESTRUCTIVE",
            "cat <<E\n# CONFIRMED-DESTRUCTIVE\nE",
            "sh -c 'reboot # CONFIRMED-DESTRUCTIVE'",
            "reboot # not CONFIRMED-DESTRUCTIVE",
        ],
    );
}

#[test]
fn flags_for_the_executor() {
    assert_flag(
        |verdict| verdict.calls_sudo,
        &["ls | sudo tee a", "sh -c 'sudo ls'"],
        &["echo sudo", "ssh web2 sudo ls", "doas ls"],
    );
    assert_flag(
        |verdict| verdict.backgrounds,
        &["a &", "setsid a", "sh -c 'a &'"],
        &["a && b", "a 2>&1", "a &>f"],
    );
    assert_flag(
        |verdict| verdict.runs_free,
        &["podman pull a", "mkdir a && cd a && pm2 restart app", "crontab -l"],
        &[
            "make",
            "pm2 restart app && make",
            "./pm2 list",
            "PATH=. pm2 list",
            "tmux new -d ./run.sh",
        ],
    );
    assert_flag(
        |verdict| verdict.simple.is_some(),
        &["ls -l 'a *'"],
        &["ls *", "ls ~", "ls $a", "a=1 ls", "ls >f", "ls; ls", "ls &", ""],
    );
    assert_eq!(judge("ls 'a b' c\\ d").simple, Some(vec!["ls".into(), "a b".into(), "c d".into()]));
}

#[test]
fn written_scripts_are_whole_and_literal() {
    assert_eq!(
        judge("cat > a.sh <<'E'\nls $x\nE").written_scripts,
        [("/home/me/a.sh".into(), "ls $x\n".into())]
    );
    assert_eq!(judge("echo ls | tee /tmp/a").written_scripts, [("/tmp/a".into(), "ls\n".into())]);
    assert_eq!(judge("echo $x > a; echo ls >> b").written_scripts, []);
}

#[test]
fn reasons_come_strictest_first() {
    assert_eq!(
        judge("make; sudo rm -r /srv/a; make").reasons(),
        ["deletes /srv/a recursively", "starts the default task of make", "uses sudo"]
    );
    assert_eq!(
        judge("rm -rf $X/*").reasons(),
        ["deletes $X/* recursively; if $X is empty this is /*"]
    );
    assert_eq!(judge("a; b; c; d; e; f; g; h; i; sudo j").reasons().len(), 8);
}

#[test]
fn paths_are_judged_by_name() {
    for (path, class) in [
        ("/etc/nginx/nginx.conf", None),
        ("/dev/null", None),
        ("/home/me/.ssh/authorized_keys", Some(Destructive)),
        ("/home/me/.ssh-mcp/jobs/1", Some(Destructive)),
        ("/etc/x/../sudoers.d/a", Some(Destructive)),
        ("/dev/sda", Some(Final)),
    ] {
        assert_eq!(judge_write(path, Some("/home/me")).map(|(class, _)| class), class, "{path}");
    }
    for (path, expected) in [
        ("/", true),
        ("//etc/", true),
        ("/data/me", true),
        ("/data", true),
        ("/etc/nginx", false),
        ("/dat", false),
    ] {
        assert_eq!(is_protected(path, Some("/data/me")), expected, "{path}");
    }
}

#[test]
fn classes_parse_from_their_names() {
    for class in [Read, Change, Opaque, Destructive, Final] {
        assert_eq!(class.to_string().parse(), Ok(class));
    }
    assert!("safe".parse::<Class>().is_err());
}

#[test]
fn a_file_that_the_host_lacks_is_new_only_if_the_text_cannot_have_made_it() {
    for (text, expected) in [
        ("mkdir -p app && openssl rand -hex 9 > app/.env", Class::Change),
        ("cp .env.example .env", Class::Change),
        ("mkdir -p build && cd build && echo X=1 > ../.env", Class::Destructive),
        ("cp -l data.db twin.db && : > twin.db", Class::Destructive),
        ("gunzip dump.sql.gz && : > dump.sql", Class::Destructive),
    ] {
        let context = Context { home: Some("/home/a"), resolves_paths: true, ..Context::default() };
        let mut verdict = classify(text, &context);
        for index in 0..verdict.targets.len() {
            verdict.resolve(index, &Found::Missing);
        }
        assert_eq!(verdict.class(), expected, "{text}");
    }
}
