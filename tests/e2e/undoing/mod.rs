//! Taking back a change.

mod careless;
mod choosing;
mod commands;
mod databases;
mod homes;
mod in_place;
mod interrupted;
mod limits;
mod morning;
mod others;
mod random;
mod rollbacks;
mod store;
mod storm;
mod tools;
mod toolsets;

use ssh_mcp_tests::*;

/// Every name under the directory with its kind, mode, owner, link count, target and content.
const LISTING: &str = r"find . -mindepth 1 \( -type d -printf '%p d %m %U:%G\n' \) \
    -o -printf '%p %y %m %U:%G %n %l\n' | sort; find . -type f -exec md5sum {} + | sort";

fn saving() -> Value {
    json!({"approval": "never", "undo": true})
}

/// Debian and BusyBox, on both of which commands are saved and nothing asks.
async fn places() -> [Place; 2] {
    [Place::of(&Account::new().await, saving()).await, Place::small(lab::BUSYBOX, saving()).await]
}

async fn run_in(place: &Place, command: &str) -> Reply {
    place.client.call("ssh_exec", json!({"command": command, "cwd": place.directory})).await.ok()
}

fn id_of(reply: &Reply) -> String {
    reply.fields["change_id"].as_str().unwrap_or_else(|| panic!("no id: {}", reply.text)).to_owned()
}

async fn undo(client: &Client, change: &Reply) -> Reply {
    client.call("ssh_undo", json!({"id": id_of(change)})).await
}
