//! Waiting for the person: pending answers, repeats, withdrawal, grants and the real window.

use ssh_mcp_protocol::wire::{Request, SessionInfo, ToDaemon, ToShim};
use ssh_mcp_protocol::{codec, connect};
use ssh_mcp_tests::*;

const COUNT: &str = "echo x >> count";

async fn asking(approval_wait: u64) -> (Account, Rig, Client, Window) {
    let account = Account::with_free_sudo().await;
    let rig = Rig::new(
        json!({"approvalWait": approval_wait, "profiles": {"h": account.profile(json!({}))}}),
    );
    let (client, window) = (rig.client().await, rig.window().await);
    (account, rig, client, window)
}

fn as_root(command: &str) -> Value {
    json!({"command": command, "sudo": true})
}

#[tokio::test]
async fn a_late_yes_runs_nothing_by_itself_and_admits_one_repeat() {
    let (account, rig, client, window) = asking(0).await;
    client.sudo(COUNT).await.fails("Approval pending: nothing ran; repeat this call");
    client.sudo(COUNT).await.fails("Approval pending");
    rig.until_waiting(1).await;
    window.shows("parked").await;
    window.press("\r");
    window.decide("y").await;
    rig.until_waiting(0).await;
    assert_eq!(client.exec("ls").await.stdout(), "");

    let stranger = rig.client().await;
    stranger.sudo(COUNT).await.fails("Approval pending");
    client
        .call("ssh_exec", merged(as_root(COUNT), json!({"cwd": "/tmp"})))
        .await
        .fails("Approval pending");
    client.sudo(&format!("{COUNT} ")).await.fails("Approval pending");
    client.call("ssh_exec", merged(as_root(COUNT), json!({"description": "reworded"}))).await.ok();
    client.sudo(COUNT).await.fails("Approval pending");
    assert_eq!(account.run("cat count").await, "x");
}

#[tokio::test]
async fn a_yes_does_not_follow_a_profile_to_another_account() {
    let (_, rig, client, window) = asking(0).await;
    client.sudo("id").await.fails("Approval pending");
    window.decide("y").await;
    rig.set_profiles(json!({"approvalWait": 0, "profiles": {"h": Account::with_free_sudo().await.profile(json!({}))}}));
    client.sudo("id").await.fails("Approval pending");
}

#[tokio::test]
async fn a_repeat_joins_the_run_that_is_still_going() {
    let (account, _rig, client, window) = asking(45).await;
    let command =
        as_root(&format!("{COUNT}; until test -e go; do sleep 0.05; done; echo finished"));
    let first = client.begin("ssh_exec", command.clone()).await;
    window.decide("y").await;
    until("it runs", async || account.has("count").await).await;
    let repeat = client.begin("ssh_exec", command).await;
    until("the repeat has joined", async || {
        format!("{:?}", client.progress()).contains("already running")
    })
    .await;
    account.run("touch go").await;
    assert_eq!(
        (first.reply().await.stdout(), repeat.reply().await.stdout()),
        ("finished\n", "finished\n")
    );
    assert_eq!(account.run("cat count").await, "x");
}

#[tokio::test]
async fn a_cancel_or_the_sessions_end_withdraws_the_request() {
    let (account, rig, client, window) = asking(45).await;
    let call = client.begin("ssh_exec", as_root(COUNT)).await;
    window.armed().await;
    call.cancel().await;
    window.shows("That request was withdrawn").await;
    let _call = client.begin("ssh_exec", as_root(COUNT)).await;
    rig.until_waiting(1).await;
    drop(client);
    rig.until_waiting(0).await;
    assert!(!account.has("count").await);
}

#[tokio::test]
async fn with_no_window_the_answer_comes_at_once_and_the_request_stays() {
    let rig = Rig::with(Account::with_free_sudo().await.profile(json!({})));
    let client = rig.client().await;
    client.sudo("id -u").await.fails("run `sshmcpd`");
    let window = rig.window().await;
    window.shows("id -u").await;
    window.press("muse the dashboard\r");
    rig.until_waiting(0).await;
    client.sudo("id -u").await.fails("They say: use the dashboard");
    assert!(window.bytes().contains('\x07'));
}

#[tokio::test]
async fn the_sixty_fifth_request_is_refused() {
    let (_, _rig, client, _window) = asking(0).await;
    for number in 0..64 {
        client.sudo(&format!("echo {number}")).await.fails("Approval pending");
    }
    client.sudo("echo more").await.fails("64 requests already wait");
}

#[tokio::test]
async fn a_grant_covers_what_it_says_until_it_is_revoked_or_the_window_closes() {
    let (_, rig, client, window) = asking(0).await;
    client.sudo("id").await.fails("Approval pending");
    window.shows("g  grants every read, also as root on h").await;
    window.decide("g").await;
    client.sudo("id").await.ok();
    assert_eq!(client.sudo("whoami").await.stdout(), "root\n");
    assert_eq!(rig.audit().last().unwrap()["decided_by"], "grant");

    window.press("4");
    window.shows("every read, also as root").await;
    window.press("r");
    window.shows("No grants").await;
    client.sudo("whoami").await.fails("Approval pending");
    window.decide("g").await;
    client.sudo("uname").await.ok();
    client.sudo("touch x").await.fails("Approval pending");
    rig.client().await.sudo("uname").await.fails("Approval pending");
    drop(window);
    until("the window is gone", async || rig.status().await["window"] == false).await;
    client.sudo("uname").await.fails("Approval pending");
}

#[tokio::test]
async fn typing_and_pasting_approve_nothing() {
    let (account, _rig, client, window) = asking(45).await;
    let call = client.begin("ssh_exec", as_root(COUNT)).await;
    for keys in ["\r", "\x1b[200~y\x1b[201~", "yes\r", "y\r", "git status\r"] {
        window.armed().await;
        window.press(keys);
        window.shows("wait…").await;
    }
    window.deny(call).await.fails("denied");
    assert!(!account.has("count").await);
}

#[tokio::test]
async fn escape_sequences_cannot_alter_the_screen() {
    let (account, _rig, client, window) = asking(45).await;
    let attack = "\x1b]0;owned\x07\x1b[8m\u{9b}2J\u{202e}";
    account.run(&format!("touch 'f{attack}'")).await;
    window.resize(40, 120);
    let call = client
        .begin(
            "ssh_exec",
            json!({"command": format!("rm 'f{attack}'; echo '{attack}'"), "description": attack}),
        )
        .await;
    window.shows("1 file, 0 B").await;
    window.shows(r"rm 'f\u{1b}]0;owned\u{7}\u{1b}[8m\u{9b}2J\u{202e}'").await;
    window.approve(call).await.ok();
    window.press("2");
    window.shows("✓ done").await;
    assert!(
        !["\x1b]", "\x1b[8m", "\u{9b}", "\u{202e}"]
            .iter()
            .any(|sequence| window.bytes().contains(sequence))
    );
}

#[tokio::test]
async fn no_message_on_the_tool_socket_approves() {
    let (account, rig, client, window) = asking(45).await;
    let call = client.begin("ssh_exec", as_root(COUNT)).await;
    rig.until_waiting(1).await;
    // Every short message, which includes the very bytes with which the window says yes.
    for message in (0..4_u8).flat_map(|kind| {
        (0..4_u8).flat_map(move |id| (0..4_u8).map(move |reply| (kind, id, reply)))
    }) {
        let mut socket = connect::if_running(&rig.paths().tool_socket()).await.unwrap().unwrap();
        codec::send(&mut socket, &message).await.unwrap();
        let _ = codec::send(&mut socket, &ToDaemon::Open(SessionInfo::default())).await;
        let _ = codec::send(&mut socket, &ToDaemon::Call { id: 9, request: Request::Status }).await;
        let _ = codec::receive::<ToShim>(&mut socket).await;
    }
    window.deny(call).await.fails("denied");
    assert!(!account.has("count").await);
}
