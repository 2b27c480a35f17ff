//! The control programs of web, mail, name and file servers.

use super::table::{BY_VERB, HELP, Program, mild, program, read, risky, routine};

pub const PROGRAMS: &[Program] = &[
    program("haproxy", &[read("-v ?-"), read("-c ?-f|-V|-q|-W")]).value_options("-f"),
    program(
        "caddy",
        &[
            read("version|list-modules|environ|adapt|build-info|help"),
            HELP,
            mild(
                "validate|fmt|hash-password|reload|start|run|file-server",
                "checks, reloads or starts Caddy",
            ),
        ],
    ),
    program(
        "named-checkconf named-checkzone unbound-checkconf testparm doveconf exiqgrep \
         postcat qshape pflogsumm smbstatus varnishstat \
         varnishtop nsd-checkconf dnssec-verify named-journalprint",
        &[read("!-w|-o|-D|-R")],
    ),
    program("varnishlog varnishncsa", &[read("!-w|-D|-R|-P")]),
    program("dnsmasq", &[read("--test")]),
    program(
        "squid",
        &[read("-k=parse|check ?-"), read("-v ?-"), mild("-k=reconfigure|rotate", "reloads Squid")],
    )
    .value_options("-k"),
    program("rsyslogd", &[read("-N"), read("-v ?-")]).value_options("-N"),
    program(
        "postconf",
        &[
            risky("-e|-X|-#|--edit", "changes Postfix's settings"),
            risky(".. *=*", "changes Postfix's settings"),
            read("!-e|-X|-#"),
        ],
    ),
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
                "status|stats_noreset|zonestatus|zone-status|list*|show*|get*|lookup|\
                 dump_cache|check-*",
            ),
            mild(
                "reload|reconfig|flush|flushname|flush_zone|stats",
                "reloads the name server, or empties its cache",
            ),
        ],
    ),
    program("varnishadm", &[read("status|ping|*.list|*.show $")]),
    program("exportfs", &[read("?-v|-s $")]),
    program("pihole", &[read("status|version")]),
    program("lighttpd php-fpm", &[read("-t|-v|-V ?-f|-y")]),
    program("exiqsumm opendkim-testkey svnlook", &[read("")]),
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
    program("traefik", &[read("version $")]),
    program(
        "mongod mongos envoy prometheus alertmanager node_exporter minio",
        &[read("--version ?- $")],
    ),
    program("syslog-ng", &[read("-s|--syntax-only|-V ?-")]),
    program("asterisk", &[read("-V ?-")]).value_options("-x"),
    program(
        "gitea forgejo",
        &[read("admin user|auth list"), routine("dump", "saves a copy of the server's data")],
    ),
    program(
        "svnadmin",
        &[
            read("info|lslocks|lstxns"),
            routine(
                "create|dump|hotcopy|verify !--clean-logs",
                "creates, copies or checks a repository",
            ),
        ],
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
