//! The files of release 0.1.0, on this machine and on the host.

use std::fs;

use ssh_mcp_tests::*;

use super::{Upgraded, fixture, fixture_path};

const FINISHED_JOB: &str = "my4t7jjw-d0472b62";
const KILLED_JOB: &str = "my4t7joo-4a16c493";
const ROOT_JOB: &str = "root-my4t7jlc-d3d9756c";

/// Copies the jobs and saved versions to the host, with their recorded modes and owners.
async fn install_host_files() {
    let inside = lab::directory().join("root/home/fixture/.ssh-mcp");
    let mut script = String::from("cd /home/fixture/.ssh-mcp\n");
    for line in fixture("0.1.0/host/modes.txt").lines() {
        let [mode, owner, name] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("not a mode, an owner and a name: {line}")
        };
        let source = fixture_path("0.1.0/host").join(name);
        if source.is_dir() {
            fs::create_dir_all(inside.join(name).components().as_path()).unwrap();
        } else {
            fs::write(inside.join(name), fs::read(source).unwrap()).unwrap();
        }
        script += &format!("chown {owner} {name}; chmod {mode} {name}\n");
    }
    lab::root(&script).await;
}

async fn exec(client: &Client, profile: &str, command: &str) -> Reply {
    client.call("ssh_exec", json!({"profile": profile, "command": command})).await
}

/// Checks each limit that the release's profiles file sets.
async fn assert_limits_hold(client: &Client) {
    exec(client, "db", "touch x").await.fails("may only read");
    exec(client, "guarded", "hostname").await.fails("BLOCKED");
    exec(client, "guarded", "uptime").await.fails("Approval pending");
    exec(client, "guarded", "touch x").await.fails("Approval pending");
    let long_path = format!("/home/fixture/{}", "x".repeat(60));
    for (path, refusal) in [
        ("/etc/passwd", "off limits"),
        ("/home/fixture/private/a", "off limits"),
        ("/home/fixture/a/../b", "holds `..`"),
        (&long_path, "too long"),
    ] {
        let arguments = json!({"profile": "guarded", "path": path});
        client.call("ssh_file_read", arguments).await.fails(refusal);
    }
}

#[tokio::test]
async fn every_profile_logs_in_with_its_secrets_and_keeps_its_settings() {
    let old = Upgraded::after("0.1.0").await;
    let client = old.rig.client().await;
    for profile in ["web", "keyed", "guarded", "db", "router"] {
        assert_eq!(exec(&client, profile, "id -un").await.stdout(), "fixture\n", "{profile}");
    }
    for profile in ["web", "keyed", "guarded"] {
        let arguments = json!({"profile": profile, "command": "id -u", "sudo": true});
        assert_eq!(client.call("ssh_exec", arguments).await.stdout(), "0\n", "{profile}");
    }
    // A remembered policy that was misread would differ from the file, and be asked about.
    assert_eq!(old.rig.status().await["waiting"], json!([]));

    assert_has(exec(&client, "web", "echo $PATH").await.stdout(), "/home/fixture/tools:");
    assert_has(exec(&client, "keyed", "echo $SSH_CONNECTION").await.stdout(), " 2201\n");
    assert_has(
        exec(&client, "web", "touch y; cat /proc/self/status").await.stdout(),
        "NoNewPrivs:\t0",
    );
    assert!(client.call("ssh_file_list", json!({"profile": "router", "path": "~"})).await.is_error);
    exec(&client, "laptop", "true").await.fails("no profile");
    let tagged =
        json!({"profiles": ["@front"], "tool": "ssh_exec", "arguments": {"command": "true"}});
    client.tool("ssh_fleet", tagged).await.ok().says("web").says("keyed");
    assert_limits_hold(&client).await;
}

#[tokio::test]
async fn the_remembered_policies_hold_back_a_loosened_file() {
    let old = Upgraded::after("0.1.0").await;
    let loose = old.account.profile(json!({"approval": "never"}));
    old.rig.set_profiles(json!({"terminal": false, "profiles": {"db": loose, "guarded": loose}}));
    assert_limits_hold(&old.rig.client().await).await;
    assert!(!old.account.has("x").await);
}

#[tokio::test]
async fn the_agreed_destination_is_not_asked_about_again() {
    let old = Upgraded::after("0.1.0").await;
    let client = old.rig.client().await;
    assert_eq!(exec(&client, "staging", "id -un").await.stdout(), "fixture\n");

    old.rig.run("sshmcpd", &["stop"]).await;
    std::fs::remove_file(old.rig.path("ssh-mcp/destinations.json")).unwrap();
    exec(&old.rig.client().await, "staging", "id -un").await.fails("Approval pending");
}

#[tokio::test]
async fn the_note_is_shown_and_outlives_a_new_one() {
    let old = Upgraded::after("0.1.0").await;
    let client = old.rig.client().await;
    client.tool("status", json!({})).await.ok().says("Serves the shop").says("Debian 12");
    client.tool("update_host", json!({"host": "db", "description": "Holds orders"})).await.ok();
    client.tool("status", json!({})).await.ok().says("Serves the shop").says("Holds orders");
    let hosts: Value = serde_json::from_str(&client.resource("ssh-mcp://hosts").await).unwrap();
    assert_eq!(hosts["hosts"]["web"]["description"], "Serves the shop");
    assert_eq!(hosts["hosts"]["web"]["last_connected"], "2026-12-26T19:25:27Z");
}

#[tokio::test]
async fn the_audit_log_verifies_and_a_new_entry_chains_on() {
    let old = Upgraded::after("0.1.0").await;
    let rig = &old.rig;
    let recorded = rig.audit();
    let assert_intact = async |entries: usize| {
        let (code, report) = rig.run("sshmcpd", &["log", "--verify"]).await;
        assert_eq!(code, 0, "{report}");
        assert_has(&report, &format!("Intact: {entries} entries"));
    };
    assert_intact(recorded.len()).await;
    assert_eq!(rig.run("sshmcpd", &["log"]).await.1.lines().count(), recorded.len());
    assert_has(&rig.run("sshmcpd", &["log", "--decision", "refused"]).await.1, "hostname");

    exec(&rig.client().await, "web", "echo new").await.ok();
    assert!(rig.read("ssh-mcp/audit.jsonl").starts_with(&fixture("0.1.0/state/audit.jsonl")));
    let entries = rig.audit();
    assert_eq!(entries[recorded.len()]["prev"], recorded.last().unwrap()["hash"]);
    assert_eq!(entries[recorded.len()]["seq"], recorded.len() + 1);
    assert_intact(entries.len()).await;
}

#[tokio::test]
async fn jobs_keep_their_state_and_output_and_are_listed() {
    let old = Upgraded::after("0.1.0").await;
    install_host_files().await;
    // A killed job counts as running while a process session has its number. If an unrelated one
    // has it now, the job gets a number that no process can have.
    let pid_file = format!("/home/fixture/.ssh-mcp/jobs/{KILLED_JOB}/pid");
    lab::root(&format!("if pgrep -s $(cat {pid_file}); then echo 4194304 >{pid_file}; fi")).await;

    let client = old.rig.client().await;
    for (id, state, exit_code, killed_by, output) in [
        (FINISHED_JOB, "finished", Some(7), None, "from stdin\noops\n"),
        (KILLED_JOB, "lost", None, Some("TERM"), "waiting\nTerminated\n"),
        (ROOT_JOB, "finished", Some(0), None, "0\n"),
    ] {
        let arguments = json!({"profile": "web", "id": id});
        let reply = client.call("ssh_job_status", arguments.clone()).await.ok();
        let job = &reply.fields["jobs"][0];
        assert_eq!(job["state"], state, "{id}");
        assert_eq!(job["exit_code"], json!(exit_code), "{id}");
        assert_eq!(job["killed_by"], json!(killed_by), "{id}");
        assert_eq!(job["command"], fixture(&format!("0.1.0/host/jobs/{id}/cmd")));
        assert_eq!(job["started_at"], 1_798_313_135);
        client.call("ssh_job_output", arguments).await.ok().says(&format!("\n\n{output}"));
    }

    // Jobs expire after 7 days. The copied files are new, and this makes the start times new too.
    lab::root("for file in /home/fixture/.ssh-mcp/jobs/*/started; do date +%s >$file; done").await;
    let listing = client.call("ssh_job_list", json!({"profile": "web"})).await.ok();
    let mut listed: Vec<String> = serde_json::from_value(listing.each("jobs", "id")).unwrap();
    listed.sort();
    assert_eq!(listed, [FINISHED_JOB, KILLED_JOB, ROOT_JOB]);
}

#[tokio::test]
async fn saved_versions_come_back_in_order_with_their_modes() {
    let old = Upgraded::after("0.1.0").await;
    install_host_files().await;
    old.account.run("echo third >app.conf; chmod 600 app.conf").await;
    let client = old.rig.client().await;
    let path = "/home/fixture/app.conf";
    // A version that is saved now must come before those of the release.
    let file = json!({"path": path, "content": "new\n"});
    client.call("ssh_file_write", json!({"profile": "web", "files": file})).await.ok();
    for expected in ["third\n600 950:950", "second\n604 950:950", "first\n640 950:950"] {
        client.call("ssh_file_restore", json!({"profile": "web", "path": path})).await.ok();
        assert_eq!(old.account.run("cat app.conf; stat -c '%a %u:%g' app.conf").await, expected);
    }
}
