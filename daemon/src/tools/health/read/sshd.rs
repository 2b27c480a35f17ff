//! sshd's settings as sshd itself resolves them, set against what really listens.

use std::collections::BTreeSet;

use ssh_mcp_protocol::tools::health::{Findings, Sshd};

use super::{sockets, value};
use crate::tools::health::probe::{Cause, Gap, Measured, Readings};
use crate::tools::health::text::joined;

type Ports = BTreeSet<u16>;

pub fn check(readings: &Readings, findings: &mut Findings) -> Option<Sshd> {
    let text = findings.keep("ssh", settings(readings))?;
    let setting = |key| value(text, key, ' ');
    // A ListenAddress may bring a port of its own; sshd prints every one with its port.
    let addresses = text.lines().filter_map(|line| line.strip_prefix("listenaddress "));
    let mut ports: Ports = addresses.filter_map(sockets::port).collect();
    if ports.is_empty() {
        ports.extend(
            text.lines().filter_map(|line| line.strip_prefix("port ")?.parse::<u16>().ok()),
        );
    }
    let socket = socket_ports(readings.stdout("ssh.socket").unwrap_or_default());
    let read = || {
        Some(Sshd {
            port: joined(&ports, ", "),
            permit_root_login: setting("permitrootlogin")?.into(),
            password_auth: setting("passwordauthentication")?.into(),
            pubkey_auth: setting("pubkeyauthentication")?.into(),
            socket_port: (!socket.is_empty()).then(|| joined(&socket, ", ")),
        })
    };
    let sshd = findings.keep("ssh", read().ok_or_else(|| Gap::unclear("sshd -T")))?;

    let flags = &mut findings.red_flags;
    if sshd.permit_root_login == "yes" {
        flags.critical.push("sshd lets root log in by any method (PermitRootLogin yes)".into());
    }
    let prompts = setting("kbdinteractiveauthentication") == Some("yes")
        && setting("usepam") == Some("yes")
        && setting("authenticationmethods").is_none_or(|methods| methods == "any");
    if sshd.password_auth == "yes" {
        flags.critical.push("sshd accepts passwords (PasswordAuthentication yes)".into());
    } else if prompts {
        let flag = "sshd may accept passwords through PAM (KbdInteractiveAuthentication yes)";
        flags.warning.push(flag.into());
    } else {
        flags.ok.push("sshd refuses passwords, outside any Match block".into());
    }
    check_ports(readings, &ports, &socket, findings);
    Some(sshd)
}

fn settings(readings: &Readings) -> Measured<&str> {
    readings.stdout("sshd").map_err(|gap| match gap.cause {
        Cause::Failed | Cause::Forbidden if !readings.is_root() => {
            readings.forbidden("only root can have sshd print its effective settings")
        }
        _ => gap,
    })
}

/// The ports of an active ssh.socket or sshd.socket.
fn socket_ports(text: &str) -> Ports {
    text.split("\n\n")
        .filter(|unit| value(unit, "ActiveState", '=') == Some("active"))
        .flat_map(str::lines)
        .filter_map(|line| sockets::port(line.strip_prefix("Listen=")?.split(' ').next()?))
        .collect()
}

fn check_ports(readings: &Readings, configured: &Ports, socket: &Ports, findings: &mut Findings) {
    let wanted = joined(configured, ", ");
    if !socket.is_empty() {
        if socket != configured {
            let actual = joined(socket, ", ");
            let flag =
                format!("sshd is socket-activated on port {actual}, and ignores its Port {wanted}");
            findings.red_flags.warning.push(flag);
        }
        return;
    }
    let Some(listeners) = findings.keep("ssh.listening", sockets::listeners(readings)) else {
        return;
    };
    let listening: Ports = listeners
        .iter()
        .filter(|one| one.proto == "tcp")
        .filter(|one| sockets::program(one).is_none_or(|program| program.starts_with("sshd")))
        .filter_map(|one| sockets::port(&one.address))
        .collect();
    for port in configured.difference(&listening) {
        findings
            .red_flags
            .warning
            .push(format!("sshd is set to port {port} but does not listen there"));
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
