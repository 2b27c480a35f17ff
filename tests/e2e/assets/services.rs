//! Units, crontabs, the settings of packages, and deploys that heal themselves.

use super::*;

/// A service that serves the name of the release that `current` leads to. A release may crash later.
pub struct Service {
    pub unit: String,
    pub port: u16,
}

impl Service {
    pub async fn start(place: &Place, restart: &str) -> Self {
        let (unit, port) = (format!("{}.service", unique()), fastrand::u16(20_000..30_000));
        place.prepare(&format!(
            "for release in 1 2; do mkdir $release; echo $release >$release/index.html; done; ln -s 1 current
             echo 'exec busybox httpd -f -p 127.0.0.1:{port}' >1/run; echo 'timeout 5 busybox httpd -f -p 127.0.0.1:{port}; exit 1' >2/run
             printf '[Service]\\nWorkingDirectory={}\\nExecStart=/bin/sh run\\nRestart={restart}\\n[Install]\\nWantedBy=multi-user.target\\n' >/etc/systemd/system/{unit}
             systemctl -q enable --now {unit}",
            place.at("current")
        )).await;
        let service = Self { unit, port };
        service.serves("1").await;
        service
    }

    pub async fn serves(&self, release: &str) {
        let fetch = format!("curl -s 127.0.0.1:{}", self.port);
        until(&format!("it serves {release}"), async || lab::attempt(&fetch).await.1 == release)
            .await;
    }

    async fn state(&self) -> String {
        let unit = &self.unit;
        lab::attempt(&format!("systemctl is-active {unit} || true; systemctl is-enabled {unit} || true; find /etc/systemd/system -name {unit} -printf '%p %l\\n' | sort")).await.1
    }

    pub async fn remove(self) {
        lab::root(&format!("systemctl -q disable --now {0}; rm /etc/systemd/system/{0}; systemctl reset-failed {0} 2>&1 || true", self.unit)).await;
    }
}

#[tokio::test]
async fn a_stopped_or_disabled_service_comes_back() {
    let place = unattended(&Account::with_sudo().await, json!({})).await;
    let service = Service::start(&place, "no").await;
    let unit = service.unit.trim_end_matches(".service");
    // This link is not one that `enable` would make.
    lab::root(&format!("cd /etc/systemd/system; ln -s ../{unit}.service timers.target.wants/"))
        .await;
    let before = service.state().await;
    for command in [
        "systemctl disable --now UNIT",
        "sudo service UNIT stop",
        "systemctl mask --runtime --now UNIT",
    ] {
        let change = run(
            &place,
            &command.replace("UNIT", unit),
            json!({"sudo": !command.starts_with("sudo")}),
        )
        .await;
        assert!(!change.text.contains("Not saved"), "{}", change.text);
        assert_ne!(service.state().await, before);
        undo(&place, &change).await.ok().says(&format!("Undone: the state of {unit}.service."));
        assert_eq!(service.state().await, before, "{command}");
        service.serves("1").await;
    }
    let restart = run(&place, &format!("systemctl restart {unit}"), json!({"sudo": true})).await;
    assert!(restart.fields["change_id"].is_null(), "{}", restart.text);
    service.remove().await;
}

#[tokio::test]
async fn a_deploy_that_crashes_after_its_health_check_heals_itself() {
    let place = unattended(&Account::with_sudo().await, json!({"approval": "risky"})).await;
    let window = place.rig.window().await;
    let service = Service::start(&place, "no").await;
    let (unit, url) = (&service.unit, format!("http://127.0.0.1:{}/", service.port));
    let plan = json!({"rollback": true, "steps": [
        {"tool": "ssh_exec", "arguments": {"command": "ln -sfn 2 current", "cwd": place.directory}},
        {"tool": "ssh_exec", "arguments": {"command": format!("systemctl restart {unit}"), "sudo": true}},
        {"tool": "ssh_wait", "arguments": {"url": url, "stable": 20_000}},
    ]});
    let call = place.client.begin("ssh_plan", plan).await;
    shows_words(&window, &format!("this runs again systemctl restart {unit}")).await;
    let reply = window
        .approve(call)
        .await
        .fails("NOT stable")
        .says(&format!("Then this ran again: systemctl restart {unit}."));
    assert!(!reply.text.contains("would try the rest"), "{}", reply.text);
    service.serves("1").await;
    service.remove().await;
}

#[tokio::test]
async fn an_undo_has_the_service_take_up_the_old_files() {
    let place = unattended(&Account::with_free_sudo().await, json!({})).await;
    let service = Service::start(&place, "always").await;
    place.prepare("cp 1/run 2/run").await;
    let [stop, start, restart] =
        ["stop", "start", "restart"].map(|verb| format!("sudo systemctl {verb} {}", service.unit));
    let swap = "ln -sfn 2 current";
    for commands in [
        vec![format!("{swap} && {restart}")],
        vec![format!("{stop}; {swap}; {start}")],
        vec![stop.clone(), swap.to_owned(), start.clone()],
        vec![swap.to_owned(), stop.clone(), start.clone()],
    ] {
        let change = run(&place, "", json!({"command": commands})).await;
        service.serves("2").await;
        undo(&place, &change).await.ok();
        service.serves("1").await;
    }
    service.remove().await;
}

#[tokio::test]
async fn a_restart_between_two_looks_is_not_stable() {
    let place = unattended(&Account::new().await, json!({})).await;
    let service = Service::start(&place, "always").await;
    let command = format!("systemctl is-active {}", service.unit);
    for condition in
        [json!({"unit": service.unit}), json!({"port": service.port}), json!({"command": command})]
    {
        let briefly = merged(condition, json!({"stable": 300}));
        place.client.call("ssh_wait", briefly).await.says("Met, and held for 300");
    }
    place
        .as_root(&format!(
            "sed -i s/5/2/ 2/run; ln -sfn 2 current; systemctl restart {}",
            service.unit
        ))
        .await;
    for condition in [json!({"unit": service.unit}), json!({"port": service.port})] {
        let reply =
            place.client.call("ssh_wait", merged(condition, json!({"stable": 20_000}))).await;
        assert_eq!(reply.says("NOT stable").fields["met"], false);
    }
    service.remove().await;
}

#[tokio::test]
async fn a_replaced_or_removed_crontab_comes_back_unless_it_has_changed_since() {
    let account = Account::with_free_sudo().await;
    let place = unattended(&account, json!({})).await;
    let listing = format!("crontab -l -u {} 2>&1 || true", account.name);
    let first = run(&place, "echo '0 3 1 1 * true # é' | crontab -", json!({})).await;
    let before = lab::root(&listing).await;
    for command in [
        "echo '@yearly false' | crontab -",
        &confirmed("crontab -r"),
        &format!("echo '# none' | sudo crontab -u {} -", account.name),
    ] {
        let change = run(&place, command, json!({}))
            .await
            .says(&format!("the crontab of {} is saved", account.name));
        assert_ne!(lab::root(&listing).await, before);
        undo(&place, &change).await.ok();
        assert_eq!(lab::root(&listing).await, before);
    }
    lab::root(&format!("echo '@yearly theirs' | crontab -u {} -", account.name)).await;
    let window = place.rig.window().await;
    let call = place.client.begin("ssh_undo", undoing(&first)).await;
    shows_words(&window, "CHANGED SINCE").await;
    let undone = window.approve(call).await.ok();
    assert_has(&lab::root(&listing).await, "no crontab");
    undo(&place, &undone).await.ok();
    assert_eq!(lab::root(&listing).await, "@yearly theirs");
}

#[tokio::test]
async fn an_edited_setting_that_an_upgrade_replaced_comes_back() {
    let place = unattended(&Account::with_free_sudo().await, json!({})).await;
    let (name, window) = (unique(), place.rig.window().await);
    place.prepare(&format!(
        "for version in 1.0 2.0; do mkdir -p $version/DEBIAN $version/etc; echo level=$version >$version/etc/{name}.conf; echo /etc/{name}.conf >$version/DEBIAN/conffiles
         printf 'Package: {name}\\nVersion: %s\\nArchitecture: all\\nMaintainer: lab\\nDescription: test\\n' $version >$version/DEBIAN/control; dpkg-deb -b $version >/dev/null; done
         dpkg -i 1.0.deb; echo ours=yes >>/etc/{name}.conf"
    )).await;
    let change = run(&place, "dpkg --force-confnew -i 2.0.deb", json!({"sudo": true})).await;
    assert_has(&change.fields["effects"].to_string(), &format!("{name} 1.0 → 2.0"));
    // Other tests write to /etc too.
    let only_ours = merged(undoing(&change), json!({"paths": [format!("/etc/{name}.conf")]}));
    let undone = window.approve(place.client.begin("ssh_undo", only_ours).await).await;
    undone.ok().says(&format!("apt-get install --allow-downgrades {name}=1.0"));
    assert_eq!(
        lab::root(&format!("cat /etc/{name}.conf; dpkg -P {name} >/dev/null")).await,
        "level=1.0\nours=yes"
    );
}
