//! The documents that a client can read: known hosts, the profiles in use, and an example.

use rmcp::ErrorData;
use rmcp::model::Resource;
use serde_json::json;
use ssh_mcp_protocol::notes::{CAVEAT, Notes};
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::{Request, SessionInfo};

use crate::link::Link;

pub const HOSTS: &str = "ssh-mcp://hosts";
/// sudo-proxy's name for the same document. It can be read, but is not listed.
const SUDO_PROXY_HOSTS: &str = "sudo-proxy://hosts";
const PROFILES: &str = "ssh://profiles/current";
const EXAMPLE: &str = "ssh://profiles/example";

const JSON: &str = "application/json";
const MARKDOWN: &str = "text/markdown";

pub struct Document {
    pub text: String,
    pub media_type: &'static str,
}

pub fn list() -> Vec<Resource> {
    vec![
        Resource::new(HOSTS, "Known hosts").with_mime_type(JSON),
        Resource::new(PROFILES, "Profiles in use").with_mime_type(JSON),
        Resource::new(EXAMPLE, "How to write a profile").with_mime_type(MARKDOWN),
    ]
}

pub async fn read(
    uri: &str,
    paths: &Paths,
    link: &Link,
    session: impl Fn() -> SessionInfo,
) -> Result<Document, ErrorData> {
    match uri {
        HOSTS | SUDO_PROXY_HOSTS => hosts(paths),
        PROFILES => profiles(link, session).await,
        EXAMPLE => Ok(Document { text: include_str!("example.md").into(), media_type: MARKDOWN }),
        _ => Err(ErrorData::resource_not_found(format!("there is no resource {uri:?}"), None)),
    }
}

fn hosts(paths: &Paths) -> Result<Document, ErrorData> {
    let path = paths.notes();
    let notes = Notes::read(&path)
        .map_err(|error| ErrorData::internal_error(format!("{}: {error}", path.display()), None))?;
    let text = format!("{:#}", json!({"about": CAVEAT, "hosts": notes.hosts}));
    Ok(Document { text, media_type: JSON })
}

async fn profiles(link: &Link, session: impl Fn() -> SessionInfo) -> Result<Document, ErrorData> {
    let answer = link.call(session, Request::Profiles, drop, &Default::default()).await;
    if answer.is_error {
        return Err(ErrorData::internal_error(answer.text, None));
    }
    Ok(Document { text: answer.text, media_type: JSON })
}
