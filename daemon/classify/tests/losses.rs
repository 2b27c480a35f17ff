//! Moves, copies and overwrites that lose something, beside their like that do not.

use ssh_mcp_classify::{Context, Found, classify};

/// Each line is a class and a text. The host has a file at `/h/old`, and `/h/own` is the caller's.
fn check(lines: &str) {
    let scratch = ["/h/own".to_owned(), "/h/own2".to_owned(), "/h/.bashrc".to_owned()];
    let temporary = ["/h/link".to_owned()];
    let context = Context {
        home: Some("/h"),
        resolves_paths: true,
        scratch: &scratch,
        temporary: &temporary,
        ..Context::default()
    };
    let mut wrong = Vec::new();
    for (expected, text) in lines.lines().filter_map(|line| line.trim().split_once(' ')) {
        let mut verdict = classify(text, &context);
        for index in 0..verdict.targets.len() {
            let real = verdict.targets[index].path.clone();
            let found = match real.as_str() {
                "/h/old" | "/h/own" | "/h/own2" => Found::At { real, is_dir: false, size: 1 },
                _ => Found::Missing,
            };
            verdict.resolve(index, &found);
        }
        let class = match verdict.class().to_string() {
            class if class == "change" && verdict.risky() => "risky".to_owned(),
            class => class,
        };
        if class != expected {
            wrong.push(format!("{text}: {class}, not {expected}: {:?}", verdict.reasons()));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_move_to_a_temporary_place_is_a_delete() {
    check(
        r#"destructive mv data /tmp/x
        destructive mv data /tmp
        destructive mv -t /var/tmp a b
        destructive mv --target-directory=/dev/shm/a data
        destructive mv -n data /srv/../tmp/
        destructive cd /tmp && mv ~/data x
        destructive cd /tmp; mv /srv/data .
        destructive mv *.log /tmp/
        destructive d=$(mktemp -d); mv data "$d"
        destructive mv data /tmp/$name
        destructive mv data link/x
        destructive ln -s /tmp t && mv data t/x
        destructive ln -s /srv /tmp/s && mv /tmp/s/data /tmp/x
        destructive find . -name '*.csv' -exec mv {} /tmp \;
        destructive find . -type f -exec mv -t /tmp {} +
        destructive ls | xargs mv -t /tmp
        destructive for f in *.csv; do mv "$f" /tmp/; done
        destructive rsync -a --remove-source-files data/ /tmp/x/
        destructive mv data node_modules/
        destructive mv data build/old
        destructive mv data dist
        destructive docker exec web mv /data /tmp/x
        destructive mv own data /tmp/
        destructive mv -b old own; mv own /tmp/
        risky mv -n data "$TMPDIR"/
        final mv /etc /tmp/
        change mv data data.old
        change mv /tmp/a /tmp/b
        change mv /tmp/a data
        change mv node_modules /tmp/
        change mv venv venv.old
        change mv build/a build/b
        change mv own own2 /tmp/
        change cp -r data /tmp/x"#,
    );
}

#[test]
fn a_copy_is_a_backup_only_where_it_has_surely_worked() {
    check(
        r"change cp old old.bak && echo a >old
        change sudo cp old old.bak && echo a | sudo tee old
        change mv old old.bak && cp new old
        change cp old old.bak || exit 1; echo a >old
        change set -e; cp old old.bak; echo a >old
        change if cp old old.bak; then sh -c 'echo a >old'; fi
        destructive cp old old.bak; echo a >old
        destructive mv old gone/old; echo a >old
        destructive cp old old.bak || echo a >old
        destructive cp old old.bak || true && echo a >old
        destructive ! cp old old.bak && echo a >old
        destructive cp old old.bak | cat && echo a >old
        destructive cp old old.bak & echo a >old
        destructive f() { cp old old.bak; }; echo a >old
        destructive test -e x && cp old old.bak; echo a >old
        destructive cp -n old old.bak && echo a >old
        destructive cp -l old old.bak && echo a >old
        destructive cp old /dev/null && echo a >old
        destructive cp old /tmp/ && echo a >old
        destructive mv old old.bak && mv data old && echo a >old",
    );
}

#[test]
fn an_overwrite_of_a_path_that_is_not_spelled_out_is_no_mild_change() {
    check(
        r#"opaque cp a.conf "$DIR"/
        opaque mv a.conf b.conf $DIR
        opaque cp -t "$DIR" a.conf
        opaque cp *.conf "$DIR"
        opaque cp a.conf /srv/$site/a.conf
        opaque for site in a b; do cp a.conf /srv/$site/; done
        opaque echo a >"$DIR/a.conf"
        destructive cp new* old
        change cp -n a.conf "$DIR"/
        change DIR=/srv/a; cp a.conf "$DIR"/
        change cp a.conf /backup/$(date +%F)/
        change cp a.conf /tmp/$name/
        change echo a >>"$DIR/a.log""#,
    );
}

#[test]
fn the_callers_own_file_may_be_overwritten() {
    check(
        r"change echo a >own
        change make; : >own
        change cp old own; cp old own2
        change mv new own
        change mv own own2
        change echo a | tee own
        destructive echo a | sudo tee own
        destructive echo a >.bashrc
        destructive mv old own; echo a >own
        destructive cp old own && echo a >old && echo b >own",
    );
}
