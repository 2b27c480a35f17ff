//! The lockout guard, on the one area that an ordinary user owns: its keys.

use ssh_mcp_host::changing;

use crate::harness::{Call, HERE, Values};

#[test]
fn the_keys_come_back_unless_the_change_is_kept() {
    let inputs = Values::default()
        .set("token", "t")
        .set("seconds", 30)
        .set("deferred", "")
        .set("login_uid", 65534)
        .set("login_home", HERE)
        .set("timer", changing::GUARD_TIMER.text);
    let arm = Call { list: vec!["keys".into()], ..Call::new(changing::GUARD_ARM, inputs) };
    for (change, verdict, outcome, expected) in [
        ("echo new >.ssh/keys", "keep", "outcome kept", "755\nnew"),
        ("echo new >.ssh/keys; chmod 777 .", "revert", "outcome reverted", "755\nold"),
        ("rm -r .ssh", "revert", "outcome reverted", "755\nold"),
        ("rm -r .ssh; touch .ssh", "revert", "outcome reverted", "755\nold"),
    ] {
        let inputs = Values::default().set("box", format!("{HERE}/../.ssh-mcp/guard/t"));
        let tell = Call::new(changing::GUARD_TELL, inputs.set("verdict", verdict)).command();
        let after = format!("{change}; {tell}; stat -c %a .; cat .ssh*/*");
        for trial in arm.tried("mkdir .ssh; echo old >.ssh/keys", &after) {
            trial.says("armed").says(outcome).leaves(expected);
        }
    }
}
