//! An audit log that cannot be written.

use std::fs;

use ssh_mcp_tests::*;

#[tokio::test]
async fn a_change_that_cannot_be_logged_does_not_run_and_lost_lines_are_a_gap() {
    let account = Account::new().await;
    let rig = Rig::plain(account.profile(json!({})));
    let verify = async || rig.run("sshmcpd", &["log", "--verify"]).await;
    let client = rig.client().await;
    client.exec("id").await.ok();
    assert_has(&verify().await.1, "Intact");

    let (log, aside) = (rig.path("ssh-mcp/audit.jsonl"), rig.path("aside"));
    fs::rename(&log, &aside).unwrap();
    std::os::unix::fs::symlink("/dev/full", &log).unwrap();
    client.exec("id").await.ok();
    client.exec("touch made").await.fails("audit log").says("did not run");
    assert!(!account.has("made").await);

    // The count must outlast the daemon.
    rig.run("sshmcpd", &["stop"]).await;
    fs::rename(&aside, &log).unwrap();
    let (code, report) = verify().await;
    assert!(code == 1 && report.starts_with("a gap of 3 lines at the end"), "{report}");

    client.exec("touch made").await.ok();
    let (code, report) = verify().await;
    assert!(
        code == 1 && report.starts_with("a gap of 3 lines before entry 2\nIncomplete"),
        "{report}"
    );
    assert_has(&rig.run("sshmcpd", &["log"]).await.1, "gap of 3 lines before this one");
}
