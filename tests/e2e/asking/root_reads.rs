//! `rootReads`.

use ssh_mcp_tests::*;

use super::{asks, command_asks, would_ask};

/// A directory under /var/log that only root can enter, with a log and a link that leads out.
async fn closed_logs() -> String {
    let logs = format!("/var/log/{}", unique());
    lab::root(&format!(
        "mkdir -m 700 {logs}; echo entry >{logs}/a.log; ln -s /etc/shadow {logs}/out"
    ))
    .await;
    logs
}

#[tokio::test]
async fn diagnostics_open_files_only_under_var_log_after_links() {
    let logs = closed_logs().await;
    let rig =
        Rig::with(Account::with_sudo().await.sudo_profile(json!({"rootReads": "diagnostics"})));
    let search = |path: String| json!({"path": path, "query": "e", "recursive": true});
    for (tool, arguments, expected) in [
        ("ssh_exec", json!({"command": format!("ss -tlnp; tail {logs}/*.log | grep e")}), false),
        ("ssh_log_tail", json!({"path": format!("{logs}/a.log")}), false),
        ("ssh_log_tail", json!({"unit": "ssh"}), false),
        ("ssh_service_status", json!({"unit": "ssh"}), false),
        ("ssh_file_read", json!({"path": format!("{logs}/a.log")}), false),
        ("ssh_exec", json!({"command": format!("cat {logs}/out")}), true),
        ("ssh_exec", json!({"command": format!("cat {logs}/*")}), true),
        ("ssh_exec", json!({"command": "cat /var/log/../../etc/shadow"}), true),
        ("ssh_exec", json!({"command": "getent shadow"}), true),
        ("ssh_exec", json!({"command": "sshd -T | grep -i root"}), false),
        ("ssh_exec", json!({"command": "pgrep -F /etc/shadow"}), true),
        ("ssh_exec", json!({"command": "bash -nv /etc/shadow"}), true),
        ("ssh_exec", json!({"command": "systemctl show ssh"}), true),
        ("ssh_exec", json!({"command": "sh -c 'systemctl show -p MainPID ssh'"}), false),
        ("ssh_exec", json!({"command": format!("touch {logs}/b")}), true),
        ("ssh_log_tail", json!({"path": format!("{logs}/o*")}), true),
        ("ssh_log_search", search(logs.clone()), true),
        ("ssh_file_read", json!({"path": "/etc/shadow"}), true),
    ] {
        let arguments = merged(arguments, json!({"sudo": true}));
        assert_eq!(would_ask(&rig, tool, arguments.clone()).await, expected, "{tool} {arguments}");
    }
}

#[tokio::test]
async fn a_looser_setting_waits_for_the_window() {
    let account = Account::with_free_sudo().await;
    let rig = Rig::with(account.profile(json!({})));
    let client = rig.client().await;
    client.exec("id").await.ok();
    rig.set_profiles(json!({"profiles": {"h": account.profile(json!({"rootReads": "all"}))}}));
    let read = "sudo head -c 4 /etc/shadow";
    assert!(command_asks(&rig, read).await);
    let window = rig.window().await;
    window.shows("rootReads: ask → all").await;
    window.decide("y").await;
    assert_eq!(client.exec(read).await.stdout(), "root");
}

#[tokio::test]
async fn a_on_a_diagnostic_turns_them_on() {
    let rig = Rig::with(Account::with_free_sudo().await.profile(json!({})));
    let (client, mut window) = (rig.client().await, rig.window().await);
    let call = client.begin("ssh_exec", json!({"command": "sudo ss -tln"})).await;
    window.shows("allows diagnostic reads as root").await;
    window.decide("a").await;
    call.reply().await.ok();
    window.press("q");
    assert!(window.has_exited().await);
    client.sudo("journalctl -n 1").await.ok();
    assert!(asks(&client, "ssh_file_read", json!({"path": "/etc/shadow", "sudo": true})).await);
}
