//! Answers that are remembered with `a`.

use ssh_mcp_tests::*;

use super::{command_asks, would_ask};

async fn remember(rig: &Rig, call: Value, offer: &str) {
    let (client, mut window) = (rig.client().await, rig.window().await);
    let call = client.begin("ssh_exec", call).await;
    window.shows(offer).await;
    window.decide("a").await;
    call.reply().await.ok();
    window.press("q");
    assert!(window.has_exited().await);
}

#[tokio::test]
async fn an_exact_command_is_remembered_across_restarts_with_all_that_it_was_bound_to() {
    let account = Account::with_free_sudo().await;
    let rig = Rig::with(account.profile(json!({})));
    let call = json!({"command": "touch stamp # PASSWORD=hunter2", "sudo": true});
    remember(&rig, call.clone(), "allows this exact command").await;
    rig.run("sshmcpd", &["stop"]).await;
    assert!(!would_ask(&rig, "ssh_exec", call.clone()).await);
    assert_eq!(rig.audit().last().unwrap()["decided_by"], "remembered");
    assert!(!rig.read("ssh-mcp/answers.json").contains("hunter2"));
    for other in [
        json!({"cwd": "/tmp"}),
        json!({"env": {"A": "b"}}),
        json!({"stdin": "x"}),
        json!({"ask": true}),
        json!({"command": "touch stamp other"}),
    ] {
        assert!(would_ask(&rig, "ssh_exec", merged(call.clone(), other.clone())).await, "{other}");
    }
    for settings in [json!({"rules": {"ask": ["touch"]}}), json!({"host": "127.0.0.2"})] {
        let other = Rig::with(account.profile(settings));
        other.write("ssh-mcp/answers.json", rig.read("ssh-mcp/answers.json"));
        assert!(would_ask(&other, "ssh_exec", call.clone()).await);
    }

    assert_has(&rig.run("sshmcpd", &["rules"]).await.1, "as root  (1 use)");
    assert_eq!(rig.run("sshmcpd", &["rules", "remove", "7"]).await.0, 1);
    assert_eq!(rig.run("sshmcpd", &["rules", "remove", "1"]).await.0, 0);
    assert!(would_ask(&rig, "ssh_exec", call).await);
}

#[tokio::test]
async fn an_unknown_program_is_remembered_by_its_subcommand() {
    let account = Account::new().await;
    account.run("mkdir bin; cp /bin/echo bin/acmectl").await;
    let rig = Rig::with(account.profile(json!({"approval": "risky", "extraPath": ["~/bin"]})));
    remember(&rig, json!({"command": "acmectl probe web"}), "acmectl probe with any plain").await;
    assert!(!command_asks(&rig, "acmectl probe --all db 2>&1 | tail").await);
    for command in [
        "acmectl sync",
        "acmectl probe --restart",
        "acmectl probe 'a; b'",
        "acmectl probe dd",
        "A=b acmectl probe",
        "cd /tmp; acmectl probe",
        "echo x | acmectl probe",
    ] {
        assert!(command_asks(&rig, command).await, "{command}");
    }

    let mut window = rig.window().await;
    window.press("6");
    window.shows("acmectl probe").await;
    window.press("r");
    window.shows("No remembered answers").await;
    window.press("q");
    assert!(window.has_exited().await && command_asks(&rig, "acmectl probe web").await);
}

#[tokio::test]
async fn a_script_is_remembered_by_its_hash() {
    for approval in ["risky", "destructive"] {
        let account = Account::with_free_sudo().await;
        account.run("echo 'touch one' >task.sh").await;
        let rig = Rig::with(account.profile(json!({"approval": approval})));
        let command = "sudo sh task.sh";
        remember(&rig, json!({"command": command}), "while its script is unchanged").await;
        assert!(!command_asks(&rig, command).await);
        account.run("echo 'touch two' >task.sh").await;
        assert!(command_asks(&rig, command).await);
    }
}

#[tokio::test]
async fn a_link_that_leads_elsewhere_now_is_asked_about_again() {
    let account = Account::new().await;
    account.run("mkdir one two; touch one/a two/a; ln -s one at").await;
    let rig = Rig::with(account.profile(json!({})));
    remember(&rig, json!({"command": "rm at/a"}), "allows this exact command").await;
    account.run("ln -sfn two at").await;
    assert!(command_asks(&rig, "rm at/a").await && account.has("two/a").await);
}

#[tokio::test]
async fn what_cannot_be_seen_is_never_offered() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let (client, window) = (rig.client().await, rig.window().await);
    let call = client.begin("ssh_exec", json!({"command": "echo id | sh; rm -f a"})).await;
    window.armed().await;
    assert!(!window.screen().contains("allows"), "{}", window.screen());
    window.deny(call).await.fails("denied");
}

#[tokio::test]
async fn the_first_format_opens_and_a_damaged_file_means_asking() {
    let fixture = include_str!("../../fixtures/answers-1.json");
    let account = Account::with_free_sudo().await;
    let stored = fixture.replace("deploy@web.example.com", &format!("{}@127.0.0.1", account.name));
    for (text, is_sound) in [
        (stored.clone(), true),
        (stored[..stored.len() / 2].to_owned(), false),
        (stored.replace(r#""version": 1"#, r#""version": 9"#), false),
    ] {
        let rig = Rig::with(account.profile(json!({})));
        rig.write("ssh-mcp/answers.json", text);
        for command in ["sudo ss -tln", "sudo touch stamp"] {
            assert_eq!(command_asks(&rig, command).await, !is_sound, "{command}");
        }
        assert_eq!(rig.status().await["warnings"].to_string().contains("corrupt"), !is_sound);
    }
}

#[tokio::test]
async fn a_script_that_a_plan_writes_is_part_of_the_answer() {
    let rig = Rig::with(Account::new().await.profile(json!({})));
    let plan = |script: &str| {
        let write = super::step("ssh_file_write", super::write("task.sh", script));
        json!({"steps": [write, super::run("sh task.sh")]})
    };
    let (client, window) = (rig.client().await, rig.window().await);
    let call = client.begin("ssh_plan", plan("rm -rf cache")).await;
    window.decide("a").await;
    call.reply().await.ok();
    client.call("ssh_plan", plan("rm -rf cache")).await.ok();
    window.deny(client.begin("ssh_plan", plan("rm -rf uploads")).await).await.fails("denied");
}
