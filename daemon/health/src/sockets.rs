//! Listening sockets, from `ss` or `netstat`, and addresses from `ip`.

use std::collections::BTreeMap;

use ssh_mcp_protocol::tools::health::{Listener, Port};

use crate::probe::{Measured, Readings};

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

/// The listening sockets: TCP before UDP, and each in order of port.
pub fn listeners(readings: &Readings) -> Measured<Vec<Listener>> {
    let reading = readings.finished("sockets")?;
    let mut listeners: Vec<Listener> = reading.stdout.lines().filter_map(listener).collect();
    // If ss may not ask the kernel, it prints its header, complains and still succeeds.
    let is_trustworthy = reading.status == Some(0)
        && reading.stderr.is_empty()
        && reading.stdout.contains("Local Address");
    if listeners.is_empty() && !is_trustworthy {
        return Err(readings.complaint("sockets", reading));
    }
    listeners.sort_by_key(|one| (one.proto.clone(), port(&one.address), one.address.clone()));
    listeners.dedup();
    Ok(listeners)
}

fn listener(line: &str) -> Option<Listener> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let proto = ["tcp", "udp"].into_iter().find(|proto| line.starts_with(proto))?;
    // The second column is a queue's length in netstat, and the socket's state in ss.
    let is_netstat = words.get(1)?.parse::<u64>().is_ok();
    let address = if is_netstat { words.get(3)? } else { words.get(4)? };
    // A row whose address has no port was not understood.
    port(address)?;
    let pid_program = if is_netstat { owner_in_netstat(&words) } else { owner_in_ss(line) };
    Some(Listener { proto: proto.into(), address: (*address).into(), pid_program })
}

/// `PID/PROGRAM`, which follows the addresses and, for TCP, the state.
fn owner_in_netstat(words: &[&str]) -> Option<String> {
    let owner = words.iter().skip(5).find(|word| word.contains('/'))?;
    Some(owner.trim_end_matches(':').to_owned())
}

/// `PID/PROGRAM` for the first process in `users:(("nginx",pid=44,fd=5),…)`.
fn owner_in_ss(line: &str) -> Option<String> {
    let (_, users) = line.split_once("users:((\"")?;
    let (program, rest) = users.split_once("\",")?;
    let pid = rest.trim_start_matches("pid=").split(',').next()?;
    Some(format!("{pid}/{program}"))
}

pub fn port(address: &str) -> Option<u16> {
    let (_, port) = address.rsplit_once(':')?;
    port.parse().ok()
}

pub fn program(listener: &Listener) -> Option<&str> {
    let (_, program) = listener.pid_program.as_ref()?.split_once('/')?;
    Some(program)
}

/// Each TCP port once, named after its usual service or else after the program that listens.
pub fn ports(listeners: &[Listener]) -> Vec<Port> {
    let mut programs = BTreeMap::<u16, Option<&str>>::new();
    for listener in listeners.iter().filter(|listener| listener.proto == "tcp") {
        if let Some(port) = port(&listener.address) {
            let known = programs.entry(port).or_default();
            *known = known.or(program(listener));
        }
    }
    let mut ports = Vec::new();
    for (port, program) in programs {
        let service = match WELL_KNOWN.iter().find(|(known, _)| *known == port) {
            Some((_, service)) => service,
            None => program.unwrap_or("unknown"),
        };
        ports.push(Port { port: port.to_string(), service: service.into() });
    }
    ports
}

/// One entry for each interface, with its addresses.
pub fn interfaces(readings: &Readings) -> Measured<Vec<String>> {
    let mut interfaces = Vec::<(&str, String)>::new();
    for line in readings.stdout("interfaces")?.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, name, "inet" | "inet6", address, ..] = words[..] else { continue };
        match interfaces.iter_mut().find(|(known, _)| *known == name) {
            Some((_, addresses)) => *addresses += &format!(" {address}"),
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
