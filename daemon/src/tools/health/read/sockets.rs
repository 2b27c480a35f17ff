//! Listening sockets, from `ss` or `netstat`, and addresses from `ip`.

use std::collections::BTreeMap;

use ssh_mcp_protocol::tools::health::{Listener, Port};

use crate::tools::health::probe::{Measured, Readings};

const WELL_KNOWN: [(u16, &str); 8] = [
    (22, "ssh"),
    (80, "http"),
    (443, "https"),
    (3306, "mysql"),
    (5432, "postgresql"),
    (6379, "redis"),
    (9000, "php-fpm"),
    (27017, "mongodb"),
];

/// TCP first, then by port.
pub fn listeners(readings: &Readings) -> Measured<Vec<Listener>> {
    let reading = readings.finished("sockets")?;
    let mut listeners: Vec<Listener> = reading.stdout.lines().filter_map(listener).collect();
    // Where ss may not ask the kernel, it prints its header, complains and succeeds.
    let is_quiet = reading.status == Some(0) && reading.stderr.is_empty();
    if listeners.is_empty() && !(is_quiet && reading.stdout.contains("Local Address")) {
        return Err(readings.complaint("sockets", reading));
    }
    listeners.sort_by_key(|one| (one.proto.clone(), port(&one.address), one.address.clone()));
    listeners.dedup();
    Ok(listeners)
}

fn listener(line: &str) -> Option<Listener> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let proto = ["tcp", "udp"].into_iter().find(|proto| line.starts_with(proto))?;
    let is_netstat = words.get(1)?.parse::<u64>().is_ok();
    let (address, pid_program) = if is_netstat {
        let owner = words.iter().skip(5).find(|word| word.contains('/'));
        (words.get(3)?, owner.map(|owner| owner.trim_end_matches(':').to_owned()))
    } else {
        (words.get(4)?, owner_in_ss(line))
    };
    port(address)?;
    Some(Listener { proto: proto.into(), address: (*address).into(), pid_program })
}

/// The first of `users:(("nginx",pid=44,fd=5),…)`.
fn owner_in_ss(line: &str) -> Option<String> {
    let (program, rest) = line.split_once("users:((\"")?.1.split_once("\",")?;
    Some(format!("{}/{program}", rest.trim_start_matches("pid=").split(',').next()?))
}

pub fn port(address: &str) -> Option<u16> {
    address.rsplit_once(':')?.1.parse().ok()
}

pub fn program(listener: &Listener) -> Option<&str> {
    Some(listener.pid_program.as_ref()?.split_once('/')?.1)
}

/// Each TCP port once, under its usual name, else that of its program.
pub fn ports(listeners: &[Listener]) -> Vec<Port> {
    let mut programs = BTreeMap::<u16, Option<&str>>::new();
    for listener in listeners.iter().filter(|listener| listener.proto == "tcp") {
        if let Some(port) = port(&listener.address) {
            let known = programs.entry(port).or_default();
            *known = known.or(program(listener));
        }
    }
    let named = |(port, program): (u16, Option<&str>)| {
        let usual = WELL_KNOWN.iter().find(|(known, _)| *known == port).map(|(_, name)| *name);
        Port { port: port.to_string(), service: usual.or(program).unwrap_or("unknown").into() }
    };
    programs.into_iter().map(named).collect()
}

/// One entry for each interface, with its addresses.
pub fn interfaces(readings: &Readings) -> Measured<Vec<String>> {
    let mut interfaces = Vec::<(&str, String)>::new();
    for line in readings.stdout("interfaces")?.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, name, "inet" | "inet6", address, ..] = words[..] else { continue };
        match interfaces.iter_mut().find(|(known, _)| *known == name) {
            Some((_, addresses)) => addresses.extend([" ", address]),
            None => interfaces.push((name, address.to_owned())),
        }
    }
    Ok(interfaces.into_iter().map(|(name, addresses)| format!("{name} {addresses}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_ss_and_netstat_are_read() {
        for (line, expected) in [
            (
                r#"tcp LISTEN 0 511 [::]:80 [::]:* users:(("nginx",pid=4,fd=6),("nginx",pid=3,fd=6))"#,
                Some("tcp [::]:80 4/nginx"),
            ),
            (r#"tcp LISTEN 0 128 :::22 :::* users:(("sshd",901,4))"#, Some("tcp :::22 901/sshd")),
            ("udp UNCONN 0 0 127.0.0.53%lo:53 0.0.0.0:*", Some("udp 127.0.0.53%lo:53 -")),
            ("tcp6 0 0 :::22 :::* LISTEN 7/sshd: /usr/sbin", Some("tcp :::22 7/sshd")),
            ("tcp 0 0 0.0.0.0:2210 0.0.0.0:* LISTEN -", Some("tcp 0.0.0.0:2210 -")),
            ("udp 0 0 0.0.0.0:68 0.0.0.0:* 55/udhcpc", Some("udp 0.0.0.0:68 55/udhcpc")),
            ("Proto Recv-Q Send-Q Local Address Foreign Address State", None),
        ] {
            let row = listener(line).map(|row| {
                format!(
                    "{} {} {}",
                    row.proto,
                    row.address,
                    row.pid_program.as_deref().unwrap_or("-")
                )
            });
            assert_eq!(row.as_deref(), expected);
        }
    }

    #[test]
    fn a_port_on_two_addresses_counts_once() {
        let text = "tcp 0 0 :::8080 :::* LISTEN 9/java\ntcp 0 0 0.0.0.0:8080 0.0.0.0:* LISTEN -\n\
                    tcp 0 0 :::22 :::* LISTEN -\ntcp 0 0 :::81 :::* LISTEN -\nudp 0 0 :::53 :::*\n";
        let ports = ports(&listeners(&Readings::sample(&[("sockets", 0, text, "")])).unwrap());
        let ports: Vec<_> =
            ports.iter().map(|one| format!("{} {}", one.port, one.service)).collect();
        assert_eq!(ports, ["22 ssh", "81 unknown", "8080 java"]);
    }

    #[test]
    fn an_empty_table_counts_only_if_nothing_went_wrong() {
        let header = "Netid State Recv-Q Send-Q Local Address:Port Peer Address:Port\n";
        let read = |stdout, stderr| listeners(&Readings::sample(&[("sockets", 0, stdout, stderr)]));
        assert_eq!(read(header, ""), Ok(Vec::new()));
        assert!(read(header, "Cannot open netlink socket: Permission denied").is_err());
        assert!(read("", "").is_err());
    }

    #[test]
    fn addresses_are_gathered_by_interface() {
        let text = "1: lo: <LOOPBACK,UP> mtu 65536\n1: lo    inet 127.0.0.1/8 scope host lo\n\
                    1: lo    inet6 ::1/128 scope host\n2: eth0    inet 10.0.0.5/24 brd 10.0.0.255\n";
        assert_eq!(
            interfaces(&Readings::sample(&[("interfaces", 0, text, "")])).unwrap(),
            ["lo 127.0.0.1/8 ::1/128", "eth0 10.0.0.5/24"]
        );
    }
}
