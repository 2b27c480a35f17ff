//! What a call did to units, ports and containers.

use std::time::Duration;

use super::services::Service;
use super::*;

#[tokio::test]
async fn a_failed_unit_and_a_closed_port_are_named_however_root_is_reached() {
    for (account, sudo) in [
        (Account::with_sudo().await, ""),
        (Account::with_sudo().await, "sudo "),
        (Account::with_free_sudo().await, "sudo "),
    ] {
        let place = unattended(&account, json!({})).await;
        let service = Service::start(&place, "no").await;
        let unit = &service.unit;
        let command = format!(
            "{sudo}systemctl kill -s KILL {unit}; until systemctl -q is-failed {unit}; do sleep 0.01; done"
        );
        let reply = run(&place, &command, json!({"sudo": sudo.is_empty()})).await;
        let logged = place.rig.ended_calls().pop().unwrap();
        for effects in
            [reply.effects, reply.fields["effects"].to_string(), logged["effects"].to_string()]
        {
            assert_has(&effects, &format!("{unit} failed"));
            assert_has(&effects, &format!("port {} no longer listens", service.port));
        }
        service.remove().await;
    }
}

#[tokio::test]
async fn a_plan_names_what_differs_at_its_end() {
    let place = unattended(&Account::with_free_sudo().await, json!({})).await;
    let (stays, goes) = (unique(), unique());
    lab::root(&format!("for name in {stays} {goes}; do docker run -d --name $name --network none busybox sleep 600; done")).await;
    let step = |command: String| json!({"tool": "ssh_exec", "arguments": {"command": command, "sudo": true}});
    let steps = [
        step(format!("docker kill {stays} {goes}")),
        step(format!("docker start {stays}")),
        step("true".into()),
    ];
    let reply = place.client.call("ssh_plan", json!({"steps": steps})).await.ok();
    assert_has(&reply.effects, &format!("the container {goes} has exited (137)"));
    assert!(!reply.effects.contains(&stays), "{}", reply.effects);
    lab::root(&format!("docker rm -f {stays} {goes}")).await;
}

#[tokio::test]
async fn looking_takes_no_round_trip() {
    let (account, relay) = (Account::new().await, Relay::to(22, Duration::ZERO).await);
    let place = unattended(&account, json!({"port": relay.port})).await;
    let port = fastrand::u16(20_000..30_000);
    place
        .as_root(&format!("setpriv --reuid {} busybox httpd -p 127.0.0.1:{port}", account.name))
        .await;
    place.client.exec("true").await.ok();
    relay.allow_one_round_trip();
    let reply = place.client.exec("pkill -KILL -x busybox -u $(id -u); while pgrep -r RSD -u $(id -u) busybox; do :; done").await;
    assert_has(&reply.effects, &format!("port {port} no longer listens"));
}
