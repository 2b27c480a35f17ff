//! Writing single files, taking them back, and undoing that.

use ssh_mcp_host::changing;
use ssh_mcp_tests::AWKWARD;

use crate::harness::{Call, HERE, Tools, Values};
use crate::records::{ENTER_COPIES, LITTER, saving, sum, text, write};

/// The same write with its content in the script, and streamed.
fn both_ways(record: Values) -> [Call; 2] {
    let streamed = write(changing::WRITE_FILES, vec![record.clone().set("source", "stream")]);
    [write(changing::WRITE_FILES, vec![record]), Call { stream: Some("new".into()), ..streamed }]
}

/// The lock of a file that was replaced goes in the background.
fn then(look: &str) -> String {
    format!("{look}; until [ -z \"$({LITTER})\" ]; do sleep 0.01; done; echo ' clean'")
}

#[test]
fn a_file_gets_its_content_and_keeps_all_else() {
    let f = || text("f", "new");
    let look = "stat -c '%a %g %h' f; cat f";
    let old = |more: &str| format!("echo 'old and longer' >f; {more}");
    for (before, record, mark, after, expected) in [
        (String::new(), f(), "created", look, "644 65534 1\nnew"),
        (String::new(), f().set("first_mode", 600), "created", look, "600 65534 1\nnew"),
        (String::new(), f().set("wanted_mode", "u+x"), "created", look, "744 65534 1\nnew"),
        (String::new(), text("a/b/f", "new"), "created", "stat -c %a a/b; cat a/b/f", "755\nnew"),
        (old("chmod 640 f"), f().set("first_mode", 755), "mode 640 640", look, "640 65534 1\nnew"),
        (old("chmod 4750 f"), f(), "mode 4750 4750", look, "4750 65534 1\nnew"),
        (old("chmod 444 f"), f(), "placed", look, "444 65534 1\nnew"),
        (old("chgrp 100 f"), f(), "placed", look, "644 100 1\nnew"),
        (old(""), f().set("wanted_mode", 600), "mode 644 600", look, "600 65534 1\nnew"),
        (old(""), f().set("wanted_mode", "g+w"), "mode 644 664", look, "664 65534 1\nnew"),
        (old(""), f().set("owner", "nobody:users"), "placed", look, "644 100 1\nnew"),
        (old(""), f().set("owner", "root"), "lapse unowned", look, "644 65534 1\nnew"),
        (old("ln f twin"), f(), "placed 3 links", "cat twin", "new"),
        (old("chmod 555 ."), f(), "placed 3 directory", look, "644 65534 1\nnew"),
        (
            old("ln -s f l"),
            f().set("given", format!("{HERE}/l")),
            "placed",
            "readlink l; cat f",
            "f\nnew",
        ),
        (
            old("setfacl -m u:33:r f"),
            f(),
            "placed",
            "getfacl -cn f | grep 33; cat f",
            "user:33:r--\nnew",
        ),
        (
            old("setfattr -n user.a -v 1 f"),
            f(),
            "placed",
            "getfattr --only-values -n user.a f; cat f",
            "1new",
        ),
        (old(""), f(), "placed", "cat ~/.ssh-mcp/changes/c1.*/*[0-9]/@here/f", "old and longer\n"),
    ] {
        for call in both_ways(record) {
            for trial in call.tried(&before, &then(after)) {
                trial.says(mark).leaves(&format!("{expected} clean"));
            }
        }
    }
}

#[test]
fn an_append_adds_to_the_file_itself_if_that_ends_as_it_did() {
    let append = text("f", "new").set("precondition", "same-ending").set("wanted_stamp", "newline");
    let look = "stat -c %a f; cat f; [ $(stat -c %i f) = $(cat ~/inode) ] || echo renamed";
    for (before, mark, expected) in [
        ("echo old >f; chmod 4555 f", "placed 7 appended", "4555\nold\nnew"),
        (": >f", "placed 3 appended", "644\nnew"),
        ("printf old >f", "failed changed", "644\nold"),
    ] {
        for call in both_ways(append.clone()) {
            for trial in call.tried(&format!("{before}; stat -c %i f >~/inode"), &then(look)) {
                trial.says(mark).leaves(&format!("{expected} clean"));
                assert!(trial.all("lapse").is_empty(), "{trial:?}");
            }
        }
    }
}

#[test]
fn any_name_is_written() {
    for name in [AWKWARD, "-rf", "two  words ", "ends in a break\n", "*", "a\\nb"] {
        let quoted = format!("./'{}'", name.replace('\'', r"'\''"));
        for before in [String::new(), format!("echo old >{quoted}")] {
            let call = write(changing::WRITE_FILES, vec![text(name, "new")]);
            for trial in call.tried(&before, &format!("find . -type f -printf x; cat {quoted}")) {
                trial.says("placed").leaves("xnew");
            }
        }
    }
}

#[test]
fn a_write_that_fails_changes_nothing() {
    let f = || text("f", "new");
    let edit_of =
        |old| f().set("precondition", "unchanged-since").set("wanted_stamp", sum(old) + "  -");
    let look = "ls -A; [ ! -f f ] || cat f";
    for (before, record, mark, expected) in [
        ("printf theirs >f", edit_of("old"), "failed changed", "f\ntheirs"),
        ("", edit_of("old"), "failed changed", ""),
        ("printf old >f", f().set("precondition", "still-missing"), "failed changed", "f\nold"),
        ("printf old >f", f().set("precondition", "must-be-absent"), "failed exists", "f\nold"),
        ("mkdir f", f(), "failed directory", "f\n"),
        ("mkfifo f", f(), "failed special", "f\n"),
        ("ln -s f f", f(), "failed link", "f\n"),
        ("chmod 555 .", f(), "failed", ""),
        ("", text("none/../f", "new"), "failed climbs", ""),
        // These two are not as the plan assumed, so the program only says what it has seen.
        ("printf old >g; ln -s g f", f(), "seen false file", "f\ng\nold"),
        ("printf old >f; chmod 555 ~", f(), "failed unsaved", "f\nold"),
    ] {
        for call in both_ways(record) {
            for trial in call.tried(before, &then(look)) {
                trial.says(mark).leaves(&format!("{expected} clean"));
            }
        }
    }
    for trial in both_ways(edit_of("old"))[0].tried("printf old >f", look) {
        trial.says("placed").leaves("f\nnew");
    }
}

#[test]
fn a_copy_that_differs_is_discarded() {
    let [inline, streamed] = both_ways(text("f", "new").set("wanted_sum", sum("other")));
    for call in [inline, Call { decision: "discard", ..streamed }] {
        for trial in call.tried("printf old >f", "ls -A; cat f") {
            assert!(trial.all("sums")[0].starts_with(&sum("new")), "{trial:?}");
            trial.leaves("f\nold");
        }
    }
}

#[test]
fn a_file_is_renamed_over_where_the_tools_can_show_that_this_loses_nothing() {
    let call = write(changing::WRITE_FILES, vec![text("f", "new")]);
    let after = r#"[ "$(stat -c %i f)" = "$(cat ~/inode)" ] && echo same || echo renamed"#;
    for trial in call.tried("echo old >f; stat -c %i f >~/inode", after) {
        match trial.tools {
            Tools::Dash | Tools::Bash | Tools::Uutils => trial.leaves("renamed"),
            Tools::BusyBox => trial.says("placed 3 unknown").leaves("same"),
        };
    }
}

#[test]
fn watched_files_are_kept_or_taken_back_together() {
    let names = ["a", "b", "c"];
    let pending = |name| format!(".ssh-mcp-watcher.@trial{name}");
    let records = names.map(|name| text(name, "new").set("pending", pending(name)));
    let inputs = saving("").set("watcher_ms", 30_000).set("pause_ms", 10);
    let call = Call { records: records.into(), ..Call::new(changing::WRITE_WATCHED, inputs) };
    for (before, meanwhile, verdict, expected) in [
        ("", "true", "keep", "a:new b:new c:new "),
        ("", "true", "undo", "a:old "),
        ("mkdir c", "true", "undo", "a:old "),
        ("ln a twin", "true", "undo", "a:old twin:old "),
        ("", "printf theirs >a", "undo", "a:theirs "),
    ] {
        // The watchers look for the verdict by themselves, and each holds its lock until it has ended.
        let after = format!(
            r#"{meanwhile}; for box in /dev/shm/.ssh-mcp-watcher.@trial*; do echo {verdict} >$box/verdict; done
            while ls -A /dev/shm | grep -q lock.@trial; do sleep 0.01; done; rm -r /dev/shm/.*@trial*
            for file in $(ls -A); do [ -d $file ] || printf '%s ' "$file:$(cat $file)"; done; stat -c %a a"#
        );
        for trial in call.tried(&format!("printf old >a; chmod 640 a; {before}"), &after) {
            trial.says("watched").leaves(&format!("{expected}640"));
        }
    }
}

#[test]
fn the_old_content_is_saved_with_its_mode_and_the_live_file_keeps_its_own() {
    let call = write(changing::WRITE_FILES, vec![text("f", "new").set("wanted_mode", 444)]);
    let after = format!("stat -c '%n %a %s' f; {ENTER_COPIES} && stat -c '%n %a %s' *");
    for (before, expected) in [
        ("touch other", "f 444 3"),
        ("echo 'old and longer' >f; chmod 600 f", "f 444 3\nf 600 15"),
        ("printf o >f; ln f twin", "f 444 3\nf 644 1"),
    ] {
        for trial in call.tried(before, &after) {
            trial.says("saving stored").leaves(expected);
        }
    }
}
