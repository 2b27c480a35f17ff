//! Firewalls. Almost any change to one can cut the connection.

use super::table::{Program, change, destructive, mild, program, read};
use crate::{Class, args::Args, walk::Call, word::Word};

const FIREWALL: &str = "changes the firewall";
const CHECKS: &str = "checks firewall rules without applying them";
const SAVES: &str = "saves the firewall's rules";

pub const PROGRAMS: &[Program] = &[
    program(
        "iptables ip6tables iptables-legacy iptables-nft ebtables arptables",
        &[
            read(
                "-L|-S|--list|--list-rules ?-n|-v|-x|-t|-w|--line-numbers|--numeric|--verbose|\
                 --table",
            ),
            mild("-C|--check", CHECKS),
            destructive("", FIREWALL),
        ],
    )
    .value_options("-t --table"),
    program("iptables-save ip6tables-save", &[read("?-t|-c|-f|--table|--counters")])
        .value_options("-t -f")
        .output_options("-f|--file"),
    program(
        "iptables-restore ip6tables-restore iptables-apply",
        &[mild("-t|--test", CHECKS), destructive("", FIREWALL)],
    ),
    program("netfilter-persistent", &[mild("save", SAVES), destructive("", FIREWALL)]),
    program(
        "nft",
        &[
            read("list ?-a|-n|-j|-s|-t").and_judge(further_commands),
            mild("-c|--check", CHECKS),
            change("list*", further_commands),
            destructive("", FIREWALL),
        ],
    ),
    program(
        "ufw",
        &[
            read("status|show|version"),
            read("app list|info"),
            mild("--dry-run", CHECKS),
            mild("logging", "sets what the firewall logs"),
            destructive("", FIREWALL),
        ],
    ),
    program(
        "firewall-cmd",
        &[
            read("?--state|--list-*|--get-*|--query-*|--info-*|--zone|--permanent"),
            destructive("", FIREWALL),
        ],
    ),
    program("ipset", &[read("list|test ?-n|-t"), mild("save", SAVES), destructive("", FIREWALL)]),
    program("csf shorewall pfctl", &[destructive("", FIREWALL)]),
    program(
        "fail2ban-client",
        &[
            read("status|get|ping|banned|version|stats"),
            read("-t|-d ?- $"),
            destructive(".. banip|stop", "changes who is banned"),
        ],
    ),
];

/// `nft` joins its words and then splits them into commands.
fn further_commands(call: &mut Call, args: &Args, _: &[Word]) {
    if args.operands.iter().any(|word| word.text.contains([';', '\n'])) {
        call.mark(Class::Destructive, FIREWALL);
    }
}

#[test]
fn examples() {
    super::check(
        "read iptables -S INPUT
        destructive iptables -F
        read iptables -t nat -nvL
        read ufw status numbered
        destructive iptables -L -Z
        destructive nft 'list ruleset; flush ruleset'
        destructive ufw enable",
    );
}
