//! Pure parsers of what the probes printed, each with the red-flag rules of its subject.

pub mod certbot;
pub mod certificate;
pub mod containers;
pub mod filesystems;
pub mod firewall;
pub mod journal;
#[cfg(test)]
mod mangled;
pub mod services;
pub mod sockets;
pub mod sshd;
pub mod system;
pub mod updates;
pub mod usage;

/// The value on the first line that starts with `key` and `separator`, unless it is empty.
pub fn value<'a>(text: &'a str, key: &str, separator: char) -> Option<&'a str> {
    text.lines()
        .find_map(|line| line.strip_prefix(key)?.strip_prefix(separator))
        .map(str::trim)
        .filter(|value| !value.is_empty())
}
