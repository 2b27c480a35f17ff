//! Replacing a tree, and merging one.

use ssh_mcp_host::reading;
use ssh_mcp_tests::AWKWARD;

use crate::harness::{Call, HERE, Values};
use crate::records::{ENTER_COPIES, LITTER, sum, upload};

/// Prints each path below `t` with its mode, and with its content or its target.
fn look() -> String {
    let each = r#"-type l -printf '%P>%l ' -o -type d -printf '%P/%m ' -o -printf '%P:%m:' -exec cat {} \; -printf ' '"#;
    format!("{LITTER}; echo $(find t {each} | tr ' ' '\\n' | sort)")
}

const SENT: &[(&str, u32)] = &[("a", 0o644), ("d/", 0o755), ("d/b", 0o755)];

#[test]
fn a_tree_is_replaced_whole_and_keeps_its_modes() {
    for (before, expected) in [
        ("", "/755 a:644:new d/755 d/b:755:new"),
        ("mkdir -m 750 t; touch t/gone", "/750 a:644:new d/755 d/b:755:new"),
        (
            "mkdir -p t/d; touch t/a t/d/b; chmod 600 t/a; chmod 2550 t/d",
            "/755 a:600:new d/2550 d/b:644:new",
        ),
        ("mkdir -p t/a; touch t/d; chmod 700 t/a t/d", "/755 a:644:new d/755 d/b:755:new"),
    ] {
        for trial in upload(SENT, |record| record).tried(before, &look()) {
            assert!(trial.all("sums")[0].contains(&sum("new")), "{trial:?}");
            trial.says("placed").leaves(expected);
        }
    }
}

#[test]
fn what_replaces_a_link_takes_the_mode_of_its_target() {
    let shared = "mkdir t shared; printf old | tee shared/a >shared/b";
    for (before, expected) in [
        ("chmod 600 shared/a; ln -s ../shared/a t/a", "/755 a:600:new d/755 d/b:755:new"),
        ("chmod 4750 shared/a; ln -s ../shared/a t/a", "/755 a:750:new d/755 d/b:755:new"),
        (
            "chmod 600 shared/b; chmod 710 shared; ln -s ../shared t/d",
            "/755 a:644:new d/710 d/b:600:new",
        ),
        ("ln -s /usr/bin/passwd t/a", "/755 a:755:new d/755 d/b:755:new"),
        (
            "chmod 700 shared; ln -s ../shared t/a; ln -s none t/d",
            "/755 a:644:new d/755 d/b:755:new",
        ),
    ] {
        let after = format!("cat shared/*; {}", look());
        for trial in upload(SENT, |record| record).tried(&format!("{shared}; {before}"), &after) {
            trial.says("placed").leaves(&format!("oldold{expected}"));
        }
    }
    let before = format!("{shared}; chgrp 100 shared/a; ln -s ../shared/a t/a");
    for trial in upload(SENT, |record| record).tried(&before, "stat -c %g t/a") {
        trial.leaves("100");
    }
}

#[test]
fn what_is_excluded_stays() {
    let before = "mkdir -p t/logs t/x; mkdir -m 775 t/logs/d; printf 1 | tee t/logs/l t/x/.env >t/gone; chmod 700 t/x; chmod 664 t/logs/l; ln -s a t/.env";
    for trial in
        upload(&SENT[..1], |record| record.set("excluded", "./logs\n.env")).tried(before, &look())
    {
        trial.leaves(".env>a /755 a:644:new logs/755 logs/d/775 logs/l:664:1 x/.env:644:1 x/700");
    }
}

#[test]
fn a_cp_that_applies_the_umask_to_its_links_changes_no_mode() {
    // The lab's uutils does so like the later ones, but would be known by its version.
    let before = r#"mkdir -p t ~/bin; printf 1 >t/log; chmod 664 t/log
        printf '#!/bin/sh\nexec /usr/lib/cargo/bin/coreutils/cp "$@"' >~/bin/cp; chmod +x ~/bin/cp"#;
    let call = upload(&SENT[..1], |record| record.set("excluded", "./log"));
    for trial in call.tried(before, &look()) {
        trial.leaves("/755 a:644:new log:664:1");
    }
}

#[test]
fn a_merge_keeps_what_else_is_there() {
    let old = "mkdir t; printf old | tee t/a >t/own; chmod 600 t/a";
    for (before, mode, mark, expected) in [
        ("", "", "mode 600 600", "/755 a:600:new d/755 d/b:755:new own:644:old"),
        ("", "640", "mode 600 640", "/755 a:640:new d/755 d/b:640:new own:644:old"),
        ("ln -f t/a t/own", "", "placed 0 merged", "/755 a:600:new d/755 d/b:755:new own:600:new"),
        ("ln -s .. t/d", "", "failed clash", "/755 a:600:old d>.. own:644:old"),
        ("mkdir -p t/d/b", "", "failed clash", "/755 a:600:old d/755 d/b/755 own:644:old"),
        ("mkdir -m 555 t/d", "", "failed torn-merge", "/755 a:600:new d/555 own:644:old"),
    ] {
        let call = upload(SENT, |record| record.set("merges", true).set("wanted_mode", mode));
        for trial in call.tried(&format!("{old}; {before}"), &look()) {
            trial.says(mark).leaves(expected);
        }
    }
}

#[test]
fn any_name_keeps_its_mode_and_its_old_file_is_saved() {
    let before = r#"mkdir t; printf old >"t/$odd"; chmod 600 "t/$odd""#;
    let state = r#"$(stat -c %a "t/$odd"; cat "t/$odd"; find t -type f -printf x)"#;
    let after = format!("written={state}; {ENTER_COPIES}; echo $written {state}");
    for merges in [false, true] {
        let call =
            upload(&[(AWKWARD, 0o644), ("-n", 0o644)], |record| record.set("merges", merges));
        for trial in call.tried(before, &after) {
            trial.leaves("600 newxx 600 oldx");
        }
    }
}

#[test]
fn a_tree_that_is_not_committed_leaves_the_old_one() {
    let call = Call { decision: "discard", ..upload(SENT, |record| record) };
    for trial in call.tried("mkdir t; printf old >t/a", &look()) {
        trial.leaves("/755 a:644:old");
    }
}

#[test]
fn only_files_with_the_wanted_mode_and_owner_are_summed() {
    let before = "touch a b; chmod 755 a; chgrp 100 b";
    for (mode, owner, expected) in [
        ("", "", "ab"),
        ("755", "", "a"),
        ("0644", "nobody", "b"),
        ("", "65534:users", "b"),
        ("", "root", ""),
    ] {
        let inputs = Values::default().set("path", HERE).set("excluded", "").set("bytes", 0);
        let call =
            Call::new(reading::TREE_SUMS, inputs.set("wanted_mode", mode).set("owner", owner));
        for trial in call.tried(before, "") {
            let has = |name: &&str| trial.all("sums")[0].contains(&format!("./{name}\n"));
            assert_eq!(
                ["a", "b"].into_iter().filter(has).collect::<String>(),
                expected,
                "{trial:?}"
            );
        }
    }
}
