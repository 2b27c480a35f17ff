//! The control programs of web, mail, name and file servers.

use super::table::{BY_VERB, Program, mild, program, read, reader, risky, routine};

pub const PROGRAMS: &[Program] = &[
    program("haproxy", &[read("-v ?-"), read("-c ?-f|-V|-q|-W")]).value_options("-f"),
    program(
        "caddy",
        &[
            read("version|list-modules|environ|adapt|build-info|help"),
            risky("reload", "has Caddy apply its settings"),
            mild("validate|fmt|hash-password|start|run|file-server", "checks or starts Caddy"),
        ],
    )
    .reads_with("--pretty", "--config --adapter"),
    reader("named-checkconf named-checkzone unbound-checkconf", "-jpqz", ""),
    reader("testparm smbstatus doveconf postcat", "-abehLnpqsSv", ""),
    reader("varnishstat", "-jlx", "-fIn"),
    program("qshape pflogsumm exiqgrep opendkim-testkey", &[routine("", "examines mail")]),
    program("varnishlog varnishncsa", &[read("!-w|-D|-R|-P")]).reads_with("-bcd", "-FgiInqx"),
    program("dnsmasq", &[read("--test")]).reads_with("", "-C --conf-file"),
    program("rsyslogd", &[read("-N"), read("-v ?-")]).value_options("-N").reads_with("", "-f"),
    program(
        "postconf",
        &[
            risky("-e|-X|-#|--edit", "changes Postfix's settings"),
            risky(".. *=*", "changes Postfix's settings"),
            read("!-e|-X|-#"),
        ],
    )
    .reads_with("-dfFhmMnPx", ""),
    program(
        "postmap postalias newaliases",
        &[read("-q ?-"), mild("!-d", "rebuilds a table for Postfix")],
    )
    .value_options("-q"),
    program("doveadm", &[read("who"), read("user * $"), BY_VERB]),
    program(
        "rndc unbound-control nsd-control knotc pdns_control pdnsutil rec_control",
        &[
            read(
                "status|stats_noreset|zonestatus|zone-status|list-zone|list-all-zones|show-zone|\
                list_forwards|lookup|dump_cache|check-zone",
            ),
            mild(
                "reload|reconfig|flush|flushname|flush_zone|stats",
                "reloads the name server, or empties its cache",
            ),
        ],
    ),
    program("exportfs", &[read("?-v|-s $")]),
    program("lighttpd php-fpm", &[read("-t|-v|-V ?-f|-y")]),
    program(
        "rspamc zmcontrol swanctl ipsec",
        &[read("stat|status|statusall"), read("--list-* ?-")],
    ),
    program(
        "named unbound smbd nmbd varnishd memcached mysqld mariadbd postgres",
        &[read("-V ?- $")],
    ),
    program(
        "nsd keepalived redis-server valkey-server dockerd containerd chronyd",
        &[read("-v ?- $")],
    ),
    program("dovecot", &[read("-n|-a ?- $")]),
    program(
        "mongod mongos envoy prometheus alertmanager node_exporter minio",
        &[read("--version ?- $")],
    ),
];

#[test]
fn examples() {
    super::check(
        "read named-checkzone example.com db.example
        read postconf -n
        change rndc reload
        risky postconf -e relayhost=mail
        risky exportfs -ua",
    );
}
