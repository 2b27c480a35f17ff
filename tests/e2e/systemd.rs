//! The user units, under the lab host's real `systemd --user`.

use ssh_mcp_tests::*;

const SYSTEMCTL: &str = "XDG_RUNTIME_DIR=/run/user/$UID systemctl --user";

/// Its service manager runs on between logins, as on a desktop. Its profile `h` is another account.
async fn user_with_host(host: &Account) -> Resident {
    let user = Resident::of(Account::with_free_sudo().await).await;
    lab::root(&format!("loginctl enable-linger {}", user.account.name)).await;
    user.run(&format!("sshmcpd add h {}@127.0.0.1 --approval destructive --no-test", host.name))
        .await;
    user
}

async fn property(user: &Resident, name: &str) -> String {
    user.run(&format!("{SYSTEMCTL} show --value -p {name} sshmcpd.service")).await
}

/// The pid of the daemon that answers, which must be the service's.
async fn served_by_unit(user: &Resident) -> String {
    let pid = property(user, "MainPID").await;
    assert_eq!(user.status().await["pid"].to_string(), pid);
    pid
}

#[tokio::test]
async fn the_socket_starts_the_daemon_which_is_restarted_stopped_and_removed() {
    let host = Account::new().await;
    let user = user_with_host(&host).await;
    assert_has(
        &user.run("sshmcpd setup --dry-run; test ! -e .config/systemd").await,
        "would write",
    );
    user.run("sshmcpd setup").await;
    assert_has(&user.run("sshmcpd setup").await, "systemd: nothing to do");
    assert_has(&user.run("sshmcpd doctor; sshmcpd stop").await, "ok    units");
    assert_eq!(user.attempt("ssh-mcp status").await.0, 3);
    assert_eq!(property(&user, "ActiveState").await, "inactive");

    let (window, client) = (user.terminal("sshmcpd"), user.client().await);
    window.shows("Approvals").await;
    let first = served_by_unit(&user).await;
    assert_eq!(property(&user, "ActiveState").await, "active");
    host.run("touch doomed").await;
    client.exec("ls doomed").await.ok();
    window.approve(client.begin("ssh_exec", json!({"command": "rm doomed"})).await).await.ok();
    assert!(!host.has("doomed").await);

    user.run(&format!("kill -KILL {first}")).await;
    until("systemd has restarted it", async || property(&user, "NRestarts").await == "1").await;
    client.exec("true").await.ok();
    assert_ne!(served_by_unit(&user).await, first);

    let slow =
        json!({"command": "touch begun; until test -e go; do sleep 0.1; done; echo finished"});
    let call = client.begin("ssh_exec", slow).await;
    until("it has begun", async || host.has("begun").await).await;
    user.run(&format!("{SYSTEMCTL} stop --no-block sshmcpd.service")).await;
    until("it is stopping", async || property(&user, "ActiveState").await == "deactivating").await;
    let latecomer = user.client().await;
    let late_call = latecomer.begin("ssh_exec", json!({"command": "echo late"})).await;
    host.run("touch go").await;
    assert_eq!(call.reply().await.stdout(), "finished\n");
    assert_eq!(late_call.reply().await.stdout(), "late\n");
    served_by_unit(&user).await;

    user.run("sshmcpd setup --undo").await;
    assert_eq!(user.run("find .config/systemd ! -type d").await, "");
    assert_eq!(user.attempt("ssh-mcp status").await.0, 3);
    latecomer.exec("true").await.ok();
}

#[tokio::test]
async fn the_shim_starts_the_service_when_no_socket_listens() {
    let user = user_with_host(&Account::new().await).await;
    let client = user.client().await;
    client.exec("true").await.ok();
    let detached = user.status().await["pid"].clone();
    user.run("mv bin '100% bin'; ln -s '100% bin' bin; sshmcpd setup").await;
    assert_eq!(user.status().await["pid"], detached);

    for script in ["sshmcpd stop", "sshmcpd stop; rm -r /tmp/ssh-mcp-$UID"] {
        user.run(script).await;
        client.exec("true").await.ok();
        served_by_unit(&user).await;
    }
}

#[tokio::test]
async fn sudo_on_this_machine_works_under_the_service() {
    let user = user_with_host(&Account::new().await).await;
    // ssh runs this as the daemon's grandchild, under all of the unit's restrictions.
    user.run("sshmcpd setup; echo 'Match exec \"sudo -n id -u >$HOME/uid\"' >.ssh/config").await;
    user.client().await.exec("true").await.ok();
    let pid = served_by_unit(&user).await;
    assert_eq!(user.run("cat uid").await, "0");
    let limit = format!("awk '/^Max core/ {{print $6}}' /proc/{pid}/limits");
    assert_eq!(lab::root(&limit).await, "0");
}
