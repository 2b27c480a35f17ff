//! sshd's settings as sshd itself resolves them, compared with the ports that really listen.

use std::collections::BTreeSet;

use itertools::Itertools;
use ssh_mcp_protocol::tools::health::{Findings, RedFlags, Sshd};

use crate::probe::{Cause, Gap, Measured, Readings};
use crate::{sockets, value};

type Ports = BTreeSet<u16>;

pub fn check(readings: &Readings, findings: &mut Findings) -> Option<Sshd> {
    let text = &with_lowercase_keys(findings.keep("ssh", settings(readings))?);
    let configured = configured_ports(text);
    let socket = socket_ports(readings.stdout("ssh.socket").unwrap_or_default());
    let sshd = parse(text, &configured, &socket).ok_or_else(|| Gap::unclear("sshd -T"));
    let sshd = findings.keep("ssh", sshd)?;
    flag_logins(&sshd, text, &mut findings.red_flags);
    if socket.is_empty() {
        flag_silent_ports(readings, &configured, findings);
    } else if socket != configured {
        let actual = socket.iter().join(", ");
        let wanted = configured.iter().join(", ");
        let flag =
            format!("sshd is socket-activated on port {actual}, and ignores its Port {wanted}");
        findings.red_flags.warning.push(flag);
    }
    Some(sshd)
}

/// What `sshd -T` printed.
fn settings(readings: &Readings) -> Measured<&str> {
    readings.stdout("sshd").map_err(|gap| match gap.cause {
        Cause::Failed | Cause::Forbidden if !readings.is_root() => {
            readings.forbidden("only root can have sshd print its effective settings")
        }
        _ => gap,
    })
}

/// Since OpenSSH 10.4, sshd prints its keys in mixed case.
fn with_lowercase_keys(text: &str) -> String {
    let settings = text.lines().filter_map(|line| line.split_once(' '));
    settings.map(|(key, value)| format!("{} {value}", key.to_ascii_lowercase())).join("\n")
}

fn parse(text: &str, configured: &Ports, socket: &Ports) -> Option<Sshd> {
    Some(Sshd {
        port: configured.iter().join(", "),
        permit_root_login: value(text, "permitrootlogin", ' ')?.into(),
        password_auth: value(text, "passwordauthentication", ' ')?.into(),
        pubkey_auth: value(text, "pubkeyauthentication", ' ')?.into(),
        socket_port: if socket.is_empty() { None } else { Some(socket.iter().join(", ")) },
    })
}

/// A ListenAddress may have a port of its own, which overrides Port. sshd prints every address
/// with the port that applies, so the addresses are read first.
fn configured_ports(text: &str) -> Ports {
    let addresses = text.lines().filter_map(|line| line.strip_prefix("listenaddress "));
    let ports: Ports = addresses.filter_map(sockets::port).collect();
    if !ports.is_empty() {
        return ports;
    }
    text.lines().filter_map(|line| line.strip_prefix("port ")?.parse().ok()).collect()
}

/// The ports of an active ssh.socket or sshd.socket.
fn socket_ports(text: &str) -> Ports {
    text.split("\n\n")
        .filter(|unit| value(unit, "ActiveState", '=') == Some("active"))
        .flat_map(str::lines)
        .filter_map(|line| sockets::port(line.strip_prefix("Listen=")?.split(' ').next()?))
        .collect()
}

fn flag_logins(sshd: &Sshd, text: &str, flags: &mut RedFlags) {
    if sshd.permit_root_login == "yes" {
        flags.critical.push("sshd lets root log in by any method (PermitRootLogin yes)".into());
    }
    let setting = |key| value(text, key, ' ');
    let pam_may_prompt = setting("kbdinteractiveauthentication") == Some("yes")
        && setting("usepam") == Some("yes")
        && setting("authenticationmethods").is_none_or(|methods| methods == "any");
    if sshd.password_auth == "yes" {
        flags.critical.push("sshd accepts passwords (PasswordAuthentication yes)".into());
    } else if pam_may_prompt {
        let flag = "sshd may accept passwords through PAM (KbdInteractiveAuthentication yes)";
        flags.warning.push(flag.into());
    } else {
        flags.ok.push("sshd refuses passwords, outside any Match block".into());
    }
}

/// Flags each configured port on which sshd does not listen.
fn flag_silent_ports(readings: &Readings, configured: &Ports, findings: &mut Findings) {
    let Some(listeners) = findings.keep("ssh.listening", sockets::listeners(readings)) else {
        return;
    };
    // A listener whose program we may not see could be sshd, so it counts.
    let listening: Ports = listeners
        .iter()
        .filter(|listener| listener.proto == "tcp")
        .filter(|listener| {
            sockets::program(listener).is_none_or(|program| program.starts_with("sshd"))
        })
        .filter_map(|listener| sockets::port(&listener.address))
        .collect();
    for port in configured.difference(&listening) {
        let flag = format!("sshd is set to port {port} but does not listen there");
        findings.red_flags.warning.push(flag);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOUND: &str = "port 22\nlistenaddress [::]:22\npermitrootlogin without-password\n\
                         passwordauthentication no\npubkeyauthentication yes\nusepam yes\n";
    const LISTENING: &str = "tcp LISTEN 0 128 [::]:22 [::]:* users:((\"sshd\",pid=4,fd=3))\n\
                             tcp LISTEN 0 128 [::]:443 [::]:* users:((\"nginx\",pid=5,fd=3))\n";
    const NO_SOCKET: &str =
        "Listen=[::]:22 (Stream)\nActiveState=inactive\n\nActiveState=inactive\n";

    #[test]
    fn each_weak_setting_is_flagged() {
        let socket = |port| {
            format!("ActiveState=inactive\n\nListen=[::]:{port} (Stream)\nActiveState=active\n")
        };
        for (settings, socket, critical, warning) in [
            ("", NO_SOCKET.into(), "", ""),
            ("permitrootlogin yes\n", NO_SOCKET.into(), "PermitRootLogin", ""),
            ("passwordauthentication yes\n", NO_SOCKET.into(), "PasswordAuthentication", ""),
            ("kbdinteractiveauthentication yes\n", NO_SOCKET.into(), "", "through PAM"),
            ("listenaddress 10.0.0.1:443\n", NO_SOCKET.into(), "", "port 443 but does not listen"),
            ("PermitRootLogin yes\n", NO_SOCKET.into(), "PermitRootLogin", ""),
            ("KbdInteractiveAuthentication yes\n", NO_SOCKET.into(), "", "through PAM"),
            ("ListenAddress 10.0.0.1:443\n", NO_SOCKET.into(), "", "port 443 but does not listen"),
            ("", socket(22), "", ""),
            ("", socket(2222), "", "socket-activated on port 2222"),
        ] {
            let readings = Readings::sample(&[
                ("sshd", 0, &format!("{settings}{SOUND}"), ""),
                ("ssh.socket", 0, &socket, ""),
                ("sockets", 0, LISTENING, ""),
            ]);
            let mut findings = Findings::default();
            check(&readings, &mut findings).unwrap();
            let flags = findings.red_flags;
            for (found, expected) in [(flags.critical, critical), (flags.warning, warning)] {
                assert_eq!(found.len(), usize::from(!expected.is_empty()), "{settings}: {found:?}");
                assert!(found.concat().contains(expected), "{settings}: {found:?}");
            }
        }
    }
}
