//! The release served a shim that a client had put in a sandbox.

use ssh_mcp_tests::*;

/// From inside the namespace the daemon has no pid, but its uid is still known.
#[tokio::test]
async fn a_shim_in_its_own_pid_namespace_reaches_the_daemon() {
    let rig = Rig::new(json!({"profiles": {}}));
    rig.client().await.tool("ssh_monitor", json!({"action": "list"})).await.ok();
    let mut unshare = tokio::process::Command::new("unshare");
    unshare.args(["--pid", "--fork"]).arg(program("ssh-mcp")).arg("status");
    let output = unshare.env_clear().envs(rig.environment.clone()).output().await.unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), "is running (pid");
}
