//! Parsers of what the health probes printed on a host, one for each subject. None of them does any I/O.
//!
//! A `check` function also records red flags in the `Findings`. If it cannot measure its subject,
//! it records the reason there under the name of the result's field, and returns `None`.

pub mod certbot;
pub mod certificate;
pub mod containers;
mod df;
pub mod effects;
pub mod filesystems;
pub mod firewall;
pub mod journal;
#[cfg(test)]
mod mangled;
mod mounts;
pub mod probe;
mod restarts;
pub mod services;
pub mod sockets;
pub mod sshd;
pub mod system;
pub mod unit;
pub mod updates;
pub mod usage;
pub mod user_units;

use ssh_mcp_protocol::wording::{first_lines, size};

/// For a result's fields, in which nothing is a bare 0, as in `df -h`.
pub fn size_of_kib(kib: u64) -> String {
    if kib == 0 { "0".into() } else { size(kib.saturating_mul(1024)) }
}

/// The first `limit` lines that are not blank, and how many more there are.
pub fn head(text: &str, limit: usize) -> String {
    first_lines(text.lines().map(str::trim_end).filter(|line| !line.is_empty()), limit)
}

/// The value on the first line that starts with `key` and `separator`, unless it is empty.
fn value<'a>(text: &'a str, key: &str, separator: char) -> Option<&'a str> {
    let rest = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(separator))?;
    let value = rest.trim();
    if value.is_empty() { None } else { Some(value) }
}
