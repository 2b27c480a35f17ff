//! `onTimeout`, `stopOnFailure`, `user` and `dry_run`.

use super::*;

#[tokio::test]
async fn a_package_with_a_slow_postinst_is_installed_whole_as_a_job() {
    let (account, name) = (Account::with_sudo().await, unique());
    account
        .run(&format!(
            "mkdir -p p/DEBIAN root/db; touch root/db/status
             printf 'Package: {name}\\nVersion: 1\\nArchitecture: all\\nMaintainer: none\\nDescription: slow\\n' >p/DEBIAN/control
             printf '#!/bin/sh\\nuntil [ -e {0}/go ]; do sleep 0.2; done; echo configured\\n' >p/DEBIAN/postinst
             chmod 755 p/DEBIAN/postinst; dpkg-deb -b p p.deb",
            account.home
        ))
        .await;
    let rig = Rig::with(account.sudo_profile(unattended()));
    let client = rig.client().await;
    let commands = [&format!("dpkg --admindir {}/root/db -i p.deb", account.home), "touch later"];
    let call =
        json!({"command": commands, "cwd": "~", "sudo": true, "timeout": 1500, "onTimeout": "job"});
    let reply = client.call("ssh_exec", call).await.ok().says("Do not repeat it");
    assert_eq!(reply.each("commands", "not_run"), json!([false, true]));
    let job = json!({"id": reply.fields["job_id"]});
    client.call("ssh_job_status", job.clone()).await.says("running");
    account.run("touch go").await;
    let waited = client
        .call("ssh_job_status", merged(job, json!({"wait": 60_000})))
        .await
        .says("configured");
    assert_eq!(waited.fields["jobs"][0]["exit_code"], 0);
    assert_has(&account.run("cat root/db/status").await, "install ok installed");
}

#[tokio::test]
async fn such_a_job_stops_its_plan_and_can_be_killed() {
    let rig = Rig::with(Account::with_sudo().await.sudo_profile(unattended()));
    let client = rig.client().await;
    let sleep = lab::long_sleep();
    let slow = json!({"command": sleep, "sudo": true, "timeout": 300, "onTimeout": "job"});
    let steps = json!([{"tool": "ssh_exec", "arguments": slow}, {"tool": "ssh_exec", "arguments": {"command": "id"}}]);
    let reply = client
        .call("ssh_plan", json!({"steps": steps, "rollback": true}))
        .await
        .fails("STILL RUNNING")
        .says("a command still runs");
    until("it runs", async || lab::is_running(&sleep).await).await;
    client
        .call("ssh_job_kill", json!({"id": reply.fields["steps"][0]["fields"]["job_id"]}))
        .await
        .ok();
    assert!(!lab::is_running(&sleep).await);
}

#[tokio::test]
async fn a_list_can_stop_at_its_first_failure() {
    for place in Place::each().await {
        let commands = ["true", "false", "cat /dev/null", "touch deployed"];
        let call = json!({"command": commands, "cwd": place.directory, "stopOnFailure": true});
        let reply = place.client.call("ssh_exec", call).await.ok();
        assert_eq!(reply.each("commands", "not_run"), json!([false, false, true, true]));
        assert_eq!(place.as_root("ls").await, "");
    }
}

#[tokio::test]
async fn a_command_runs_as_another_user_and_is_shown_so() {
    let other = Account::new().await;
    let only_as_other = format!("USER ALL=({}) NOPASSWD: ALL", other.name);
    for account in [Account::with_sudo().await, Account::with_sudoers(&only_as_other).await] {
        let rig = Rig::with(account.sudo_profile(json!({})));
        let (client, window) = (rig.client().await, rig.window().await);
        let call = json!({"command": "echo $(id -un) $A $PWD; cat", "user": other.name,
            "env": {"A": "it's"}, "cwd": "/tmp", "stdin": "in"});
        let call = client.begin("ssh_exec", call).await;
        window.shows("As the user").await;
        window.shows(&format!("AS {}", other.name)).await;
        assert!(!window.screen().contains("runs as root"), "{}", window.screen());
        assert_eq!(window.approve(call).await.stdout(), format!("{} it's /tmp\nin", other.name));
    }
}

#[tokio::test]
async fn another_user_has_their_own_home_services_jobs_and_terminals() {
    let (account, other) = (Account::with_sudo().await, Account::new().await);
    let (name, home) = (&other.name, &other.home);
    lab::root(&format!(
        "chmod 700 {home}; loginctl enable-linger {name}; systemctl start user@$(id -u {name})"
    ))
    .await;
    let rig = Rig::with(account.sudo_profile(json!({"approval": "never"})));
    let client = rig.client().await;
    for (user, command, expected) in [
        (name.as_str(), "pwd; echo ~ $JAVA_HOME", format!("{home}\n{home}\n")),
        (name, "systemctl --user is-active basic.target", "active\n".into()),
        (name, "/usr/bin/systemctl --user is-active basic.target", "active\n".into()),
        (name, "/usr/bin/id -un", format!("{name}\n")),
        ("nobody", "pwd", "/\n".into()),
    ] {
        let reply = client.call("ssh_exec", json!({"command": command, "user": user})).await;
        assert_eq!(reply.stdout(), expected);
    }
    let job = json!({"command": "echo $(id -un) in $PWD", "user": name, "detach": true});
    let id = client.call("ssh_exec", job).await.ok().fields["job_id"].take();
    let output = client.call("ssh_job_output", json!({"id": id, "wait": 30_000})).await;
    output.says(&format!("{name} in {home}"));
    let terminal = json!({"action": "open", "command": "sh", "user": name, "until": r"\$"});
    let id = client.call("ssh_terminal", terminal).await.ok().fields["id"].take();
    let keys = json!({"action": "send", "id": id, "text": "id -un; pwd\n", "until": "/home"});
    client.call("ssh_terminal", keys).await.says(&format!("{name}\n{home}"));
    client.call("ssh_terminal", json!({"action": "close", "id": id})).await.says("was ended");
    lab::root(&format!("loginctl disable-linger {name}")).await;
}

#[tokio::test]
async fn a_wait_can_read_what_only_root_can() {
    let place = Place::of(&Account::with_sudo().await, json!({"approval": "never"})).await;
    place.as_root("mkdir -m 700 closed; echo ready >closed/log").await;
    let path = place.at("closed/log");
    let in_log = json!({"path": path, "query": "ready"});
    place.client.call("ssh_wait", in_log.clone()).await.fails("sudo: true");
    for condition in [in_log, json!({"command": format!("grep ready {path}")})] {
        place.client.call("ssh_wait", merged(condition, json!({"sudo": true}))).await.says("Met.");
    }
}

#[tokio::test]
async fn a_model_gets_the_last_frame_of_a_progress_bar_and_no_colours() {
    let rig = Rig::plain(Account::new().await.profile(json!({"approval": "never"})));
    let client = rig.client().await;
    let command = r"printf '\033[32m%s of 3000\033[0m\r' $(seq 3000); printf '\nDB_PASSWORD\033[m=\033[1mXk29fjQ7pp\n'";
    let job = client.call("ssh_exec", json!({"command": command, "detach": true})).await;
    let id = job.text.split(' ').nth(1).unwrap();
    client.call("ssh_job_status", json!({"id": id, "wait": 30_000})).await;
    let output = client.call("ssh_job_output", json!({"id": id, "offset": 50_000})).await;
    for reply in [client.exec(command).await, output] {
        let reply = reply.says("3000 of 3000\nDB_PASSWORD=[[secret:");
        assert!(reply.text.len() < 400 && !reply.text.contains('\x1b'), "{}", reply.text);
    }
}

#[tokio::test]
async fn a_dry_run_tells_and_changes_nothing() {
    let place = Place::of(&Account::with_sudo().await, json!({})).await;
    place.prepare("echo old >f").await;
    let path = place.at("f");
    let write = json!({"files": {"path": path, "content": "new\n"}});
    let plan = json!({"steps": [{"tool": "ssh_file_write", "arguments": write}]});
    for (tool, arguments, decision, words) in [
        ("ssh_exec", json!({"command": format!("rm {path}")}), "ask", "Would delete"),
        ("ssh_exec", json!({"command": "reboot"}), "refuse", "final"),
        ("ssh_file_write", write.clone(), "run", "-old"),
        ("ssh_plan", plan, "run", "+new"),
        ("ssh_tunnel", json!({"action": "open", "remote": "22"}), "ask", "tunnel"),
    ] {
        let reply = place.client.call(tool, merged(arguments, json!({"dry_run": true}))).await;
        assert_eq!(reply.ok().says(words).fields["dry_run"]["decision"], decision, "{tool}");
    }
    let as_root = merged(write, json!({"dry_run": true, "sudo": true}));
    place.client.call("ssh_file_write", as_root).await.fails("Approval pending");
    let outside = json!({"remote_path": place.directory, "local_path": "~/.ssh", "dry_run": true});
    place.client.call("ssh_download", outside).await.fails("Approval pending");
    assert_eq!(place.as_root("cat f").await, "old");
}
