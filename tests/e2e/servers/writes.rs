//! Writes that must change the content and nothing else.

mod keeping;
mod locking;
mod open_files;
mod other_systems;
mod uploads;

use ssh_mcp_tests::*;

async fn unattended() -> Place {
    Place::of(&Account::with_free_sudo().await, json!({"approval": "never"})).await
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "edits": {"old": old, "new": new}})
}

fn write(path: &str, content: &str) -> Value {
    json!({"files": {"path": path, "content": content}})
}

fn upload(local: &str, remote: &str) -> Value {
    json!({"local_path": local, "remote_path": remote})
}

#[track_caller]
fn assert_method(reply: Reply, method: &str) -> Reply {
    assert_eq!(reply.each("writes", "method"), json!([method]), "{}", reply.text);
    reply.ok().says(&method.replace('_', " "))
}

/// Starts a container that has these `-v` options, and gives its name.
async fn container(place: &Place, volumes: &str) -> String {
    let name = unique();
    let run =
        format!("docker run -d --rm --name {name} --network none {volumes} busybox sleep 300");
    place.as_root(&run).await;
    name
}
