//! The clients of monitoring, logging and security tools.

use super::table::{BY_VERB, Program, mild, program, read, reader, risky, routine, unlisted};

pub const PROGRAMS: &[Program] = &[
    program(
        "promtool",
        &[read("check|query"), read("tsdb list|analyze"), mild("test", "tests alerting rules")],
    )
    .reads_with("--syntax-only --start --end --step --time", ""),
    program(
        "amtool logcli grafana-cli influxd datadog-agent netdatacli icingacli filebeat \
         metricbeat vector osqueryi",
        &[
            read("check-config"),
            mild("query|labels|configcheck", "shows what {program} knows"),
            mild("alert|silence query", "shows what {program} knows"),
            routine("test config|output", "checks its settings"),
            BY_VERB,
        ],
    ),
    reader("snmpget snmpwalk snmpbulkwalk snmptable snmpgetnext", "", "-aAclOrtuvxX"),
    program(
        "goaccess logwatch lnav multitail ccze pgbadger zabbix_get sos sosreport",
        &[mild("", "examines logs")],
    ),
    program(
        "lynis rkhunter chkrootkit clamscan freshclam",
        &[unlisted("--remove|--move|--propupd"), mild("", "scans the host")],
    ),
    program("needrestart", &[read("-b ?-k|-l"), read("-r=l ?-b|-k")]).value_options("-r"),
    program(
        "sysbench stress stress-ng fio ioping hyperfine",
        &[risky("", "puts load on the host")],
    ),
    reader(
        "sinfo squeue sacct",
        "-ahlNPRX --me --long --noheader --format --user --state*",
        "-EjopStu",
    ),
    program(
        "newman k6 locust vegeta autocannon",
        &[unlisted("cloud"), routine("", "sends test requests")],
    ),
    program("sbatch qsub", &[routine("!--wrap", "queues the job {}")]),
    program("scontrol", &[read("show|ping|version")]),
];

#[test]
fn examples() {
    super::check(
        "read promtool check config prometheus.yml
        read snmpwalk -v2c -c public switch1
        risky amtool silence add alertname=DiskFull",
    );
}
