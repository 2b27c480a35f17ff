//! When the page is served, and what is stored about it.

use ssh_mcp_tests::*;
use tokio::net::TcpStream;

use super::scene::{Scene, free_port};

const PHONES: &str = include_str!("../../fixtures/phones-1/phones.json");
/// The private half of the fixture's passkey, which opens nothing else.
const PASSKEY: &str = include_str!("../../fixtures/phones-1/authenticator.json");

#[tokio::test]
async fn the_page_is_served_only_while_it_is_set_and_confirmed() {
    let port = free_port();
    let listens = async || TcpStream::connect(("127.0.0.1", port)).await.is_ok();
    let rig = Rig::new(json!({"profiles": {}}));
    let window = rig.window().await;
    assert_has(&rig.run("sshmcpd", &["phone"]).await.1, "the page is off. Add \"phone\"");

    let with_phone = json!({"phone": {"url": "http://localhost", "port": port}, "profiles": {}});
    rig.set_profiles(with_phone.clone());
    let client = rig.client().await;
    client.tool("ssh_monitor", json!({"action": "list"})).await;
    window.shows(&format!("127.0.0.1:{port}")).await;
    assert!(!listens().await);
    window.decide("y").await;
    until("the page is served", listens).await;

    rig.set_profiles(json!({"profiles": {}}));
    until("the port is closed", async || !listens().await).await;
    rig.set_profiles(with_phone);
    client.tool("ssh_monitor", json!({"action": "list"})).await;
    window.shows("Let phones answer requests?").await;
    window.decide("n").await;
    assert_has(&rig.status().await["warnings"].to_string(), "is not confirmed");

    // A question goes when its setting does.
    rig.set_profiles(json!({"phone": {"url": "http://localhost:1"}, "profiles": {}}));
    rig.until_waiting(1).await;
    rig.set_profiles(json!({"profiles": {}}));
    rig.until_waiting(0).await;
    assert!(!listens().await);
}

#[tokio::test]
async fn a_phone_of_the_first_format_signs_in_and_a_damaged_file_means_none() {
    let mut scene = Scene::on_ports(8443, 8787).await;
    scene.rig.write("ssh-mcp/phones.json", PHONES);
    let credential: Value = serde_json::from_str(PASSKEY).unwrap();
    scene.phone.authenticator("WebAuthn.addCredential", json!({"credential": credential})).await;
    assert_has(&scene.rig.run("sshmcpd", &["phone", "list"]).await.1, "Pixel  paired on 2027-01-0");
    scene.phone.open(&scene.url).await;
    scene.phone.tap("Sign in").await;
    scene.phone.shows("Nothing is waiting").await;

    scene.rig.run("sshmcpd", &["stop"]).await;
    scene.phone.shows("The computer does not answer").await;
    scene.rig.write("ssh-mcp/phones.json", &PHONES[..PHONES.len() / 2]);
    let (_, listed) = scene.rig.run("sshmcpd", &["phone", "list"]).await;
    assert_has(&listed, "No phone is paired");
    assert_has(&listed, "was corrupt");
    assert!(TcpStream::connect(("127.0.0.1", scene.port)).await.is_err());
}
