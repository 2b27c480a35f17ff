//! From what ssh printed when a login failed to its cause, and an error that says what to do.

use super::messages::last_words;
use super::proxy::Proxy;
use crate::config::profiles::Login;
use crate::ssh::error::HostError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    HostKeyChanged,
    HostKeyUnknown,
    /// The credentials were right.
    AccountExpired,
    /// The credentials were turned down.
    Refused,
    /// It holds the keyword of the ssh config that lists such algorithms.
    NoAlgorithm(&'static str),
    /// A jump host took the login, but could not connect to the next host.
    CannotForward,
    /// The connection was closed before the server's greeting.
    Dropped,
    Closed,
    Network,
    Other,
}

/// The first sign that is found applies.
const SIGNS: [(&str, Cause); 19] = [
    ("Host key verification failed", Cause::HostKeyUnknown),
    ("Your account has expired; please contact", Cause::AccountExpired),
    ("Permission denied (", Cause::Refused),
    ("Too many authentication failures", Cause::Refused),
    ("no matching cipher", Cause::NoAlgorithm("Ciphers")),
    ("no matching key exchange method", Cause::NoAlgorithm("KexAlgorithms")),
    ("no matching host key type", Cause::NoAlgorithm("HostKeyAlgorithms")),
    ("no matching MAC", Cause::NoAlgorithm("MACs")),
    ("open failed: ", Cause::CannotForward),
    ("kex_exchange_identification: Connection closed", Cause::Dropped),
    ("kex_exchange_identification: read: Connection reset", Cause::Dropped),
    ("ssh: connect to host", Cause::Network),
    ("Could not resolve hostname", Cause::Network),
    ("timed out", Cause::Network),
    ("banner exchange", Cause::Network),
    ("Connection closed by", Cause::Closed),
    ("Connection reset by", Cause::Closed),
    ("Received disconnect from", Cause::Closed),
    ("Broken pipe", Cause::Closed),
];

pub struct Diagnosis {
    pub cause: Cause,
    /// The jump host or the proxy command that failed. `None` if it was the host itself.
    pub failed_proxy: Option<String>,
    /// The end of what was printed about it.
    words: String,
    /// The command that ssh suggests for a changed host key.
    key_removal: Option<String>,
}

impl Diagnosis {
    pub fn of(stderr: &str, proxy: Option<&Proxy>) -> Self {
        let mut lines: Vec<&str> = stderr.lines().collect();
        let mut closed_behind =
            if proxy.is_some() { remove_closed_proxy_reports(&mut lines) } else { 0 };
        let words = last_words(lines.iter().copied());
        let cause = match SIGNS.iter().find(|(sign, _)| words.contains(sign)) {
            _ if stderr.contains("HOST IDENTIFICATION HAS CHANGED") => Cause::HostKeyChanged,
            Some((_, cause)) => *cause,
            None if lines.is_empty() => Cause::Closed,
            None => Cause::Other,
        };
        // Behind a proxy, a host that ends the login itself causes one of those reports too.
        if cause == Cause::AccountExpired && !words.contains("Connection closed by") {
            closed_behind = closed_behind.saturating_sub(1);
        }
        let failed_proxy = match proxy {
            Some(proxy) if closed_behind > 0 => Some(proxy.name(closed_behind)),
            _ => None,
        };
        let key_removal = lines.iter().find(|line| line.trim().starts_with("ssh-keygen"));
        Self {
            cause,
            failed_proxy,
            words,
            key_removal: key_removal.map(|line| last_words([*line])),
        }
    }

    /// Whether every jump host on the way has accepted its credentials.
    pub fn has_passed_proxy(&self) -> bool {
        self.failed_proxy.is_none() || self.cause == Cause::CannotForward
    }

    /// `refusal_hint` is appended if credentials were refused.
    pub fn error(&self, login: &Login, refusal_hint: &str) -> HostError {
        let who = self.failed_proxy.clone().unwrap_or_else(|| login.to_string());
        let mut words = self.words.clone();
        let is_proxy = self.failed_proxy.is_some();
        let explanation = match self.cause {
            Cause::HostKeyChanged => {
                words = self.key_removal.clone().unwrap_or_else(|| "ssh-keygen -R HOST".into());
                format!(
                    "the host key of {who} has changed, as it would under an attack. If the person \
                     confirms that the host was reinstalled, they can drop the old key with:"
                )
            }
            Cause::HostKeyUnknown => {
                words.clear();
                format!("the host key of {who} is not known; have the person connect once with ssh")
            }
            Cause::AccountExpired => {
                format!("the account on {who} has expired; root can renew it with chage -E.")
            }
            Cause::Refused => {
                words += refusal_hint;
                format!("{who} refused the login; check the user, key or password.")
            }
            Cause::NoAlgorithm(keyword) => format!(
                "{who} and the ssh on this machine have no algorithm in common. Have the person \
                 allow one of those on offer, with `{keyword} +NAME` for that host in ~/.ssh/config."
            ),
            Cause::CannotForward => format!(
                "{who} accepted the login, but did not connect onwards. Check the next host's \
                 address and port as seen from there, and that its sshd allows TCP forwarding."
            ),
            Cause::Dropped => format!(
                "{who} closed the connection before its greeting. It may have too many logins \
                 under way (MaxStartups), or have banned this address."
            ),
            Cause::Closed if is_proxy && words.is_empty() => format!(
                "the connection through {who} was closed, and neither it nor the host said why."
            ),
            Cause::Closed => {
                format!("{who} closed the connection during the login; its sshd's log says why.")
            }
            Cause::Network if is_proxy => {
                format!("the connection to {who} failed; check its address and port.")
            }
            Cause::Network => {
                // That is also how macOS refuses a program that may not use the local network.
                let advice = if cfg!(target_os = "macos") && words.contains("No route to host") {
                    "check the network, and have the person allow their MCP client and sshmcpd under \
                     System Settings, Privacy & Security, Local Network"
                } else {
                    "check the network, host and port"
                };
                return HostError::NoRoute(format!("{login} was not reached; {advice}. {words}"));
            }
            Cause::Other if is_proxy => format!("the connection through {who} ended with:"),
            Cause::Other => return HostError::Other(format!("ssh failed for {login}: {words}")),
        };
        let message = format!("{explanation} {words}").trim_end().to_owned();
        match self.cause {
            Cause::Closed if !is_proxy => HostError::NoRoute(message),
            Cause::CannotForward
            | Cause::Dropped
            | Cause::Closed
            | Cause::Network
            | Cause::Other => HostError::NoRoute(format!("{login} was not reached: {message}")),
            // Other logins through the same proxy are given this error too, so it names no target.
            _ => HostError::Rejected(message),
        }
    }
}

/// An ssh whose proxy has ended reports that in a line or two, which say nothing about the cause.
/// This removes those reports from the end of `lines`, and counts them.
fn remove_closed_proxy_reports(lines: &mut Vec<&str>) -> usize {
    let is_report = |line: &&str| {
        let is_end = ["Connection closed by", "Connection reset by", "banner exchange:"]
            .iter()
            .any(|start| line.starts_with(start));
        is_end && line.contains("UNKNOWN port 65535")
    };
    let is_preface = |line: &&str| line.starts_with("kex_exchange_identification:");
    let mut count = 0;
    while let Some((last, earlier)) = lines.split_last() {
        // At `LogLevel ERROR`, a jump host's ssh prints only the preface.
        let length = if is_report(last) {
            1 + usize::from(earlier.last().is_some_and(is_preface))
        } else if is_preface(last) && earlier.iter().any(|line| !is_preface(line)) {
            1
        } else {
            break;
        };
        lines.truncate(lines.len() - length);
        count += 1;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hop_that_failed_is_found_with_old_and_new_clients() {
        let old = "kex_exchange_identification: Connection closed by remote host\n\
                   Connection closed by UNKNOWN port 65535";
        let new = "Connection closed by UNKNOWN port 65535";
        let refused = "u@x: Permission denied (publickey).";
        let dropped = "kex_exchange_identification: read: Connection reset by peer\n\
                       Connection reset by 10.0.0.1 port 22";
        let expired = "Your account has expired; please contact your system administrator.";
        let unshared = "Unable to negotiate with UNKNOWN port 65535: no matching MAC found.";
        for (lines, cause, hop) in [
            (&[refused][..], Cause::Refused, None),
            (&[refused, old], Cause::Refused, Some("the jump host b")),
            (&[refused, new, new], Cause::Refused, Some("the jump host a")),
            (&[refused, old, old, old], Cause::Refused, Some("a jump host on the way to a")),
            (&[dropped, old, old], Cause::Dropped, Some("the jump host a")),
            (&[unshared], Cause::NoAlgorithm("MACs"), None),
            (&[expired, new], Cause::AccountExpired, None),
            (&[expired, new, old], Cause::AccountExpired, Some("the jump host b")),
        ] {
            let found = Diagnosis::of(&lines.join("\n"), Some(&Proxy::Jump("a,b".into())));
            assert_eq!((found.cause, found.failed_proxy.as_deref()), (cause, hop), "{lines:?}");
        }
    }
}
