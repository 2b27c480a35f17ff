//! The lockout guard, on the one area that an ordinary user owns: its home.

use ssh_mcp_host::changing;

use crate::harness::{Call, HERE, Values};

const BOX: &str = "../ssh-mcp-guard-65534/t";
const BEFORE: &str =
    "mkdir .ssh dots; printf 'a\\nb\\nc\\n' >.ssh/keys; echo k >dots/k; ln -s ../dots/k .ssh/link";

/// Makes a change, lets others make theirs once the timer has seen it end, and gives the verdict.
fn check(change: &str, theirs: &str, verdict: &str, expected: &str) {
    let timer = format!(
        "seconds=30 patterns='home {HERE}/.ssh' own_paths={HERE} names=a login_uid=65534 is_wide=false deferred= \
         reloaded= settled= login_works=true\n{}",
        changing::GUARD_TIMER.text
    );
    let inputs = Values::default()
        .set("TMPDIR", format!("{HERE}/.."))
        .set("token", "t")
        .set("login_uid", 65534)
        .set("timer", timer);
    let tell =
        Call::new(changing::GUARD_TELL, Values::default().set("box", format!("{HERE}/{BOX}")));
    let after = format!(
        "{change}; mkdir {BOX}/verdicts/ended; until [ -d {BOX}/after ]; do sleep 0.02; done; {theirs}
         echo {verdict} | {} >/dev/null; cat {BOX}/outcome {BOX}/report; stat -c %a .; cat .ssh/*",
        tell.command()
    );
    for trial in Call::new(changing::GUARD_ARM, inputs).tried(BEFORE, &after) {
        trial.says("armed").leaves(&expected.replace(", ", "\n"));
    }
}

#[test]
fn the_keys_come_back_unless_the_change_is_kept() {
    check("echo new >.ssh/keys", ":", "keep", "kept, 755, new, k");
    let whole = "restored @here/.ssh, restored @here/.ssh/keys, restored @here/.ssh/link";
    for (change, report) in [
        ("echo new >.ssh/keys; chmod 777 .", "restored @here, restored @here/.ssh/keys"),
        ("echo new >.ssh/link", "restored @here/dots/k"),
        ("chmod 0 .ssh/keys", "restored @here/.ssh/keys"),
        ("mkdir .ssh/d; echo >.ssh/d/e", "removed @here/.ssh/d/e, removed @here/.ssh/d"),
        ("rm -r .ssh", whole),
        ("rm -r .ssh; touch .ssh", whole),
        ("mv .ssh moved; ln -s moved .ssh", whole),
    ] {
        check(change, ":", "revert", &format!("reverted, {report}, 755, a, b, c, k"));
    }
}

#[test]
fn what_others_change_afterwards_stays() {
    for (change, theirs, expected) in [
        (
            "sed -i s/b/x/ .ssh/keys",
            "echo d >>.ssh/keys",
            "merged @here/.ssh/keys, 755, a, b, c, d, k",
        ),
        (
            "sed -i s/b/x/ .ssh/keys",
            "sed -i s/x/y/ .ssh/keys",
            "merged @here/.ssh/keys, 755, a, y, b, c, k",
        ),
        (": >.ssh/keys", "echo d >.ssh/keys", "merged @here/.ssh/keys, 755, a, b, c, d, k"),
        ("echo x >.ssh/new", "echo y >>.ssh/new", "merged @here/.ssh/new, 755, a, b, c, k, y"),
        ("rm .ssh/keys", "echo y >.ssh/keys", "left @here/.ssh/keys, 755, y, k"),
        ("chmod 777 .", "echo y >.ssh/new", "restored @here, 755, a, b, c, k, y"),
    ] {
        check(change, theirs, "revert", &format!("reverted, {expected}"));
    }
}
