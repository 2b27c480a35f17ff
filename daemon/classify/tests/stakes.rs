//! Which words of a command reach a probe.

use ssh_mcp_classify::{Context, Subject, classify};

fn stakes(text: &str) -> String {
    let context = Context { home: Some("/home/a"), ..Context::default() };
    let describe = |subject| match subject {
        Subject::Packages(change) => format!("{} {}", change.manager, change.words.join(" ")),
        Subject::Code { paths, .. } => paths.join(" or "),
        Subject::NotChecked { .. } => "not checked".to_owned(),
        other => format!("{other:?}"),
    };
    let stakes = classify(text, &context).stakes.into_iter();
    stakes.map(|stake| describe(stake.subject)).collect::<Vec<_>>().join("; ")
}

#[test]
fn only_listed_options_are_passed_on() {
    for (text, expected) in [
        ("DEBIAN_FRONTEND=noninteractive apt-get -qqy install a b=1", "apt install a b=1"),
        ("apt upgrade -t stable", "apt --with-new-pkgs -t stable upgrade"),
        ("dnf -y --enablerepo epel update a", "dnf --enablerepo=epel update a"),
        ("yum remove a", "yum remove a"),
        ("apt-get update; apt-get -s install a", ""),
        ("apt-get install -- -oA=b", "not checked"),
        ("apt-get install a --no-simulate", "not checked"),
        ("apt-get -c a.conf install a", "not checked"),
        ("apt-get install $(cat list)", "not checked"),
        ("APT_CONFIG=a apt-get install a", "not checked"),
        ("dnf install https://example.com/a.rpm", "not checked"),
        ("dnf --setopt=a=b install a", "not checked"),
        ("find . -printf %p | xargs rm", "not checked"),
        ("find . -name $A -delete", "not checked"),
        ("chown -RL a b", "not checked"),
        ("find . -exec grep a {} +; find . | xargs wc; find .; cat a | xargs rm", ""),
        ("git -c core.worktree=/ reset --hard", "not checked"),
        ("git reset --hard $REF", "not checked"),
        ("git checkout --recurse-submodules -- .", "not checked"),
        ("git switch main; git restore --staged a; git stash; git clean -n", ""),
        ("docker exec app apt-get install a; ssh b git reset --hard", ""),
    ] {
        assert_eq!(stakes(text), expected, "{text}");
    }
}

#[test]
fn the_files_that_run_are_named() {
    for (text, expected) in [
        ("psql -v ON_ERROR_STOP=1 -1f a.sql --file=/b.sql", "/home/a/a.sql; /b.sql"),
        ("mysql -e 'source a.sql;' shop", "/home/a/a.sql"),
        ("su - postgres -c psql < a.sql", "/home/a/a.sql"),
        ("cd /srv; psql -f a.sql", "/srv/a.sql or /home/a/a.sql"),
        (". venv/bin/activate && python3 - < a.py", "/home/a/a.py"),
        ("psql -f \"$FILE\"", "not checked"),
        ("grep psql < notes; docker exec db psql -f /a.sql", ""),
    ] {
        assert_eq!(stakes(text), expected, "{text}");
    }
}
