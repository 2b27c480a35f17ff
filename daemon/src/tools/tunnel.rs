//! `ssh_tunnel`.

use anyhow::{Context, ensure};
use async_trait::async_trait;
use ssh_mcp_protocol::tools::tunnel::{Tunnel, TunnelAction, TunnelResult};

use super::Tool;
use crate::inspect::Reader;
use crate::plan::{Endpoint, Step, TunnelStep, TunnelUsers};
use crate::report::Report;
use crate::run::outcome::{Outcome, TunnelChange, TunnelsOutcome};
use crate::support::wording::count;

const MAX_TUNNELS: usize = 64;

#[async_trait]
impl Tool for Tunnel {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let remote = self.remote.as_deref().map(parse_remote).transpose()?;
        let local_port = self.local_port.filter(|port| *port > 0);
        Ok(Step::Tunnel(match self.action {
            TunnelAction::Open => {
                let remote = remote.context("opening a tunnel needs `remote`")?;
                let open = host.call().session.open_tunnels().len();
                ensure!(
                    open < MAX_TUNNELS,
                    "a session keeps at most {MAX_TUNNELS} tunnels; close one first"
                );
                // Only Linux tells who has connected to a port.
                let is_shared = self.shared || !cfg!(target_os = "linux");
                let users = if is_shared { TunnelUsers::All } else { TunnelUsers::Own };
                TunnelStep::Open { remote, local_port, users }
            }
            TunnelAction::Close => TunnelStep::Close { remote, local_port },
            TunnelAction::List => TunnelStep::List,
        }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let Outcome::Tunnels(TunnelsOutcome { change, open }) = outcome else {
            return Err(outcome.unexpected());
        };
        let (mut text, local_port) = match change {
            TunnelChange::Opened { local_port } => (
                format!(
                    "Opened 127.0.0.1:{local_port}. The far end is first tried when something connects.\n"
                ),
                Some(local_port),
            ),
            TunnelChange::Closed { count: closed } => {
                (format!("Closed {}.\n", count(closed as u64, "tunnel")), None)
            }
            TunnelChange::None => (String::new(), None),
        };
        text += &format!("{} open\n", count(open.len() as u64, "tunnel"));
        for tunnel in &open {
            text += &format!("  {tunnel}\n");
        }
        Ok(Report::new(text).with_fields(&TunnelResult { local_port, tunnels: open }))
    }
}

fn parse_remote(text: &str) -> anyhow::Result<Endpoint> {
    let (host, port) = text.trim().rsplit_once(':').unwrap_or(("localhost", text.trim()));
    let bracketed = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let punctuation = if bracketed.is_some() { ":.%" } else { "._-" };
    let host = bracketed.unwrap_or(host);
    let is_name = !host.is_empty()
        && host
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || punctuation.contains(letter));
    match port.parse() {
        Ok(port @ 1..) if is_name => Ok(Endpoint { host: host.to_owned(), port }),
        _ => anyhow::bail!("bad argument `remote`: give host:port, [IPv6]:port or a port"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_an_address_and_nothing_else() {
        for (text, expected) in [
            ("5432", Some("localhost:5432")),
            (" db.internal:80 ", Some("db.internal:80")),
            ("[::1]:80", Some("[::1]:80")),
            ("::1:80", None),
            ("0.0.0.0:1:db:80", None),
            ("db", None),
            ("db:0", None),
            ("db:70000", None),
            (":80", None),
            ("/run/docker.sock", None),
        ] {
            assert_eq!(
                parse_remote(text).ok().map(|remote| remote.to_string()).as_deref(),
                expected
            );
        }
    }
}
