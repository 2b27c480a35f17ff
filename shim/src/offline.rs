//! The two tools whose answer can be "not running", which must not start a daemon to say so.

use serde_json::Value;
use ssh_mcp_protocol::connect;
use ssh_mcp_protocol::notes::Notes;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::Answer;

const NOT_RUNNING: &str = "sshmcpd is not running.";

/// `None` if the request is the daemon's to answer.
pub async fn answer(paths: &Paths, name: &str, arguments: &str) -> Option<Answer> {
    let is_stopped = async || matches!(connect::running_daemon(paths).await, Ok(None));
    match name {
        "stop_server" if is_stopped().await => Some(Answer::new(NOT_RUNNING)),
        "status" if is_stopped().await => status(paths, arguments),
        _ => None,
    }
}

fn status(paths: &Paths, arguments: &str) -> Option<Answer> {
    let arguments: Value = serde_json::from_str(arguments).ok()?;
    let notes = match Notes::read(&paths.notes()) {
        Ok(notes) => notes.listing(arguments["host"].as_str()),
        Err(error) => format!("{} cannot be read: {error}", paths.notes().display()),
    };
    Some(Answer::new(format!("{NOT_RUNNING} It starts with the next call that needs it.\n{notes}")))
}
