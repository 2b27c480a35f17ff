//! The window that opens by itself.

use std::process::Stdio;

use ssh_mcp_tests::*;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

async fn ask(client: &Client, word: &str) -> Pending {
    client.begin("ssh_exec", json!({"command": format!("echo {word}"), "ask": true})).await
}

/// Puts a program on the PATH that logs its name and arguments, and then does `rest`.
fn install_logged(rig: &Rig, name: &str, rest: &str) {
    rig.install(name, &format!("#!/bin/sh\necho \"{name} $*\" >>\"$HOME/opened\"\n{rest}\n"));
}

#[tokio::test]
async fn one_real_xterm_opens_for_many_requests_with_a_notification() {
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-terminate", "-nolisten", "unix", "-nolock"]);
    let mut server =
        server.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let display =
        BufReader::new(server.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let mut rig = Rig::with(Account::new().await.profile(json!({})));
    rig.set_variable("DISPLAY", format!(":{display}"));
    for failing in
        ["x-terminal-emulator", "gnome-terminal", "konsole", "xfce4-terminal", "notify-send"]
    {
        install_logged(&rig, failing, "exit 1");
    }
    install_logged(&rig, "xterm", "exec /usr/bin/xterm \"$@\"");

    let client = rig.client().await;
    let _calls = [
        ask(&client, "private").await,
        ask(&client, "two").await,
        ask(&rig.client().await, "3").await,
    ];
    until("the window is attached", async || rig.status().await["window"] == true).await;
    client.tool("start_server", json!({})).await.ok();
    let opened = rig.read("home/opened");
    let (notices, terminals): (Vec<_>, Vec<_>) =
        opened.lines().partition(|line| line.starts_with("notify"));
    let programs: Vec<_> = terminals.iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(
        programs,
        ["x-terminal-emulator", "gnome-terminal", "konsole", "xfce4-terminal", "xterm"]
    );
    assert!(
        matches!(notices[..], [only] if only.contains("for h (") && !only.contains("private")),
        "{opened}"
    );
}

#[tokio::test]
async fn the_window_opens_beside_the_session_in_its_tmux() {
    let mut rig = Rig::with(Account::new().await.profile(json!({})));
    let socket = rig.path("tmux");
    let tmux = async |arguments: &[&str]| {
        let output = Command::new("tmux")
            .args(["-f", "/dev/null", "-S"])
            .arg(&socket)
            .args(arguments)
            .output()
            .await;
        String::from_utf8_lossy(&output.unwrap().stdout).into_owned()
    };
    // The server ends with this test's process, whatever happens.
    let lifetime = format!("exec tail --pid={} -f /dev/null", std::process::id());
    tmux(&["new-session", "-d", "-x", "100", "-y", "50", &lifetime]).await;
    rig.set_variable("TMUX", format!("{},0,0", socket.display()));
    rig.set_variable("TMUX_PANE", "%0");

    let client = rig.client().await;
    let call = ask(&client, "approved").await;
    until("it is armed", async || {
        tmux(&["capture-pane", "-p", "-t", "%1"]).await.contains("y  approve")
    })
    .await;
    tmux(&["send-keys", "-t", "%1", "y"]).await;
    assert_eq!(call.reply().await.stdout(), "approved\n");
    assert_eq!(tmux(&["list-panes", "-a"]).await.lines().count(), 2);
    tmux(&["kill-server"]).await;
}

#[tokio::test]
async fn the_terminal_setting_is_tried_first_and_false_opens_nothing() {
    let profiles = json!({"h": Account::new().await.profile(json!({}))});
    let mut rig = Rig::new(json!({"terminal": false, "profiles": profiles}));
    rig.set_variable("TMUX", "elsewhere");
    rig.write("home/opened", "");
    install_logged(&rig, "mine", "exit 1");
    install_logged(&rig, "tmux", "exit 1");
    let client = rig.client().await;
    ask(&client, "x").await.reply().await.fails("no approval window is open");
    assert_eq!(rig.read("home/opened"), "");

    rig.set_profiles(json!({"terminal": "mine --title 'a b' --", "profiles": profiles}));
    ask(&client, "y").await.reply().await.fails("no approval window is open");
    let opened = rig.read("home/opened");
    assert!(
        opened.starts_with("mine --title a b -- env SSH_MCP_HOME=/") && opened.contains("\ntmux "),
        "{opened}"
    );
}
