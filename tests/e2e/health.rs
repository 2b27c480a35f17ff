//! The health and audit tools: each planted fault is named, and figures agree with the host's own.

use ssh_mcp_tests::*;

pub fn as_root() -> Rig {
    Rig::with(lab::key_profile("root", 22))
}

fn busybox() -> Rig {
    Rig::with(lab::key_profile("box", lab::BUSYBOX))
}

/// A login that may use sudo, with no person to ask.
pub async fn sudoer() -> (Account, Rig) {
    let account = Account::with_free_sudo().await;
    let rig = Rig::with(account.profile(json!({"approval": "never"})));
    (account, rig)
}

/// `profile`, with these scripts ahead of the host's own programs.
pub async fn with_stubs(account: &Account, profile: Value, stubs: &[(&str, &str)]) -> Rig {
    for (name, script) in stubs {
        let write = format!("cat >stubs/{name} <<'END'\n#!/bin/sh\n{script}\nEND");
        account.run(&format!("mkdir -p stubs\n{write}\nchmod +x stubs/{name}")).await;
    }
    Rig::with(merged(profile, json!({"extraPath": [format!("{}/stubs", account.home)]})))
}

/// The element of `array` whose `member` is `value`.
#[track_caller]
pub fn find<'a>(array: &'a Value, member: &str, value: &str) -> &'a Value {
    let found = array.as_array().and_then(|all| all.iter().find(|item| item[member] == value));
    found.unwrap_or_else(|| panic!("no {member} {value:?} in {array}"))
}

/// In the fields and in the text.
#[track_caller]
pub fn assert_flag(reply: &Reply, level: &str, words: &str) {
    let mut flags = reply.fields["red_flags"][level].as_array().unwrap().iter();
    let flag = flags.find_map(|flag| flag.as_str().filter(|flag| flag.contains(words)));
    assert_has(&reply.text, flag.unwrap_or_else(|| panic!("no {level} {words:?}: {}", reply.text)));
}

/// Null, and named with its reason in the fields and in the text.
#[track_caller]
pub fn assert_unmeasured(reply: &Reply, field: &str, words: &str) {
    assert_eq!(reply.fields.pointer(&format!("/{}", field.replace('.', "/"))), Some(&Value::Null));
    assert!(reply.fields["unavailable"].as_array().unwrap().contains(&json!(field)), "{reply:?}");
    let reason = reply.fields["reasons"][field].as_str().unwrap();
    assert_has(reason, words);
    assert_has(&reply.text, reason);
}

#[tokio::test]
async fn a_snapshot_agrees_with_the_hosts_own_tools() {
    let size = lab::root("df -h --output=size / | tail -1").await;
    let cpus = lab::root("grep -c ^processor /proc/cpuinfo").await;
    let ports =
        lab::root("ss -Htln 'sport <= 80 or ( sport > 2200 and sport < 2212 )' | awk '{ sub(/.*:/, \"\", $4); print $4 }'").await;
    let available =
        "awk '/^MemTotal/ { t = $2 } /^MemAvailable/ { print 100 - 100 * $2 / t }' /proc/meminfo";
    for rig in [as_root(), busybox()] {
        let client = rig.client().await;
        let Reply { fields, text, .. } = client.call("ssh_snapshot", json!({})).await.ok();
        assert_eq!(find(&fields["filesystems"], "mount", "/")["size"], size.trim());
        assert_eq!(
            (&fields["hostname"], fields["cpus"].to_string()),
            (&json!("lab"), cpus.clone())
        );
        assert!((0.0..=100.0).contains(&fields["cpu_pct"].as_f64().unwrap()));
        assert!(fields["connections"].as_u64().unwrap() > 0);
        for port in ports.lines() {
            find(&fields["listening"], "port", port);
        }
        assert_eq!(fields["ports"], fields["listening"].as_array().unwrap().len());
        assert_has(&text, "22 ssh, 80 http");
        // Other tests use memory and disk meanwhile, so these match only at a quiet moment.
        until("the percentages agree", async || {
            let fields = client.call("ssh_snapshot", json!({})).await.fields;
            let memory: f64 = lab::root(available).await.parse().unwrap();
            let disk = client.exec("df -P /").await;
            let pct = format!(" {}% /", find(&fields["filesystems"], "mount", "/")["pct"]);
            disk.stdout().contains(&pct)
                && (fields["mem_pct"].as_f64().unwrap() - memory).abs() < 2.0
        })
        .await;
    }
    let reply = as_root().client().await.call("ssh_snapshot", json!({})).await;
    assert_eq!(reply.fields["unavailable"], json!([]), "{}", reply.text);
    assert_eq!(find(&reply.fields["listening"], "port", "2210")["service"], "dropbear");
    for service in ["cron", "nginx", "small-host@2210"] {
        let state = lab::root(&format!("systemctl is-active {service}")).await;
        assert_eq!(find(&reply.fields["services"], "name", service)["status"], state);
    }
}

#[tokio::test]
async fn what_a_login_may_not_see_is_null_until_the_person_approves_sudo() {
    let account = Account::with_sudo().await;
    // Its own entries make the journal open, and look nearly quiet.
    account.run("logger -p user.err mine").await;
    let rig = Rig::with(account.sudo_profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let reply = client.call("ssh_snapshot", json!({})).await.ok();
    assert_unmeasured(&reply, "recent_errors", "only part of the journal; repeat with sudo: true");
    assert_unmeasured(&reply, "containers", "sudo: true");
    assert!(reply.fields["error_lines"].is_null() && reply.fields["containers_running"].is_null());
    assert_eq!(account.journal_count("session opened for user root").await, 0);

    let call = client.begin("ssh_snapshot", json!({"sudo": true})).await;
    let reply = window.approve(call).await.ok();
    assert!(reply.fields["recent_errors"].is_u64() && reply.fields["containers"].is_u64());
}

#[tokio::test]
async fn a_logged_error_is_shown_without_its_terminal_escapes() {
    let (rig, token) = (as_root(), unique());
    let client = rig.client().await;
    // Other tests log errors too, and may push this one out of the latest few.
    until("the error is shown", async || {
        lab::root(&format!("logger -p daemon.err -t {token} $'\\e[31mon fire'; journalctl --sync"))
            .await;
        let reply = client.call("ssh_snapshot", json!({})).await;
        let message = format!("{token}[");
        let lines = reply.fields["error_lines"].to_string();
        assert!(!reply.text.contains('\x1b'));
        lines.contains(&message) && lines.contains("]: on fire") && reply.text.contains(&message)
    })
    .await;
}

#[tokio::test]
async fn a_hanging_probe_costs_only_its_own_section_and_leaves_nothing_running() {
    let (account, sleep) = (Account::new().await, lab::long_sleep());
    let hang = format!("trap '' TERM; echo partial; {sleep}; echo late");
    let stubs = [("df", hang.as_str()), ("docker", &hang)];
    let rig = with_stubs(&account, account.profile(json!({})), &stubs).await;
    let client = rig.client().await;
    let reply = client.call("ssh_snapshot", json!({})).await.ok();
    assert_unmeasured(&reply, "disk_pct", "no answer in 5 s; a dead network mount");
    assert_unmeasured(&reply, "containers", "no answer in 5 s");
    for field in ["cpu_pct", "mem_pct", "ports", "services_running"] {
        assert!(reply.fields[field].is_number(), "{field}: {}", reply.text);
    }
    let sleeps = format!("pgrep -u {} -x sleep", account.name);
    until("no probe or timer is left", async || !lab::attempt(&sleeps).await.0).await;
    assert_eq!(client.exec("echo next").await.stdout(), "next\n");
}

#[tokio::test]
async fn a_hanging_probe_is_stopped_under_busybox_too() {
    let (directory, sleep) = (format!("/tmp/{}", unique()), lab::long_sleep());
    let stub = format!("/srv/{}{directory}/docker", lab::BUSYBOX);
    lab::root(&format!("printf '#!/bin/sh\\n/bin/{sleep}; true' | install -D /dev/stdin {stub}"))
        .await;
    let rig =
        Rig::with(merged(lab::key_profile("box", lab::BUSYBOX), json!({"extraPath": [directory]})));
    let reply = rig.client().await.call("ssh_snapshot", json!({})).await.ok();
    assert_unmeasured(&reply, "containers", "no answer in 5 s");
    assert!(reply.fields["disk_pct"].is_number());
    until("the probe is gone", async || !lab::is_running(&format!("/bin/{sleep}")).await).await;
}

#[tokio::test]
async fn a_host_without_systemd_is_never_called_stopped() {
    let rig = busybox();
    let client = rig.client().await;
    let reply = client.call("ssh_service_status", json!({"unit": "dropbear"})).await.ok();
    assert_eq!(reply.fields["outcome"], "no_systemd");
    assert_unmeasured(&reply, "active_state", "systemd does not run");

    let reply = client.call("ssh_snapshot", json!({})).await.ok();
    assert_unmeasured(&reply, "services_running", "neither systemd nor OpenRC");
    assert_unmeasured(&reply, "containers", "docker is not installed");

    let reply = client.call("ssh_audit_baseline", json!({})).await.ok().says("lo 127.0.0.1/8");
    assert_unmeasured(&reply, "ssh", "not installed");
    assert_unmeasured(&reply, "updates.upgradable", "none of apt");
    assert_eq!(reply.fields["firewall"]["nftables"], json!({"status": "not_installed"}));
    find(&reply.fields["net"]["listeners"], "address", "0.0.0.0:2210");

    let reply = client.call("ssh_tls_check", json!({"domain": "localhost"})).await.ok();
    assert!(reply.says("openssl is not installed").fields["days_until_expiry"].is_null());
}

#[tokio::test]
async fn a_vendor_cli_measures_nothing_and_is_not_called_healthy() {
    let rig = Rig::with(Account::with_shell("/usr/local/bin/vendor-cli").await.profile(json!({})));
    let client = rig.client().await;
    for (tool, field) in [
        ("ssh_snapshot", "cpu_pct"),
        ("ssh_audit_baseline", "services"),
        ("ssh_tls_check", "renew_hook_configured"),
        ("ssh_disk_breakdown", "filesystems"),
        ("ssh_service_status", "active_state"),
    ] {
        let reply =
            client.call_with_own(tool, json!({"domain": "localhost", "unit": "ssh"})).await.ok();
        assert_unmeasured(&reply, field, "no POSIX shell");
        assert_eq!(reply.fields["red_flags"], json!({"critical": [], "warning": [], "ok": []}));
        assert!(!reply.fields.as_object().unwrap().values().any(|value| value == 0), "{reply:?}");
    }
}

#[tokio::test]
async fn a_broken_nginx_config_is_explained() {
    let ((_account, rig), unit) = (sudoer().await, unique());
    lab::root(&format!(
        "echo 'evnts {{}}' >/run/{unit}.conf
         systemd-run --unit={unit} -p 'ExecStartPre=/usr/sbin/nginx -t -q -e stderr -c /run/{unit}.conf' true || true"
    ))
    .await;
    let client = rig.client().await;
    let arguments = json!({"unit": unit, "log_lines": 1, "sudo": true});
    until("the cause is shown", async || {
        let reply = client.call("ssh_service_status", arguments.clone()).await.ok();
        let cause = format!("in /run/{unit}.conf:1");
        reply.fields["failure_lines"].to_string().contains(&cause)
            && reply.text.contains("unknown directive \"evnts\"")
            && reply.fields["recent_log"].as_str().unwrap().lines().count() == 1
    })
    .await;

    let reply = client.call("ssh_service_status", json!({"unit": unit})).await.ok();
    assert_flag(&reply, "critical", "has failed (exit-code)");
    assert_has(reply.fields["status_head"].as_str().unwrap(), "status=1/FAILURE");
    assert_unmeasured(&reply, "failure_lines", "sudo: true");
    assert_unmeasured(&reply, "recent_log", "sudo: true");

    let reply = client.call("ssh_snapshot", json!({})).await;
    assert_eq!(find(&reply.fields["services"], "name", &unit)["status"], "failed");
    assert_flag(&reply, "warning", &unit);
    lab::root(&format!("systemctl reset-failed {unit}")).await;
}

#[tokio::test]
async fn a_units_state_agrees_with_systemctl() {
    let rig = as_root();
    let client = rig.client().await;
    // An alias, under which the journal holds nothing.
    let reply =
        client.call("ssh_service_status", json!({"unit": "sshd", "since": "1h ago"})).await.ok();
    for (field, property) in [
        ("enabled", "UnitFileState"),
        ("active_state", "ActiveState"),
        ("sub_state", "SubState"),
        ("restart", "Restart"),
        ("restart_after", "RestartUSec"),
    ] {
        assert_eq!(
            reply.fields[field],
            lab::root(&format!("systemctl show -P {property} ssh")).await
        );
    }
    assert_has(reply.fields["recent_log"].as_str().unwrap(), "sshd[");
    assert!(reply.fields.get("failure_lines").is_none());

    let reply =
        client.call("ssh_service_status", json!({"unit": "ssh", "since": "$(never)"})).await;
    assert_unmeasured(&reply.ok(), "recent_log", "$(never)");
    let reply = client.call("ssh_service_status", json!({"unit": unique()})).await.ok();
    assert_eq!(reply.fields["outcome"], "no_unit");
    assert_unmeasured(&reply, "active_state", "no such unit");
}

#[tokio::test]
async fn the_baseline_names_password_login_and_an_exited_container() {
    let ((_account, rig), name) = (sudoer().await, unique());
    lab::root(&format!(
        "docker run --name {name} --network none busybox sh -c 'exit 3' || [ $? = 3 ]"
    ))
    .await;
    let client = rig.client().await;
    let reply =
        client.call("ssh_audit_baseline", json!({"include_sudo_sections": true})).await.ok();
    assert_flag(&reply, "critical", "PasswordAuthentication yes");
    assert_flag(&reply, "warning", &format!("{name} [Exited (3)"));
    assert_flag(&reply, "warning", "no firewall");
    assert_eq!(reply.fields["ssh"]["port"], "22, 2201, 2202, 2203");
    assert_eq!(find(&reply.fields["docker"]["containers"], "names", &name)["image"], "busybox");
    assert_eq!(reply.fields["firewall"]["ufw"]["active"], false);
    assert_has(reply.fields["os"].as_str().unwrap(), "Debian");
    assert_unmeasured(&reply, "updates.upgradable", "apt-get update");
    assert!(!reply.text.contains("does not listen"), "{}", reply.text);
    lab::root(&format!("docker rm {name}")).await;

    let reply =
        client.call("ssh_audit_baseline", json!({"include": ["ssh", "firewall"]})).await.ok();
    assert_unmeasured(&reply, "ssh", "include_sudo_sections: true");
    for filter in ["nftables", "iptables"] {
        assert_eq!(reply.fields["firewall"][filter], json!({"status": "no_access"}));
    }
    assert!(reply.fields["legend"]["firewall.iptables.status=no_access"].is_string());
    assert_eq!(reply.fields["red_flags"], json!({"critical": [], "warning": [], "ok": []}));
    assert!(reply.fields.get("disk").is_none() && reply.fields.get("hostname").is_none());
}

#[tokio::test]
async fn the_baseline_reads_real_nftables_rules_and_sshd_settings() {
    let account = Account::new().await;
    account
        .run("printf 'Port 9\\nPermitRootLogin yes\\nPasswordAuthentication no\\n' >sshd_config")
        .await;
    // The real programs, on a network and a configuration of their own.
    let rules = "add table inet t; add chain inet t c { type filter hook input priority 0; }; add rule inet t c counter drop";
    let nft =
        format!("exec unshare -n sh -c '/usr/sbin/nft \"{rules}\"; /usr/sbin/nft \"$@\"' - \"$@\"");
    let sshd = format!("exec /usr/sbin/sshd -f {}/sshd_config \"$@\"", account.home);
    let rig =
        with_stubs(&account, lab::key_profile("root", 22), &[("nft", &nft), ("sshd", &sshd)]).await;
    let reply = rig
        .client()
        .await
        .call("ssh_audit_baseline", json!({"include": ["ssh", "firewall"]}))
        .await;
    assert_eq!(
        reply.fields["firewall"]["nftables"],
        json!({"status": "read", "active": true, "rules": 1})
    );
    assert_flag(&reply, "ok", "nftables filters");
    assert_flag(&reply, "critical", "PermitRootLogin yes");
    assert_flag(&reply, "warning", "port 9 but does not listen");
}

#[tokio::test]
async fn a_full_filesystem_and_one_out_of_inodes_are_named() {
    let top = format!("/mnt/{}", unique());
    let (full, crowded) = (format!("{top}/full one"), format!("{top}/crowded"));
    lab::root(&format!(
        "mkdir -p '{full}' {crowded}
         mount -t tmpfs -o size=2m tmpfs '{full}'; head -c 2M /dev/zero >'{full}/hog'
         mount -t tmpfs -o size=2m,nr_inodes=10 tmpfs {crowded}; touch {crowded}/{{1..9}}"
    ))
    .await;
    let rig = as_root();
    let client = rig.client().await;
    for tool in ["ssh_snapshot", "ssh_audit_baseline", "ssh_disk_breakdown"] {
        let reply =
            client.call_with_own(tool, json!({"include": ["disk"], "paths": [full]})).await.ok();
        assert_flag(&reply, "critical", &format!("{full} is 100% full"));
        assert_flag(&reply, "critical", &format!("{crowded} has used 100% of its inodes"));
    }
    assert_eq!(client.call("ssh_snapshot", json!({})).await.fields["disk_pct"], 100);
    lab::root(&format!("umount '{full}' {crowded}")).await;
}

#[tokio::test]
async fn a_closed_directory_is_named_and_sizes_agree_with_du() {
    for (port, user, chroot) in
        [(22, Account::new().await.name, ""), (lab::BUSYBOX, "box".into(), "/srv/2210")]
    {
        let top = format!("/tmp/{}", unique());
        let sizes = lab::root(&format!(
            "mkdir -p {chroot}{top}/{{'open one',closed}}; cd {chroot}{top}; chmod 700 closed; ln -s {top} link
             head -c 9M /dev/zero >closed/hog; head -c 3M /dev/zero >'open one/a'; head -c 1M /dev/zero >file
             du -sh closed 'open one' file | cut -f1"
        ))
        .await;
        let names = ["closed", "open one", "file"];
        let all: Vec<Value> = sizes
            .lines()
            .zip(names)
            .map(|(size, name)| json!({"size": size, "path": format!("{top}/link/{name}")}))
            .collect();
        let arguments = json!({"paths": [format!("{top}/link"), format!("{top}/none"), format!("{top}/closed")], "top_n": 2});

        let rig = Rig::with(lab::key_profile(&user, port));
        let reply = rig.client().await.call("ssh_disk_breakdown", arguments.clone()).await.ok();
        assert_eq!(
            reply.each("largest", "entries"),
            json!([all[1..], null, null]),
            "{}",
            reply.text
        );
        let closed = format!("{top}/link/closed: Permission denied");
        let unreadable = reply.fields["unreadable"].to_string();
        assert!(unreadable.contains(&closed) && !unreadable.contains("/none"), "{unreadable}");
        assert_has(reply.fields["reasons"]["sizes"].as_str().unwrap(), "sudo: true");
        reply.says(&closed).says("none does not exist");

        let rig = Rig::with(lab::key_profile("root", port));
        let reply = rig.client().await.call("ssh_disk_breakdown", arguments).await.ok();
        assert_eq!(reply.fields["largest"][0]["entries"], json!(all[..2]));
        assert_eq!(reply.fields["unreadable"], json!([]));
        lab::root(&format!("rm -r {chroot}{top}")).await;
    }
}

#[tokio::test]
async fn space_held_by_a_deleted_file_is_found() {
    let (unit, sleep) = (unique(), lab::long_sleep());
    let file = format!("/var/tmp/{unit}");
    let pid = lab::root(&format!(
        "fallocate -l 120M {file}
         systemd-run -q --unit={unit} -p Type=exec -p StandardInput=file:{file} {sleep}
         rm {file}; systemctl show -P MainPID {unit}"
    ))
    .await;
    let held = json!({"size": "120M", "path": file, "pid": pid.parse::<u32>().unwrap(), "program": "sleep"});
    let arguments = json!({"paths": ["/home/none"]});
    // The BusyBox host shares the lab's /proc.
    for port in [22, lab::BUSYBOX] {
        let rig = Rig::with(lab::key_profile("root", port));
        let reply = rig.client().await.call("ssh_disk_breakdown", arguments.clone()).await.ok();
        assert_eq!(find(&reply.fields["deleted_open"], "path", &file), &held);
        assert_flag(&reply.says(&file), "warning", "deleted files hold");
    }
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let reply = rig.client().await.call("ssh_disk_breakdown", arguments).await.ok();
    assert_unmeasured(&reply, "deleted_open", "sudo: true");
    assert_unmeasured(&reply, "journald", "sudo: true");
    lab::root(&format!("systemctl stop {unit}")).await;
}

/// The `signer` for a certificate from the account's own authority.
pub const CERTIFIED: &str = "-cert ca.pem -keyfile ca.key";

/// Serves a certificate that `signer` signs, as the account's unit; gives its port. It is valid
/// between the two times in `validity`, which are written for `date -d`.
pub async fn serve_tls(account: &Account, names: &str, validity: [&str; 2], signer: &str) -> u16 {
    let [start, end] = validity.map(|time| format!("$(date -u -d '{time}' +%Y%m%d%H%M%SZ)"));
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    account
        .run(&format!(
            "openssl req -x509 {key} -keyout ca.key -out ca.pem -subj \"/O=Let's Encrypt/CN=Lab CA\"
             openssl req {key} -keyout key.pem -out request.pem -subj /CN=leaf
             printf '[lab]\\ndatabase=index\\nnew_certs_dir=.\\nserial=serial\\npolicy=any\\n[any]\\ncommonName=supplied\\n' >ca.conf; touch index
             openssl ca -batch -config ca.conf -name lab -md sha256 -rand_serial -in request.pem {signer} \\
               -startdate {start} -enddate {end} -extfile <(echo 'subjectAltName={names}') -out cert.pem"
        ))
        .await;
    let Account { name, home, .. } = account;
    lab::root(&format!(
        "systemd-run --unit={name} --working-directory={home} openssl s_server -www -accept 127.0.0.1:0 -cert cert.pem -key key.pem"
    ))
    .await;
    let port = format!(
        "ss -Htlnp | grep \"pid=$(systemctl show -P MainPID {name}),\" | grep -oP '127.0.0.1:\\K\\d+'"
    );
    until("it listens", async || lab::attempt(&port).await.0).await;
    lab::root(&port).await.parse().unwrap()
}

#[tokio::test]
async fn an_expiring_wildcard_certificate_is_named_and_its_hook_found() {
    let (account, rig) = sudoer().await;
    let zone = format!("{}.test", account.name);
    let port =
        serve_tls(&account, &format!("DNS:*.{zone}"), ["84 days ago", "6 days"], CERTIFIED).await;
    account.run("echo 'export SSL_CERT_FILE=~/ca.pem' >.bashrc").await;
    let client = rig.client().await;
    let check = async |domain: &str, sudo: bool| {
        let arguments =
            json!({"domain": domain, "address": "127.0.0.1", "port": port, "sudo": sudo});
        client.call("ssh_tls_check", arguments).await.ok()
    };
    let (www, conf) = (format!("www.{zone}"), format!("/etc/letsencrypt/renewal/{zone}.conf"));
    lab::root(&format!("install -d -m 700 /etc/letsencrypt/renewal; echo 'version = 2' >{conf}"))
        .await;

    let reply = check(&www, false).await;
    let end = account
        .run("date -u +%FT%TZ -d \"$(openssl x509 -in cert.pem -noout -enddate | cut -d= -f2)\"")
        .await;
    assert_eq!(reply.fields["not_after"], end);
    // Six whole days are left only during the second in which it was made.
    assert!(matches!(reply.fields["days_until_expiry"].as_i64(), Some(5 | 6)));
    assert_flag(&reply, "critical", "expires in");
    let verdicts =
        ["san_includes_hostname", "trusted", "self_signed"].map(|field| &reply.fields[field]);
    assert_eq!(json!(verdicts), json!([true, true, false]));
    assert_unmeasured(&reply, "renew_hook_configured", "sudo: true");
    assert_flag(&check(&zone, false).await, "critical", "does not cover");

    // Root's trust store lacks the account's authority.
    let reply = check(&www, true).await;
    assert_flag(&reply, "warning", "does not trust the chain");
    assert_flag(&reply, "warning", "no certbot hook");
    lab::root(&format!("echo 'renew_hook = systemctl reload web' >>{conf}")).await;
    assert_eq!(check(&www, true).await.says("reload web").fields["renew_hook_configured"], true);
    lab::root(&format!("systemctl stop {}; rm {conf}", account.name)).await;
}

#[tokio::test]
async fn an_expired_self_signed_certificate_differs_from_no_answer() {
    let account = Account::new().await;
    let port = serve_tls(
        &account,
        "IP:127.0.0.1",
        ["91 days ago", "1 day ago"],
        "-selfsign -keyfile key.pem",
    )
    .await;
    let rig = Rig::with(account.profile(json!({})));
    let client = rig.client().await;
    let arguments = json!({"domain": "127.0.0.1", "port": port, "check_renew_hook": false});
    let reply = client.call("ssh_tls_check", arguments.clone()).await.ok().says("(self-signed)");
    assert_flag(&reply, "critical", "expired at");
    assert!(reply.fields["days_until_expiry"].as_i64().unwrap() < 0);
    let verdicts =
        ["san_includes_hostname", "trusted", "self_signed"].map(|field| &reply.fields[field]);
    assert_eq!(json!(verdicts), json!([true, false, true]));
    lab::root(&format!("systemctl stop {}", account.name)).await;

    for (port, words) in [(9, "Connection refused"), (80, "the handshake failed")] {
        let reply =
            client.call("ssh_tls_check", merged(arguments.clone(), json!({"port": port}))).await;
        let fields = reply.ok().says(words).fields;
        assert!(fields["days_until_expiry"].is_null() && fields["trusted"].is_null());
        assert_has(fields["reasons"]["certificate"].as_str().unwrap(), words);
    }
}

#[tokio::test]
async fn bad_arguments_are_refused_by_name() {
    let rig = busybox();
    let client = rig.client().await;
    for (tool, arguments, words) in [
        ("ssh_audit_baseline", json!({"include": ["cpu"]}), "expected one of `system`"),
        ("ssh_tls_check", json!({"domain": "https://localhost"}), "`domain`"),
        ("ssh_tls_check", json!({"domain": "localhost", "port": 0}), "`port`"),
        ("ssh_service_status", json!({"unit": "a; b"}), "`unit`"),
        ("ssh_service_status", json!({"unit": "a", "log_lines": 9999}), "`log_lines`"),
        ("ssh_disk_breakdown", json!({"top_n": 0}), "`top_n`"),
        ("ssh_disk_breakdown", json!({"paths": ["~other"]}), "`paths`"),
    ] {
        client.call(tool, arguments).await.fails(words);
    }
}

#[tokio::test]
async fn a_window_of_the_journal_ends_with_its_newest_lines() {
    let (rig, unit) = (as_root(), unique());
    lab::root(&format!(
        "systemd-run -q -u {unit} -p RuntimeMaxSec=300 sh -c 'seq -f line-%g 9; sleep 300'
         until journalctl -u {unit} | grep -q line-9; do sleep 0.1; done"
    ))
    .await;
    let call = json!({"unit": unit, "since": "1h ago", "log_lines": 3});
    let reply = rig.client().await.call("ssh_service_status", call).await.ok();
    lab::root(&format!("systemctl stop {unit}")).await;
    let log = reply.fields["recent_log"].as_str().unwrap();
    assert!(
        log.find("line-8").unwrap() < log.find("line-9").unwrap() && !log.contains("line-1"),
        "{log}"
    );
}
