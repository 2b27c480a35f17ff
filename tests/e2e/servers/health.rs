//! Health checks of units and hosts that are not as they seem.

use ssh_mcp_tests::*;

use crate::health::{
    CERTIFIED, as_root, assert_flag, assert_unmeasured, find, serve_tls, sudoer, with_stubs,
};

/// Keeps the account's own service manager running, and starts `script` under it as `unit`.
async fn start_user_unit(account: &Account, unit: &str, options: &str, script: &str) {
    let name = &account.name;
    lab::root(&format!("loginctl enable-linger {name}; systemctl start user@$(id -u {name})"))
        .await;
    account
        .run(&format!(
            "cat >{unit}.sh <<'END'\n{script}\nEND
             XDG_RUNTIME_DIR=/run/user/$UID systemd-run --user -q -u {unit} {options} sh $PWD/{unit}.sh"
        ))
        .await;
}

async fn stop_user_manager(Account { name, .. }: &Account) {
    lab::root(&format!("loginctl disable-linger {name}; systemctl stop user@$(id -u {name})"))
        .await;
}

/// Crashes three times and then stays up, so that a check always finds it between two crashes.
fn crashing(counter: &str, sleep: &str) -> String {
    format!(
        "echo >>{counter}; if [ $(wc -l <{counter}) -gt 3 ]; then echo serving; exec {sleep}; fi
         echo no database; exit 1"
    )
}

#[track_caller]
fn assert_no_flag(reply: &Reply, words: &str) {
    assert!(!reply.fields["red_flags"].to_string().contains(words), "{}", reply.text);
}

#[tokio::test]
async fn a_user_unit_has_its_state_and_its_log() {
    let ((account, rig), unit) = (sudoer().await, unique());
    start_user_unit(
        &account,
        &unit,
        "",
        &format!("echo ready to serve; exec {}", lab::long_sleep()),
    )
    .await;
    // The last is a login that owns no such unit, but may ask every account.
    let root = as_root();
    for (rig, sudo) in [(&rig, false), (&rig, true), (&root, false)] {
        let client = rig.client().await;
        let call = json!({"unit": unit, "sudo": sudo});
        until("its line is logged", async || {
            let reply = client.call("ssh_service_status", call.clone()).await.ok();
            reply.fields["recent_log"].to_string().contains("]: ready to serve")
        })
        .await;
        let reply = client.call("ssh_service_status", call).await;
        let state = ["outcome", "active_state", "user"].map(|field| &reply.fields[field]);
        assert_eq!(json!(state), json!(["checked", "active", account.name]));
        reply.says(&format!("(user unit of {}): active (running)", account.name));
    }
    let reply = rig.client().await.call("ssh_snapshot", json!({})).await.ok();
    assert_eq!(find(&reply.fields["user_services"], "name", &unit)["status"], "active");

    let stranger = Rig::with(Account::new().await.profile(json!({})));
    let reply = stranger.client().await.call("ssh_service_status", json!({"unit": unit})).await;
    assert_eq!(reply.says("other accounts'").says("sudo: true").fields["outcome"], "no_unit");
    stop_user_manager(&account).await;
}

#[tokio::test]
async fn a_stopped_system_unit_does_not_hide_the_logins_own_of_that_name() {
    let (account, unit) = (Account::new().await, unique());
    let file = format!("/run/systemd/system/{unit}.service");
    lab::root(&format!("printf '[Service]\\nExecStart=true\\n' >{file}")).await;
    start_user_unit(&account, &unit, "", &lab::long_sleep()).await;
    let call = json!({"unit": unit});
    let rig = Rig::with(account.profile(json!({})));
    let reply = rig.client().await.call("ssh_service_status", call.clone()).await.ok();
    assert_eq!(reply.says("the system's (inactive)").fields["active_state"], "active");
    // To anyone else, the name means the system's unit.
    let reply = as_root().client().await.call("ssh_service_status", call).await.ok();
    assert_eq!(reply.fields["active_state"], "inactive");
    lab::root(&format!("rm {file}")).await;
    stop_user_manager(&account).await;
}

#[tokio::test]
async fn a_unit_is_not_called_missing_while_a_user_manager_is_silent() {
    let account = Account::new().await;
    start_user_unit(&account, "app", "", &lab::long_sleep()).await;
    let systemctl = "[ $1 != --user ] || { echo Connection timed out >&2; exit 1; }; exec /bin/systemctl \"$@\"";
    let rig = with_stubs(&account, account.profile(json!({})), &[("systemctl", systemctl)]).await;
    let client = rig.client().await;
    let reply = client.call("ssh_service_status", json!({"unit": "app"})).await.ok();
    assert_eq!(reply.fields["outcome"], "no_answer");
    assert_unmeasured(&reply, "active_state", "did not answer");
    client
        .call("ssh_snapshot", json!({}))
        .await
        .says("NOT CHECKED user_services: Connection timed");
    stop_user_manager(&account).await;
}

#[tokio::test]
async fn units_and_containers_between_two_crashes_are_flagged() {
    let (account, rig) = sudoer().await;
    let [system, user, container] = [unique(), unique(), unique()];
    let sleeps = [lab::long_sleep(), lab::long_sleep(), lab::long_sleep()];
    let restart = "-p Restart=always";
    start_user_unit(&account, &user, restart, &crashing("runs", &sleeps[0])).await;
    lab::root(&format!(
        "echo '{}' >/run/{system}.sh; systemd-run -q -u {system} {restart} sh /run/{system}.sh
         docker run -d --name {container} --restart always --network none busybox sh -c '{}'",
        crashing(&format!("/run/{system}.runs"), &sleeps[1]),
        crashing("/runs", &format!("/bin/{}", sleeps[2])),
    ))
    .await;
    let all_up = format!(
        "pgrep -xf '{}'; pgrep -xf '{}'; pgrep -xf '/bin/{}'",
        sleeps[0], sleeps[1], sleeps[2]
    );
    until("each is in its fourth run", async || lab::attempt(&all_up).await.0).await;

    let client = rig.client().await;
    let audit = json!({"include": ["services", "docker"], "include_sudo_sections": true});
    let snapshot = client.call("ssh_snapshot", json!({"sudo": true})).await.ok();
    assert_eq!(find(&snapshot.fields["services"], "name", &system)["status"], "restarting");
    for reply in [snapshot, client.call("ssh_audit_baseline", audit).await.ok()] {
        for name in [&system, &user, &container] {
            assert_flag(&reply, "warning", &format!("{name} (3 restarts, the last"));
        }
    }
    for (unit, sudo) in [(&system, true), (&user, false)] {
        let reply = client.call("ssh_service_status", json!({"unit": unit, "sudo": sudo})).await;
        assert_eq!(reply.fields["active_state"], "active");
        assert_flag(&reply, "critical", "keeps restarting (3 restarts");
        let lines = reply.fields["failure_lines"].to_string();
        assert!(lines.contains("status=1/FAILURE") && !lines.contains("serving"), "{lines}");
    }

    // A restart by hand, as after a repair, starts the count afresh.
    lab::root(&format!("systemctl restart {system}; docker rm -f {container}")).await;
    let reply = client.call("ssh_service_status", json!({"unit": system})).await.ok();
    assert_no_flag(&reply, &system);
    lab::root(&format!("systemctl stop {system}")).await;
    stop_user_manager(&account).await;
}

#[tokio::test]
async fn sshd_settings_in_mixed_case_are_read() {
    let account = Account::new().await;
    let sshd = "/usr/sbin/sshd \"$@\" | sed -e 's/^permitrootlogin/PermitRootLogin/; s/^listenaddress/ListenAddress/' \
                -e 's/^passwordauthentication/PasswordAuthentication/; s/^[a-z]/\\u&/'";
    let rig = with_stubs(&account, lab::key_profile("root", 22), &[("sshd", sshd)]).await;
    let call = json!({"include": ["ssh"]});
    let reply = rig.client().await.call("ssh_audit_baseline", call.clone()).await.ok();
    assert_flag(&reply, "critical", "PasswordAuthentication yes");
    let plain = as_root().client().await.call("ssh_audit_baseline", call).await;
    assert_eq!(reply.fields["ssh"], plain.fields["ssh"]);
}

#[tokio::test]
async fn a_full_image_is_not_flagged() {
    let top = format!("/mnt/{}", unique());
    // An overlay with no upper layer over a full filesystem, as composefs is.
    lab::root(&format!(
        "mkdir -p {top}/{{layers,image,'read only'}}; cd {top}
         mount -t tmpfs -o size=1m tmpfs layers; mkdir layers/a layers/b; head -c 1M /dev/zero >layers/a/f
         mount -t overlay -o ro,lowerdir=layers/a:layers/b composefs image
         mount -o remount,ro layers; mount --bind -o ro layers 'read only'"
    ))
    .await;
    assert_has(&lab::root(&format!("df {top}/image")).await, "100%");
    let rig = as_root();
    let client = rig.client().await;
    for tool in ["ssh_snapshot", "ssh_audit_baseline", "ssh_disk_breakdown"] {
        let reply =
            client.call_with_own(tool, json!({"include": ["disk"], "paths": [top]})).await.ok();
        assert_no_flag(&reply, &top);
    }
    lab::root(&format!("cd {top}; umount -l image 'read only' layers")).await;
}

#[tokio::test]
async fn a_short_lived_certificate_is_flagged_by_the_share_that_is_left() {
    for (validity, level) in [
        (["10 hours ago", "150 hours"], "ok"),
        (["120 hours ago", "40 hours"], "warning"),
        (["150 hours ago", "10 hours"], "critical"),
    ] {
        let account = Account::new().await;
        let port = serve_tls(&account, "IP:127.0.0.1", validity, CERTIFIED).await;
        let rig = Rig::with(account.profile(json!({})));
        let call = json!({"domain": "127.0.0.1", "port": port});
        let reply = rig.client().await.call("ssh_tls_check", call).await.ok();
        assert_flag(&reply, level, "left of its 6 d");
        lab::root(&format!("systemctl stop {}", account.name)).await;
    }
}

/// Audits the firewall of a network of its own, which has eth0 and eth1 and what `rules` loads.
async fn audit_firewall(rules: &str, stubs: &[(&str, &str)]) -> Reply {
    let account = Account::new().await;
    let unit = &account.name;
    let pid = lab::root(&format!(
        "systemd-run -q -u {unit} -p Type=exec -p RuntimeMaxSec=300 unshare -n sleep 300
         systemctl show -P MainPID {unit}"
    ))
    .await;
    let is_apart = format!("[ \"$(cat /proc/{pid}/comm)\" = sleep ]");
    until("the network exists", async || lab::attempt(&is_apart).await.0).await;
    let enter = format!("nsenter -t {pid} -n");
    lab::root(&format!(
        "{enter} bash -e <<'END'
         ip link add eth0 type veth peer name eth1
         ip address add 192.0.2.7/24 dev eth0; ip address add 10.0.0.7/8 dev eth1
         {rules}\nEND"
    ))
    .await;
    let script = format!("PATH=/usr/sbin:/usr/bin; exec {enter} \"${{0##*/}}\" \"$@\"");
    let programs =
        ["ip", "nft", "iptables", "iptables-legacy-save"].map(|name| (name, script.as_str()));
    let rig =
        with_stubs(&account, lab::key_profile("root", 22), &[&programs, stubs].concat()).await;
    let reply =
        rig.client().await.call("ssh_audit_baseline", json!({"include": ["firewall"]})).await;
    lab::root(&format!("systemctl stop {unit}")).await;
    reply.ok()
}

#[tokio::test]
async fn a_firewall_that_filters_in_a_chain_of_its_own_is_found() {
    for (program, field) in [("iptables", "iptables"), ("iptables-legacy", "iptables_legacy")] {
        let rules = [
            "-N fw",
            "-N refuse",
            "-A INPUT -j fw",
            "-A fw -i lo -j ACCEPT",
            "-A fw -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT",
            "-A fw -p tcp --dport 22 -j ACCEPT",
            "-A fw -j refuse",
            "-A refuse -p tcp --syn -j DROP",
        ];
        let reply =
            audit_firewall(&rules.map(|rule| format!("{program} {rule}")).join("\n"), &[]).await;
        assert_eq!(
            reply.fields["firewall"][field],
            json!({"status": "read", "active": true, "rules": 6})
        );
        assert_flag(&reply, "ok", "filters incoming traffic");
        assert_no_flag(&reply, "no firewall");
    }
}

#[tokio::test]
async fn a_firewall_is_judged_on_each_interface_or_called_unknown() {
    let table = |rules: &str| {
        format!(
            "nft 'table inet t {{ chain trusted {{ accept; }}; chain c {{ type filter hook input priority 0; policy drop; {rules}; }}; }}'"
        )
    };
    let reply = audit_firewall(
        &table("ct state vmap { established : accept, invalid : drop }; iifname eth1 goto trusted"),
        &[],
    )
    .await;
    assert_eq!(reply.fields["firewall"]["nftables"]["open_on"], json!(["eth1"]));
    assert_flag(&reply, "warning", "lets in all traffic on eth1");
    assert_no_flag(&reply, "filters");

    let reply = audit_firewall(&table("jump trusted"), &[]).await;
    assert_flag(&reply, "warning", "no firewall");

    let reply = audit_firewall(&table("meta mark 7 accept"), &[]).await;
    assert_eq!(reply.fields["red_flags"], json!({"critical": [], "warning": [], "ok": []}));
    reply.says("nftables unknown").says("depends on `meta mark 0x00000007 accept`");
}

#[tokio::test]
async fn an_interface_in_firewallds_trusted_zone_is_named() {
    let firewall_cmd = r"public='public (active)\n  target: default\n  interfaces: eth1\n  sources: \n\n'
        case $1 in
        --state) echo running ;;
        --list-all) printf %b $public ;;
        --list-all-zones) printf %b $public 'trusted (active)\n  target: ACCEPT\n  interfaces: eth0\n' ;;
        esac";
    let reply = audit_firewall("", &[("firewall-cmd", &format!("IFS=\n{firewall_cmd}"))]).await;
    assert_flag(&reply, "warning", "lets in all traffic on eth0");
    assert_eq!(reply.says("target: ACCEPT").fields["firewall"]["firewalld"]["active"], false);
}
