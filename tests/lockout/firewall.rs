//! nftables, iptables, ufw and firewalld, alone and together.

use std::collections::BTreeSet;

use ssh_mcp_tests::*;

use crate::scene::{CONFIRMED, OUTSIDE, Scene, state_of};

const FLUSH: &str = "nft flush ruleset; iptables-legacy -F";
const NO_NEW_LOGINS: &str = "INPUT -p tcp --syn --dport 22 -j REJECT --reject-with tcp-reset";

const NATIVE_RULES: &str = "nft -f - <<'END'
table ip filter {
  set blocked { type ipv4_addr; elements = { 192.0.2.1, 192.0.2.2 comment \"a, b\" }; }
  chain input { type filter hook input priority 0; tcp dport 5432 drop; tcp dport { 80, 443 } accept; }
}
table ip nat { chain out { type nat hook postrouting priority 100; oifname \"none\" masquerade; }; }
END
ip6tables -A INPUT -p tcp -m multiport --dports 81,82 -m comment --comment kept -j REJECT
iptables-legacy -A INPUT -p tcp --dport 83 -j DROP";

/// Every table as each program shows it. The order of tables and chains means nothing.
async fn rules() -> BTreeSet<String> {
    let all = "nft list tables | sort | while read -r table; do nft -s list $table; done
               iptables-save; ip6tables-save; iptables-legacy-save -t filter";
    let text = lab::root(&format!("exec 2>/dev/null; {all}")).await;
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(['#', '}']));
    let (mut table, mut chain, mut place) = ("", "", 0);
    let mut placed = BTreeSet::new();
    for line in lines.map(|line| line.split(" [").next().unwrap()) {
        if line.starts_with("table ") || line.starts_with('*') {
            (table, chain, place) = (line, "", 0);
        } else if line.starts_with("\tchain ") || line.starts_with("\tset ") {
            (chain, place) = (line, 0);
        }
        place += 1;
        placed.insert(format!("{table} {chain} {place} {line}"));
    }
    placed
}

async fn reach_from_outside(scene: &mut Scene) {
    let relay = format!(
        "ip netns add outside; ip link add inner type veth peer name outer netns outside
         ip address add 10.77.0.1/30 dev inner; ip link set inner up
         ip -n outside address add {OUTSIDE}/30 dev outer; ip -n outside link set outer up
         systemd-run -q -u relay ip netns exec outside busybox nc -ll -p 22 -e busybox nc -w 1 10.77.0.1 22
         until nc -z {OUTSIDE} 22; do sleep 0.05; done"
    );
    scene
        .set_up(&relay, "systemctl stop relay; ip link delete inner; ip netns delete outside")
        .await;
}

async fn reverts_from_outside(scene: &Scene, command: &str) -> Reply {
    let call = json!({"command": command, "sudo": true, "profile": "outside"});
    scene.was_reverted(scene.client.call("ssh_exec", call).await).await
}

#[tokio::test]
async fn native_iptables_and_legacy_tables_all_come_back() {
    let mut scene = Scene::new("model", 60).await;
    scene.set_up(NATIVE_RULES, FLUSH).await;
    let before = rules().await;
    let reply = scene.reverts(&format!("{FLUSH}; iptables -I {NO_NEW_LOGINS}")).await;
    reply.says("table ip nat").says("table ip6 filter").says("legacy table ip filter");
    assert_eq!(rules().await, before);

    lab::root("nft add rule ip6 filter INPUT tcp dport '{ 80, 443 }' accept").await;
    let reply = scene.client.sudo("iptables-legacy -F").await.fails("could not be armed");
    reply.says("table ip6 filter has rules that only nft can load");
}

#[tokio::test]
async fn the_timer_reverts_a_cut_connection_and_keeps_what_others_added() {
    let mut scene = Scene::new("model", 3).await;
    scene.set_up(NATIVE_RULES, FLUSH).await;
    let theirs = "nft add element ip filter blocked { 192.0.2.3 }
                  nft add rule ip filter input tcp dport 84 drop; ip6tables -A INPUT -p tcp --dport 85 -j REJECT";
    lab::root(theirs).await;
    let expected = rules().await;
    // The person is at the console, and acts once the guard has seen the command end.
    lab::root(&format!(
        "{FLUSH}; {NATIVE_RULES}
         systemd-run -q sh -c 'box=/run/ssh-mcp-guard/pending
           until [ -e $box/after/firewalld ] && [ ! -e $box/outcome ]; do sleep 0.05; done; {theirs}'"
    ))
    .await;
    let cut = "nft insert rule ip filter input drop; ip6tables -P INPUT DROP; ip6tables -F";
    scene.reverts(cut).await.says("could not be reached in time");
    assert_eq!(rules().await, expected);
}

#[tokio::test]
async fn a_file_of_rules_is_tested_when_it_is_loaded() {
    let mut scene = Scene::new("model", 60).await;
    let clean_up = "systemctl -q disable --now nftables; mv /var/tmp/nftables.conf /etc";
    scene.set_up("cp -a /etc/nftables.conf /var/tmp", &format!("{clean_up}; {FLUSH}")).await;
    lab::root("iptables -A INPUT -p tcp --dport 86 -j REJECT").await;
    let state = async || (rules().await, state_of("/etc/nftables.conf /etc/systemd/system").await);
    let before = state().await;
    let bad = "flush ruleset\ntable inet a { chain i { type filter hook input priority 0; tcp flags syn reject with tcp reset; }; }\n";
    scene.write("/etc/nftables.conf", bad).await.ok().says("`systemctl restart nftables.service`");
    scene.keeps("systemctl enable nftables").await;
    scene
        .client
        .sudo(&format!("false && reboot {CONFIRMED}"))
        .await
        .fails("/etc/nftables.conf is untested");
    scene.reverts("systemctl restart nftables").await.says("Stopped again: nftables.service");
    assert_eq!(state().await, before);
}

#[tokio::test]
async fn ufw_with_no_rule_for_ssh_is_reverted() {
    let mut scene = Scene::new("model", 60).await;
    // The lab is reached over loopback, which ufw would let in. Nor may it load modules or set sysctls.
    let settings = "tar cf /var/tmp/ufw.tar -C /etc ufw default/ufw
        sed -i '/-i lo -j ACCEPT/d' /etc/ufw/before.rules
        sed -i 's/^IPT_SYSCTL=.*/IPT_SYSCTL=/; s/^IPT_MODULES=.*/IPT_MODULES=/; s/^IPV6=.*/IPV6=no/' /etc/default/ufw
        sed -i 's/^DEFAULT_INPUT_POLICY=.*/DEFAULT_INPUT_POLICY=REJECT/' /etc/default/ufw
        sed -i 's/^LOGLEVEL=.*/LOGLEVEL=off/' /etc/ufw/ufw.conf";
    scene
        .set_up(settings, &format!("{FLUSH}; tar xf /var/tmp/ufw.tar -C /etc; rm /var/tmp/ufw.tar"))
        .await;
    scene.reverts("ufw --force enable").await.says("/etc/ufw/ufw.conf");
    assert_eq!(lab::root("ufw status; nft list ruleset").await, "Status: inactive");

    scene.keeps("ufw allow 22/tcp && ufw --force enable").await;
    let before = (rules().await, state_of("/etc/ufw").await);
    scene.reverts("ufw delete allow 22/tcp").await;
    assert_eq!((rules().await, state_of("/etc/ufw").await), before);
}

async fn with_firewalld(timer_seconds: u32) -> Scene {
    let mut scene = Scene::new("model", timer_seconds).await;
    let clean_up =
        format!("systemctl -q disable --now firewalld; rm -f /etc/firewalld/zones/*; {FLUSH}");
    scene.set_up("true", &clean_up).await;
    scene
}

#[tokio::test]
async fn firewalld_keeps_its_running_settings_and_stops_if_it_did_not_run() {
    // Its start cuts the connections that were open, so the timer must act by itself.
    let mut scene = with_firewalld(5).await;
    reach_from_outside(&mut scene).await;
    lab::root("firewall-offline-cmd -q --remove-service-from-zone=ssh").await;
    reverts_from_outside(&scene, "systemctl enable --now firewalld").await.says("Stopped again");
    let state = "systemctl is-active firewalld; systemctl is-enabled firewalld; nft list ruleset";
    assert_eq!(lab::root(&format!("set +e; {state}")).await, "inactive\ndisabled");

    lab::root(
        "rm /etc/firewalld/zones/*; systemctl start firewalld
         firewall-cmd -q --add-port=443/tcp
         firewall-cmd -q --add-rich-rule='rule family=ipv4 source address=192.0.2.1 drop'",
    )
    .await;
    let state =
        async || (lab::root("firewall-cmd --list-all").await, state_of("/etc/firewalld").await);
    let before = state().await;
    scene
        .keeps("firewall-cmd --permanent --remove-service=ssh")
        .await
        .says("`firewall-cmd --reload`");
    reverts_from_outside(&scene, "firewall-cmd --reload").await;
    scene.reverts(&format!("nft flush ruleset; iptables -I {NO_NEW_LOGINS}")).await;
    assert_eq!(state().await, before);
    assert_eq!(lab::root("nft list tables").await, "table inet firewalld");
}

#[tokio::test]
async fn firewallds_panic_mode_ends() {
    let scene = with_firewalld(2).await;
    lab::root("systemctl start firewalld; firewall-cmd -q --add-port=443/tcp").await;
    let before = rules().await;
    scene.reverts("firewall-cmd --panic-on").await;
    assert_eq!(rules().await, before);
}
