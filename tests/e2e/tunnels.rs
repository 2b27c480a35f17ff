//! Port forwards.

use ssh_mcp_tests::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

async fn get(address: &str, port: u16) -> std::io::Result<String> {
    let (mut stream, mut response) = (TcpStream::connect((address, port)).await?, String::new());
    stream.write_all(b"GET / HTTP/1.0\r\n\r\n").await?;
    stream.read_to_string(&mut response).await.map(|_| response)
}

fn port_of(reply: Reply) -> u16 {
    reply.ok().fields["local_port"].as_u64().unwrap() as u16
}

#[tokio::test]
async fn http_flows_through_an_approved_tunnel_on_loopback_alone() {
    let account = Account::new().await;
    let far = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap().port();
    account.run(&format!("echo hello > index.html; timeout 300 busybox httpd -f -p 127.0.0.1:{far} >/dev/null 2>&1 &")).await;
    let mut rig = Rig::with(account.profile(json!({})));
    rig.set_variable("SSH_MCP_CONTROL_PERSIST", "1");
    rig.set_ssh_config("GatewayPorts yes");
    let (client, window) = (rig.client().await, rig.window().await);
    let call = client.begin("ssh_tunnel", json!({"action": "open", "remote": far})).await;
    window.shows(&format!("localhost:{far}")).await;
    let port = port_of(window.approve(call).await);

    assert_has(&get("127.0.0.1", port).await.unwrap(), "hello");
    assert!(get("127.0.0.2", port).await.is_err());
    assert_eq!(rig.status().await["tunnels"][0]["local_port"], port);
    window.press("3");
    window.shows(&format!("127.0.0.1:{port} → localhost:{far}")).await;
    window.press("t");
    window.shows("Test of h: ready").await;
    window.press("h");
    window.shows("Activity on h").await;
    window.shows("person").await;
    assert_eq!(
        client.call("ssh_tunnel", json!({"action": "list"})).await.each("tunnels", "local_port"),
        json!([port])
    );

    let stranger = rig.client().await;
    stranger
        .call("ssh_tunnel", json!({"action": "close", "local_port": port}))
        .await
        .ok()
        .says("Closed 0");
    client
        .call("ssh_tunnel", json!({"action": "close", "local_port": port}))
        .await
        .ok()
        .says("Closed 1");
    assert!(get("127.0.0.1", port).await.is_err());
}

#[tokio::test]
async fn a_tunnel_ends_with_its_session_and_needs_a_free_port_and_the_right_to_change() {
    let account = Account::new().await;
    let rig = Rig::new(json!({"profiles": {
        "h": account.profile(json!({"approval": "never"})),
        "reader": account.profile(json!({"readOnly": true})),
    }}));
    let client = rig.client().await;
    let open = async |extra: Value| {
        client.call("ssh_tunnel", merged(json!({"action": "open", "remote": "22"}), extra)).await
    };
    let port = port_of(open(json!({})).await);
    open(json!({"local_port": port})).await.fails("cannot be used");
    open(json!({"profile": "reader"})).await.fails("may only read");
    open(json!({"remote": null})).await.fails("needs `remote`");
    assert!(TcpStream::connect(("127.0.0.1", port)).await.is_ok());

    drop(client);
    until("the port is closed", async || TcpStream::connect(("127.0.0.1", port)).await.is_err())
        .await;
    assert_eq!(rig.status().await["tunnels"], json!([]));
}
