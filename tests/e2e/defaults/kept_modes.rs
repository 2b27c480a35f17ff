//! What an upload does, and says, where the host's modes are not the local ones.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use ssh_mcp_tests::*;

fn local(place: &Place, name: &str, mode: u32) {
    place.rig.write(&format!("work/{name}"), "new");
    let path = place.rig.path(&format!("work/{name}"));
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn upload(place: &Place, name: &str, extra: Value) -> Value {
    merged(json!({"local_path": name, "remote_path": place.at(name)}), extra)
}

#[tokio::test]
async fn a_replaced_link_is_named_and_its_secret_stays_private() {
    let place = Place::of(&Account::new().await, json!({})).await;
    place.prepare("mkdir t; echo old >shared; chmod 600 shared; ln -s ../shared t/.env").await;
    local(&place, "t/.env", 0o644);
    let window = place.rig.window().await;
    window.resize(60, 200);
    let call = place.client.begin("ssh_upload", upload(&place, "t", json!({}))).await;
    window.shows(".env, a link to ../shared").await;
    window.approve(call).await.ok().says("links replaced: .env (now mode 600)");
    assert_eq!(place.as_root("stat -c %a t/.env; cat shared t/.env").await, "600\nold\nnew");
}

#[tokio::test]
async fn a_merge_gives_the_mode_and_the_owner_to_equal_files_too() {
    for place in Place::each().await {
        place.prepare("mkdir t; printf new | tee t/a t/b; chmod 755 t/b").await;
        local(&place, "t/a", 0o644);
        local(&place, "t/b", 0o644);
        let merge = async |extra: Value| {
            let call = upload(&place, "t", merged(json!({"merge": true}), extra));
            place.client.call("ssh_upload", call).await.ok()
        };
        let reply = merge(json!({"mode": "755"})).await.says("a from 644 to 755");
        assert_eq!(reply.fields["files"][0]["bytes"], 3);
        assert_eq!(place.as_root("stat -c %a t/a t/b").await, "755\n755");
        merge(json!({"mode": "o-rx"})).await;
        assert_eq!(place.as_root("stat -c %a t/a t/b").await, "750\n750");
        merge(json!({"owner": "root"})).await.says("t/b: the owner was not applied");
    }
}

#[tokio::test]
async fn the_answer_says_if_a_kept_mode_differs_in_what_may_run() {
    for place in Place::each().await {
        place.prepare("mkdir t; echo old | tee t/run t/data; chmod 600 t/data").await;
        local(&place, "t/run", 0o755);
        local(&place, "t/data", 0o644);
        for (name, extra) in [("t/run", json!({})), ("t", json!({})), ("t", json!({"merge": true}))]
        {
            place.as_root("echo old | tee t/run t/data").await;
            let reply = place.client.call("ssh_upload", upload(&place, name, extra)).await.ok();
            let reply = reply.says("kept mode 644; the local file is 755");
            assert!(!reply.text.contains("data"), "{}", reply.text);
        }
        let call = upload(&place, "t/run", json!({"mode": "600"}));
        assert!(!place.client.call("ssh_upload", call).await.ok().text.contains("kept"));
    }
}
