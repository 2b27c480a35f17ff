//! The documents that a client can read: known hosts, the profiles in use, and an example.

use rmcp::model::Resource;
use serde_json::json;
use ssh_mcp_protocol::notes::{CAVEAT, Notes};
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::Request;

use crate::link::Link;

pub const HOSTS: &str = "ssh-mcp://hosts";
const SUDO_PROXY_HOSTS: &str = "sudo-proxy://hosts";
const PROFILES: &str = "ssh://profiles/current";
const EXAMPLE: &str = "ssh://profiles/example";

const JSON: &str = "application/json";
const MARKDOWN: &str = "text/markdown";

pub fn list() -> Vec<Resource> {
    [
        (HOSTS, "Known hosts", JSON),
        (PROFILES, "Profiles in use", JSON),
        (EXAMPLE, "How to write a profile", MARKDOWN),
    ]
    .map(|(uri, name, media_type)| Resource::new(uri, name).with_mime_type(media_type))
    .into()
}

/// The text and its media type. `None` if there is no such resource.
pub async fn read(
    uri: &str,
    paths: &Paths,
    link: &Link,
    client: impl FnOnce() -> String,
) -> Option<(Result<String, String>, &'static str)> {
    Some(match uri {
        HOSTS | SUDO_PROXY_HOSTS => (hosts(paths), JSON),
        PROFILES => {
            let answer = link.call(client, Request::Profiles, |_| std::future::ready(())).await;
            (if answer.is_error { Err(answer.text) } else { Ok(answer.text) }, JSON)
        }
        EXAMPLE => (Ok(include_str!("example.md").to_owned()), MARKDOWN),
        _ => return None,
    })
}

fn hosts(paths: &Paths) -> Result<String, String> {
    let path = paths.notes();
    let notes = Notes::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(format!("{:#}", json!({"about": CAVEAT, "hosts": notes.hosts})))
}
