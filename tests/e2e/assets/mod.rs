//! Taking back more than files, and noticing what cannot be taken back.

mod databases;
mod effects;
mod servers;
mod services;
mod volumes;

use ssh_mcp_tests::*;

async fn unattended(account: &Account, settings: Value) -> Place {
    Place::of(account, merged(json!({"approval": "never"}), settings)).await
}

async fn run(place: &Place, command: &str, more: Value) -> Reply {
    let arguments = json!({"command": command, "cwd": place.directory});
    let reply = place.client.call("ssh_exec", merged(arguments, more)).await.ok();
    reply.stdout();
    reply
}

fn undoing(change: &Reply) -> Value {
    let id =
        change.fields["change_id"].as_str().unwrap_or_else(|| panic!("no id: {}", change.text));
    json!({"id": id, "sudo": change.text.contains("with sudo")})
}

async fn undo(place: &Place, change: &Reply) -> Reply {
    place.client.call("ssh_undo", undoing(change)).await
}

fn confirmed(command: &str) -> String {
    format!("{command} # CONFIRMED-DESTRUCTIVE")
}

/// The screen as one line, without its frame.
fn words_on(window: &Window) -> String {
    window.screen().replace(['│', '┃'], " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

async fn shows_words(window: &Window, words: &str) {
    let is_shown = holds_in_time(async || words_on(window).contains(words)).await;
    assert!(is_shown, "no {words:?} in\n{}", window.screen());
}
