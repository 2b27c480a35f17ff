//! Starting, finding and stopping the daemon, and both MCP lifecycles.

use ssh_mcp_protocol::codec;
use ssh_mcp_protocol::wire::Hello;
use ssh_mcp_tests::*;
use tokio::net::UnixStream;

#[tokio::test]
async fn tools_are_listed_and_status_is_given_without_starting_a_daemon() {
    let rig = Rig::new(json!({}));
    let client = rig.client().await;
    let tools = client.service.list_all_tools().await.unwrap();
    assert!(
        tools.iter().any(|tool| tool.name == "ssh_exec")
            && tools.iter().all(|tool| tool.annotations.is_some())
    );
    assert_eq!(rig.run("ssh-mcp", &["status"]).await, (3, "sshmcpd is not running\n".into()));
    assert_eq!(rig.run("sshmcpd", &["stop"]).await, (0, "sshmcpd is not running\n".into()));
    let farewell = "ssh-mcp ends, as its client has closed the input\n";
    assert_eq!(rig.run("ssh-mcp", &[]).await, (0, farewell.into()));
    assert_has(&rig.run("sshmcpd", &[]).await.1, "needs a terminal");
    std::fs::remove_file(rig.paths().profiles()).unwrap();
    client.exec("true").await.fails("no profiles file yet");
}

#[tokio::test]
async fn a_client_that_only_discovers_is_served() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let client = Client::start(rig.command("ssh-mcp"), true).await;
    assert_eq!(client.exec("echo new").await.stdout(), "new\n");
    assert_eq!(rig.status().await["sessions"][0]["client"], "rmcp");
}

#[tokio::test]
async fn a_stop_lets_calls_finish_and_the_shim_starts_a_new_daemon() {
    let account = Account::new().await;
    let rig = Rig::with(account.profile(json!({})));
    let client = rig.client().await;
    let call =
        client.begin("ssh_exec", json!({"command": "touch begun; sleep 1; echo finished"})).await;
    until("it has begun", async || account.has("begun").await).await;
    let first = rig.status().await["pid"].clone();
    assert_has(&rig.run("sshmcpd", &["serve"]).await.1, "already running");
    assert_eq!(rig.run("sshmcpd", &["stop"]).await.0, 0);
    assert_eq!(call.reply().await.stdout(), "finished\n");
    assert_eq!(client.exec("echo back").await.stdout(), "back\n");
    assert_ne!(rig.status().await["pid"], first);
}

#[tokio::test]
async fn each_session_sees_its_own_profiles_file() {
    let (one, other) = (Account::new().await, Account::new().await);
    let rig = Rig::with(one.profile(json!({})));
    let mut command = rig.command("ssh-mcp");
    rig.write("home/own.json", json!({"profiles": {"h": other.profile(json!({}))}}).to_string());
    command.env("SSH_PROFILES_FILE", "~/own.json");
    assert_eq!(
        Client::start(command, false).await.exec("id -un").await.stdout().trim(),
        other.name
    );
    assert_eq!(rig.client().await.exec("id -un").await.stdout().trim(), one.name);
    assert_has(&rig.run("ssh-mcp", &["status"]).await.1, "own.json");
}

#[tokio::test]
async fn call_goes_through_the_gate_and_outwaits_approval_wait() {
    let rig = Rig::new(
        json!({"approvalWait": 0, "profiles": {"h": Account::with_free_sudo().await.profile(json!({}))}}),
    );
    assert_eq!(
        rig.run("ssh-mcp", &["call", "ssh_exec", r#"{"profile": "h", "command": "echo hi"}"#])
            .await,
        (0, "hi\n".into())
    );
    assert_has(&rig.run("ssh-mcp", &["call", "ssh_exec", "{oops"]).await.1, "JSON object");
    let root_call = ["call", "ssh_exec", r#"{"profile": "h", "command": "id -u", "sudo": true}"#];
    let (code, text) = rig.run("ssh-mcp", &root_call).await;
    assert!(code == 1 && text.contains("run `sshmcpd`"), "{text}");
    rig.until_waiting(0).await;
    let window = rig.window().await;
    let (output, ()) = tokio::join!(rig.output("ssh-mcp", &root_call), window.decide("y"));
    assert_eq!(output.stdout, b"0\n");
}

#[tokio::test]
async fn there_is_one_window_and_closing_it_leaves_the_daemon_and_the_terminal_sound() {
    let rig = Rig::new(json!({}));
    let mut window = rig.window().await;
    Window::open(&rig).shows("another approval window").await;
    window.press("q");
    assert!(window.has_exited().await);
    window.shows("The daemon runs on").await;
    assert!(window.bytes().contains("\x1b[?1049l") && window.bytes().contains("\x1b[?2004l"));
    assert_eq!(rig.status().await["running"], true);
}

#[tokio::test]
async fn another_protocol_version_gets_the_daemons_version_and_no_service() {
    let rig = Rig::new(json!({}));
    let _window = rig.window().await;
    let mut socket = UnixStream::connect(rig.paths().tool_socket()).await.unwrap();
    codec::send(&mut socket, &Hello { wire: 999, ..Hello::ours() }).await.unwrap();
    assert_eq!(codec::receive(&mut socket).await.unwrap(), Some(Hello::ours()));
    assert_eq!(codec::receive::<Hello>(&mut socket).await.unwrap(), None);
}

#[tokio::test]
async fn another_user_is_turned_away_even_if_the_modes_are_opened() {
    use std::os::unix::fs::PermissionsExt;
    let rig = Rig::new(json!({}));
    let (_window, paths) = (rig.window().await, rig.paths());
    for path in [
        rig.path(""),
        paths.state.clone(),
        paths.sockets.clone(),
        paths.tool_socket(),
        paths.window_socket(),
    ] {
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o777)).unwrap();
    }
    for socket in [paths.tool_socket(), paths.window_socket()] {
        // Credentials are per thread on Linux, so this one alone becomes another user.
        let stranger = std::thread::spawn(move || {
            use std::io::{Read, Write};
            rustix::thread::set_thread_uid(rustix::process::Uid::from_raw(65534)).unwrap();
            let mut socket = std::os::unix::net::UnixStream::connect(socket).unwrap();
            let _ = socket.write_all(&codec::encode(&Hello::ours()).unwrap());
            socket.read(&mut [0]).unwrap_or(0)
        });
        assert_eq!(stranger.join().unwrap(), 0);
    }
    until("both refusals are logged", async || {
        rig.read("ssh-mcp/daemon.log").matches("another user (uid 65534)").count() == 2
    })
    .await;
}

#[tokio::test]
async fn the_daemons_log_is_started_afresh_once_it_is_large() {
    let rig = Rig::new(json!({"profiles": {}}));
    rig.client().await.tool("ssh_monitor", json!({"action": "list"})).await;
    let log = rig.paths().daemon_log();
    let mut appending = std::fs::OpenOptions::new().append(true).open(&log).unwrap();
    std::io::Write::write_all(&mut appending, "old line\n".repeat(200_000).as_bytes()).unwrap();
    rig.run("sshmcpd", &["stop"]).await;
    assert_has(&rig.read("ssh-mcp/daemon.log"), "stopping");
    assert!(!rig.read("ssh-mcp/daemon.log").contains("old line"));
    assert_has(&rig.read("ssh-mcp/daemon.log.1"), "old line");
}
