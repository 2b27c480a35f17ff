//! The scene of the README's picture, in Claude Code with nothing but the README's JSON.

use ssh_mcp_tests::*;

use super::dialect::Dialect;
use super::model::Model;
use super::{PASSWORD, start};

const README: &str = include_str!("../../../README.md");

#[tokio::test]
async fn masks_questions_and_undo_work_for_a_client_with_only_the_pasted_json() {
    let account = Account::new().await;
    lab::root(&format!("rm -rf /srv/shop; install -d -o {} /srv/shop", account.name)).await;
    account
        .run(&format!(
            "cd /srv/shop; printf 'PORT=8080\\nDB_PASSWORD={PASSWORD}\\n' >.env
             mkdir -p releases/41; cd releases/41; seq 603 | xargs touch"
        ))
        .await;
    let rig = Rig::plain(json!({}));
    rig.set_profiles(json!({"profiles": {"web": {"host": "127.0.0.1", "username": account.name}}}));
    rig.set_ssh_config(&format!("IdentityFile {}", lab::key().display()));
    let pasted = README.split("```json\n").nth(1).unwrap().split("```").next().unwrap();
    rig.write("home/.claude.json", pasted);
    // This stands for the person's yes to the client's own prompt.
    rig.write("home/.claude/settings.json", r#"{"permissions": {"allow": ["mcp__ssh"]}}"#);
    let window = rig.window().await;
    let mut model = Model::start(Dialect::Claude).await;
    let _process = start(Dialect::Claude, &rig, &model);
    model.next_request().await;

    let read = json!({"profile": "web", "path": "/srv/shop/.env"});
    let delete = json!({"profile": "web", "command": "rm -rf /srv/shop/releases/41"});
    assert_has(&model.call("ssh_file_read", read).await, "PORT=8080\nDB_PASSWORD=[[secret:");
    let person = async {
        for shown in [
            "deletes /srv/shop/releases/41 recursively",
            "Saved: 603 files under /srv/shop/releases/41.",
            "(603 files",
        ] {
            window.shows(shown).await;
        }
        window.decide("y").await;
    };
    let (seen, ()) = tokio::join!(model.call("ssh_exec", delete), person);
    assert!(!lab::exists("/srv/shop/releases/41").await);

    let id = seen.split("change_id ").nth(1).unwrap().split(',').next().unwrap();
    let undo = ["undo", id];
    let ((_, said), ()) = tokio::join!(rig.run("sshmcpd", &undo), window.decide("y"));
    assert_has(&said, "Undone at 604 paths. No service was reloaded.\n✓ /srv/shop/releases/41");
    assert_eq!(lab::root("ls /srv/shop/releases/41 | wc -l").await, "603");
    assert!(!json!(model.received).to_string().contains(PASSWORD));
}
