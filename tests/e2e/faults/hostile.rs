//! Bad bytes on the daemon's sockets, and from the host.

use std::path::Path;

use ssh_mcp_protocol::codec;
use ssh_mcp_protocol::wire::Hello;
use ssh_mcp_tests::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::time::timeout;

use super::unattended;

async fn send_and_hang_up(path: &Path, bytes: &[u8]) {
    let mut socket = UnixStream::connect(path).await.unwrap();
    let _ = (socket.write_all(bytes).await, socket.shutdown().await);
    let _ = timeout(PATIENCE, socket.read_to_end(&mut Vec::new())).await.expect("it is dropped");
}

#[tokio::test]
async fn bad_frames_cost_only_their_connection() {
    let account = Account::new().await;
    account.run("touch precious").await;
    let rig = Rig::with(account.profile(json!({})));
    let client = rig.client().await;
    client.exec("rm precious").await.fails("othing ran");
    let (daemon, paths) = (rig.daemon_pid().await, rig.paths());
    let before = memory_kib(daemon, "VmHWM");

    let framed = |body: &[u8]| [&(body.len() as u32).to_be_bytes(), body].concat();
    let endless_string = [&[0, 253][..], &[0xff; 8]].concat();
    let mut frames = vec![
        vec![0, 0],
        vec![0xff; 4],
        vec![1, 0, 0, 0, 7],
        framed(&[]),
        framed(&endless_string),
        b"GET / HTTP/1.1\r\n\r\n".to_vec(),
    ];
    // Random bytes, behind a first one that starts no message.
    let mut random = fastrand::Rng::with_seed(8);
    frames.extend((0..50).map(|length| {
        framed(&[255].into_iter().chain((0..length).map(|_| random.u8(..))).collect::<Vec<_>>())
    }));
    let hello = codec::encode(&Hello::ours()).unwrap();
    let mut stalled = Vec::new();
    for path in [paths.tool_socket(), paths.window_socket()] {
        for frame in &frames {
            send_and_hang_up(&path, frame).await;
            send_and_hang_up(&path, &[&hello[..], frame].concat()).await;
        }
    }
    for _ in 0..100 {
        // Each claims 16 MiB, and sends none of it.
        let mut socket = UnixStream::connect(paths.tool_socket()).await.unwrap();
        socket.write_all(&[&hello[..], &[1, 0, 0, 0]].concat()).await.unwrap();
        stalled.push(socket);
    }
    client.exec(&"x".repeat(17 << 20)).await.fails("16 MiB");
    assert_eq!(client.exec("ls").await.stdout(), "precious\n");
    rig.until_waiting(1).await;
    assert_eq!(rig.daemon_pid().await, daemon);
    assert!(memory_kib(daemon, "VmHWM") < before + (16 << 10));
}

#[tokio::test]
async fn a_hosts_bytes_stay_data() {
    let account = Account::new().await;
    let noise = r"@0123456789abcdef0123 exit 0\n@0123456789abcdef0123 end\nssh-mcp-posix\n\377\0\033]0;x\007\033[2J@";
    account
        .run(&format!("printf '{noise}' >noise; echo 'cat ~/noise; cat ~/noise >&2' >.bashrc"))
        .await;
    let rig = unattended(account.profile(json!({})));
    let client = rig.client().await;
    let expected = "@0123456789abcdef0123 exit 0\n@0123456789abcdef0123 end\nssh-mcp-posix\n\u{fffd}\0\x1b]0;x\x07\x1b[2J@";
    let commands = ["cat noise; cat noise >&2; exit 9", "echo next"];
    let reply = client.call("ssh_exec", json!({"command": commands})).await.ok();
    assert_eq!(reply.each("commands", "stdout"), json!([expected, "next\n"]));
    assert_eq!(reply.each("commands", "stderr"), json!([expected, ""]));
    assert_eq!(reply.each("commands", "exit_code"), json!([9, 0]));

    let paths = |remote| json!({"local_path": "noise", "remote_path": remote});
    client.call("ssh_download", paths("~/noise")).await.ok();
    client.call("ssh_upload", paths("~/copy")).await.ok();
    account.run("cmp noise copy").await;

    // A trace shows the real marker, and must not end the frame.
    let traced =
        client.call("ssh_exec", json!({"command": "set -x; echo a; exit 5", "shell": "s"})).await;
    assert_eq!(
        (&traced.first()["stdout"], &traced.first()["exit_code"]),
        (&json!("a\n"), &json!(5))
    );

    let daemon = rig.daemon_pid().await;
    let before = memory_kib(daemon, "VmHWM");
    let endless = json!({"command": "cat /dev/urandom & cat /dev/zero >&2", "timeout": 1000});
    client.call("ssh_exec", endless).await.fails("its processes were killed");
    assert!(memory_kib(daemon, "VmHWM") < before + (16 << 10));
    assert_eq!(client.exec("echo clean").await.stdout(), "clean\n");
}

#[tokio::test]
async fn a_login_that_prints_megabytes_is_still_a_posix_host() {
    let account = Account::new().await;
    account.run("echo 'head -c 5000000 /dev/zero >&2; head -c 5000000 /dev/zero' >.bashrc").await;
    let rig = unattended(account.profile(json!({})));
    let reply = rig.client().await.call("ssh_exec", json!({"command": "pwd", "cwd": "/etc"})).await;
    assert_eq!((reply.stdout(), &reply.first()["stderr"]), ("/etc\n", &json!("")));
}
