//! The current programs, while an older daemon still runs. A mock stands in for it.

use std::fs::{self, File};
use std::sync::Arc;

use parking_lot::Mutex;
use ssh_mcp_protocol::paths::{self, Paths};
use ssh_mcp_protocol::status::Status;
use ssh_mcp_protocol::wire::{Answer, Hello, Request, ToDaemon, ToShim};
use ssh_mcp_protocol::{VERSION, codec};
use ssh_mcp_tests::*;
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinHandle;

const OLD_WIRE: u32 = 2;

/// The part of a status that shows this kind of work.
fn work(kind: &str) -> Value {
    let host = json!({"profiles": [], "address": "", "state": "ready", "busy_shells": 1, "idle_shells": 0});
    let tunnel = json!({"session": 1, "profile": "web", "local_port": 1, "remote": ""});
    match kind {
        "command" => json!({"hosts": [host]}),
        "request" => json!({"waiting": [{"host": "web", "summary": "", "seconds": 1}]}),
        "tunnel" => json!({"tunnels": [tunnel]}),
        _ => json!({}),
    }
}

#[derive(Default)]
struct State {
    /// The kind of work that its status shows. With none, it hangs up on the question.
    status: Option<&'static str>,
    /// Every message but the status request.
    calls: Vec<ToDaemon>,
    /// It is released on a stop.
    lock: Option<File>,
}

struct OldDaemon {
    state: Arc<Mutex<State>>,
    paths: Paths,
    listening: Vec<JoinHandle<()>>,
}

impl OldDaemon {
    fn start(rig: &Rig, status: Option<&'static str>) -> Self {
        let paths = rig.paths();
        paths::claim_directory(&paths.sockets).unwrap();
        let lock = File::create(paths.lock()).unwrap();
        lock.lock().unwrap();
        let state = Arc::new(Mutex::new(State { status, lock: Some(lock), calls: Vec::new() }));
        let mut listening = Vec::new();
        for path in [paths.tool_socket(), paths.window_socket()] {
            let listener = UnixListener::bind(path).unwrap();
            listening.push(tokio::spawn(listen(listener, state.clone(), paths.clone())));
        }
        Self { state, paths, listening }
    }

    #[track_caller]
    fn assert_running_and_uncalled(&self) {
        let state = self.state.lock();
        assert!(state.lock.is_some(), "the old daemon was stopped");
        assert_eq!(state.calls, []);
    }

    #[track_caller]
    fn assert_stopped_and_uncalled(&self) {
        let state = self.state.lock();
        assert!(state.lock.is_none(), "the old daemon was not stopped");
        assert_eq!(state.calls, []);
    }
}

impl Drop for OldDaemon {
    fn drop(&mut self) {
        self.listening.iter().for_each(JoinHandle::abort);
        exit(&self.state, &self.paths);
    }
}

fn exit(state: &Mutex<State>, paths: &Paths) {
    if let Some(lock) = state.lock().lock.take() {
        let _ = fs::remove_file(paths.tool_socket());
        let _ = fs::remove_file(paths.window_socket());
        lock.unlock().unwrap();
    }
}

async fn listen(listener: UnixListener, state: Arc<Mutex<State>>, paths: Paths) {
    while let Ok((socket, _)) = listener.accept().await {
        tokio::spawn(serve(socket, state.clone(), paths.clone()));
    }
}

/// The real daemon hangs up on another wire version. This one reads on, to catch a stray call.
async fn serve(mut socket: UnixStream, state: Arc<Mutex<State>>, paths: Paths) {
    let Ok(Some(hello)) = codec::receive::<Hello>(&mut socket).await else { return };
    let ours = Hello { wire: OLD_WIRE, version: "0.2.0".into(), stop: false };
    let _ = codec::send(&mut socket, &ours).await;
    if hello.stop {
        return exit(&state, &paths);
    }
    while let Ok(Some(message)) = codec::receive::<ToDaemon>(&mut socket).await {
        if hello.wire != OLD_WIRE || message != (ToDaemon::Call { id: 0, request: Request::Status })
        {
            state.lock().calls.push(message);
            continue;
        }
        let Some(name) = state.lock().status else { return };
        let idle = json!(Status { version: ours.version.clone(), ..Status::default() });
        let answer = Answer::new("").with_fields(&merged(idle, work(name)));
        let _ = codec::send(&mut socket, &ToShim::Answer { id: 0, answer }).await;
    }
}

fn new_rig() -> Rig {
    Rig::new(json!({"profiles": {}}))
}

async fn list_profiles(client: &Client) -> Reply {
    client.tool("ssh_monitor", json!({"action": "list"})).await
}

#[tokio::test]
async fn an_idle_one_is_replaced_and_gets_no_call() {
    let rig = new_rig();
    let old = OldDaemon::start(&rig, Some("idle"));
    list_profiles(&rig.client().await).await.ok();
    old.assert_stopped_and_uncalled();
    assert_eq!(rig.status().await["version"], VERSION);
}

#[tokio::test]
async fn a_busy_one_is_left_alone_until_it_is_idle() {
    let rig = new_rig();
    let old = OldDaemon::start(&rig, None);
    let client = rig.client().await;
    for (status, reason) in [
        (Some("command"), "running a command"),
        (Some("request"), "waits for approval"),
        (Some("tunnel"), "tunnel open"),
        (None, "did not say whether it is idle"),
    ] {
        old.state.lock().status = status;
        list_profiles(&client).await.fails("nothing ran").says(reason).says("`sshmcpd stop`");
        old.assert_running_and_uncalled();
    }
    old.state.lock().status = Some("idle");
    list_profiles(&client).await.ok();
    old.assert_stopped_and_uncalled();
}

#[tokio::test]
async fn a_new_window_waits_for_it_to_be_idle_too() {
    let rig = new_rig();
    let old = OldDaemon::start(&rig, Some("tunnel"));
    Window::open(&rig).shows("is too old").await;
    old.assert_running_and_uncalled();
    old.state.lock().status = Some("idle");
    let _window = rig.window().await;
    old.assert_stopped_and_uncalled();
}

#[tokio::test]
async fn it_is_left_alone_if_only_the_shim_was_upgraded() {
    let rig = new_rig();
    let old = OldDaemon::start(&rig, Some("idle"));
    rig.install("sshmcpd", "#!/bin/sh\necho sshmcpd 0.2.0\n");
    let mut copy = tokio::process::Command::new("cp");
    assert!(copy.arg(program("ssh-mcp")).arg(rig.path("bin")).status().await.unwrap().success());
    let mut shim = std::process::Command::new(rig.path("bin/ssh-mcp"));
    shim.env_clear().envs(rig.environment.clone());
    let client = Client::start(shim, false).await;
    list_profiles(&client).await.fails("nothing ran").says("Install the same version");
    old.assert_running_and_uncalled();
}

#[tokio::test]
async fn status_says_what_to_restart_and_stop_stops_it() {
    let rig = new_rig();
    let old = OldDaemon::start(&rig, Some("tunnel"));
    let (code, text) = rig.run("ssh-mcp", &["status"]).await;
    assert_eq!(code, 1, "{text}");
    assert_has(&text, "sshmcpd 0.2.0 is too old");
    assert_has(&text, "`sshmcpd stop`");
    old.assert_running_and_uncalled();

    assert_eq!(rig.run("sshmcpd", &["stop"]).await, (0, "sshmcpd has stopped\n".into()));
    old.assert_stopped_and_uncalled();
}

#[tokio::test]
async fn an_older_shim_gets_the_daemons_version_and_no_service() {
    let rig = new_rig();
    list_profiles(&rig.client().await).await.ok();
    let mut socket = UnixStream::connect(rig.paths().tool_socket()).await.unwrap();
    codec::send(&mut socket, &Hello { wire: OLD_WIRE, ..Hello::ours() }).await.unwrap();
    assert_eq!(codec::receive(&mut socket).await.unwrap(), Some(Hello::ours()));
    assert_eq!(codec::receive::<Hello>(&mut socket).await.unwrap(), None);
}
