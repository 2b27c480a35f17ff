//! The README's first example, in Claude Code with nothing but the README's JSON.

use ssh_mcp_tests::*;

use super::dialect::Dialect;
use super::model::Model;
use super::{PASSWORD, start};

const README: &str = include_str!("../../../README.md");

/// The tool and the arguments of each call that the README shows.
fn calls() -> Vec<(&'static str, Value)> {
    let lines = README.lines().filter_map(|line| line.strip_prefix("→ ")?.split_once(' '));
    lines.map(|(tool, arguments)| (tool, serde_json::from_str(arguments).unwrap())).collect()
}

#[tokio::test]
async fn the_first_example_is_true_for_a_client_with_only_the_pasted_json() {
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

    let [(reading, read), (deleting, delete)] = calls().try_into().unwrap();
    assert_has(&model.call(reading, read).await, "PORT=8080\nDB_PASSWORD=[[secret:");
    let person = async {
        for shown in [
            "deletes /srv/shop/releases/41 recursively",
            "Saved: 603 files under /srv/shop/releases/41.",
            "(603 files",
        ] {
            assert_has(README, shown);
            window.shows(shown).await;
        }
        window.decide("y").await;
    };
    let (seen, ()) = tokio::join!(model.call(deleting, delete), person);
    assert!(!lab::exists("/srv/shop/releases/41").await);

    let id = seen.split("change_id ").nth(1).unwrap().split(',').next().unwrap();
    let undo = ["undo", id];
    let ((_, said), ()) = tokio::join!(rig.run("sshmcpd", &undo), window.decide("y"));
    assert_has(&said, "Undone at 604 paths. No service was reloaded.\n✓ /srv/shop/releases/41");
    assert_eq!(lab::root("ls /srv/shop/releases/41 | wc -l").await, "603");
    assert!(!json!(model.received).to_string().contains(PASSWORD));
}
