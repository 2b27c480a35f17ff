//! Init systems, power, and the control programs of common servers.

use super::{
    processes::report_stops,
    table::{
        Program, destructive, judged_by, mild, program, read, reader, refuse, risky, routine,
        unlisted,
    },
};
use crate::{Class, Stop, args::Args, pattern::matches, walk::Call, word::Word};

const POWER: &str = "shuts down or restarts the host";

/// Restarting one of these with a bad configuration cuts the way back in.
const ACCESS_SERVICES: &str = "\
    networking* network network.service NetworkManager* systemd-networkd* firewalld* nftables* \
    iptables* ufw* dbus* ssh sshd ssh.* sshd.*";

pub const PROGRAMS: &[Program] = &[
    program("reboot halt poweroff kexec", &[refuse("", POWER)]),
    program(
        "shutdown",
        &[mild("-c ?-", "cancels a shutdown"), read("--show ?-"), refuse("", POWER)],
    ),
    program(
        "init telinit",
        &[mild("q|Q|u|U", "has init read its settings again"), refuse("", POWER)],
    ),
    program("pm-suspend pm-hibernate rtcwake", &[refuse("", "suspends the host")]),
    program(
        "systemctl",
        &[
            read("$"),
            read("status|show|cat|is-*|list-*|get-default|show-environment|help|whoami"),
            refuse(
                "reboot|poweroff|halt|kexec|soft-reboot|suspend*|hibernate|hybrid-sleep|rescue|\
                 emergency|isolate|exit|switch-root",
                POWER,
            ),
            refuse(
                "start|restart .. reboot.target|poweroff.target|halt.target|shutdown.target|\
                 rescue.target|emergency.target",
                POWER,
            ),
            mild("kill -s|--signal=HUP|SIGHUP|USR1|SIGUSR1", "has {} reload"),
            destructive("stop|kill|freeze", "stops {}").and_judge(stop_units),
            destructive("disable|mask", "keeps {} from starting").and_judge(stop_units),
            destructive(
                "clean|revert|set-default|preset-all",
                "discards the state or settings of {}",
            ),
            read("log-level|log-target|service-watchdogs $"),
            read("service-log-level|service-log-target * $"),
            risky(
                "restart|try-restart|reload-or-restart|try-reload-or-restart|condrestart|\
                 force-reload",
                "restarts {}",
            )
            .and_judge(restart_units),
            mild("start", "starts {}"),
            risky("reload", "reloads {}"),
            mild("enable|reenable|unmask|link", "lets {} start with the host"),
            mild("daemon-reload", "has systemd read its units again"),
            mild("reset-failed", "forgets that units have failed"),
            unlisted(""),
        ],
    )
    .switches(
        "--user --system --no-pager --failed --all -a -l --full -q --quiet --no-legend \
         --plain --now --no-block --value -f --force -r --recursive --reverse --before \
         --after --global --no-ask-password --show-types --with-dependencies",
    )
    .value_options("-s -H -M --signal --host --machine")
    .reads_with(
        "$ -alqr --user --system --no-* --failed --all --full --quiet --plain --value --recursive \
         --reverse --before --after --show-types --with-dependencies --timestamp --legend",
        "-noPpt --type --state --property --lines --output",
    ),
    program("service rc-service invoke-rc.d", &[read("--status-all $"), judged_by("", service)]),
    program(
        "update-rc.d rc-update chkconfig",
        &[
            read("--list"),
            read("show"),
            mild(".. on|enable|defaults|add", "lets a service start with the host"),
            destructive(".. off|disable|remove|del|delete", "keeps a service from starting"),
        ],
    ),
    program(
        "journalctl",
        &[
            destructive("--vacuum-size|--vacuum-time|--vacuum-files", "deletes old logs"),
            read(
                "!--vacuum-size|--vacuum-time|--vacuum-files|--rotate|--flush|--sync|\
                 --relinquish-var|--smart-relinquish-var|--setup-keys|--update-catalog|\
                 --cursor-file",
            ),
            mild("", "has the journal write out or rotate its files"),
        ],
    )
    .reads_with(
        "-abefklmNqrx --no-* --system --user --boot --dmesg --follow --reverse --catalog \
         --pager-end --all --full --quiet --utc --merge --disk-usage --list-boots --verify \
         --header --show-cursor --case-sensitive",
        "-cDFgnopStuU --unit --user-unit --since --until --lines --grep --priority --output \
         --output-fields --identifier --facility --field --cursor --after-cursor --directory \
         --file --namespace",
    ),
    program(
        "loginctl",
        &[
            read("$"),
            read("list-*|show-*|*-status"),
            mild("enable-linger", "lets a user's services run without a login"),
            destructive("terminate-*|kill-*", "ends the sessions of {}"),
        ],
    )
    .reads_with("-al --all --value --no-pager --no-legend", "-p --property"),
    program(
        "nginx openresty",
        &[
            destructive("-s=stop|quit", "stops nginx"),
            read("-v|-V ?-"),
            read("-t|-T ?-q"),
            mild("-t|-T !-s", "tests nginx's configuration"),
            risky("-s=reload", "reloads nginx"),
            mild("-s=reopen", "has nginx open its logs again"),
            mild("!-s", "starts nginx"),
            unlisted(""),
        ],
    )
    .value_options("-s -c -g -p"),
    program(
        "apachectl apache2ctl httpd apache2",
        &[
            destructive("stop|graceful-stop", "stops Apache"),
            destructive("-k=stop|graceful-stop", "stops Apache"),
            read("configtest|status|fullstatus"),
            read("-t|-S|-M|-v|-V|-l|-L ?-D $"),
            mild("-t|-S|-M|-L|-l !-k", "tests Apache's configuration"),
            risky("graceful", "reloads Apache"),
            risky("-k=graceful", "reloads Apache"),
            mild("start", "starts Apache"),
            mild("-k=start", "starts Apache"),
            unlisted(""),
        ],
    )
    .value_options("-k -f -D"),
    program("a2dissite", &[destructive("", "takes the site {} offline")]),
    program("a2dismod a2disconf phpdismod", &[risky("", "turns off {} for the next reload")]),
    program(
        "sshd",
        &[read("-t|-T|-G|-V ?-C"), mild("-t|-T", "tests sshd's configuration"), unlisted("")],
    )
    .value_options("-C"),
    program("postsuper", &[destructive("-d", "deletes queued mail")]),
    program(
        "postfix",
        &[
            destructive("stop|abort", "stops Postfix"),
            read("status"),
            mild("check|reload|start|flush", "checks, reloads or starts Postfix"),
            unlisted(""),
        ],
    ),
    program("postqueue mailq", &[read("?-p|-j $"), mild("-f|-i|-s", "sends queued mail")])
        .runs_unconfined(),
    program(
        "exim exim4",
        &[
            destructive("-Mrm", "deletes queued mail"),
            read("-bp|-bpc|-bpr|-bV|-bP|-bt|-Mvh|-Mvb|-Mvl ?-"),
        ],
    )
    .single_dash(),
    program("a2ensite a2enmod a2enconf phpenmod", &[mild("", "turns on {} for the next reload")]),
    reader("a2query rc-status", "-acmMsv", ""),
    program("coredumpctl", &[read("$"), read("list|info"), routine("dump", "saves a core dump")])
        .value_options("-o --output")
        .output_options("-o|--output")
        .reads_with("-r --no-pager --no-legend --reverse", "-nSU --since --until"),
    program("machinectl bootctl", &[read("$"), read("list|list-images|status|show")])
        .reads_with("-al --no-pager", ""),
];

fn stop_units(call: &mut Call, args: &Args, units: &[Word]) {
    let user = args.has_exactly("--user");
    report_stops(call, units, |names| Stop::Units { names, user }, Stop::Unknown);
}

/// A restart is only risky, unless it may hit many units or one that access depends on.
fn restart_units(call: &mut Call, args: &Args, units: &[Word]) {
    // A plain `$unit` is taken to name one unit. A glob or a command's output may name any number.
    let may_be_many = |unit: &Word| {
        unit.printed_by.is_some() || (!unit.is_exact() && !unit.text.starts_with('$'))
    };
    if let Some(unit) = units.iter().find(|unit| may_be_many(unit)) {
        call.mark(Class::Destructive, format!("restarts whatever {} turns out to be", unit.text));
        stop_units(call, args, units);
    } else if let Some(unit) = units.iter().find(|unit| matches(ACCESS_SERVICES, &unit.text)) {
        call.mark(Class::Destructive, format!("restarts {}, which can cut off access", unit.text));
    }
}

/// Judges `service NAME ACTION`.
fn service(call: &mut Call, args: &Args, operands: &[Word]) {
    let unit = operands.get(..1).unwrap_or_default();
    if args.operand(1) != "status"
        || args.may_hide_option()
        || !args.flags.is_empty()
        || args.operand(0).contains('/')
    {
        call.mark_change();
    }
    match args.operand(1) {
        "stop" | "force-stop" | "zap" => {
            call.mark(Class::Destructive, format!("stops {}", args.operand(0)));
            stop_units(call, args, unit);
        }
        "restart" | "force-reload" | "try-restart" | "condrestart" => {
            call.mark_risky(format!("restarts {}", args.operand(0)));
            restart_units(call, args, unit);
        }
        "reload" => call.mark_risky(format!("reloads {}", args.operand(0))),
        "start" => call.mark_mild(format!("starts {}", args.operand(0))),
        "status" | "configtest" | "" => {}
        _ => super::unknown::mark_unlisted(call, args, operands),
    }
}

#[test]
fn examples() {
    super::check(
        "risky systemctl restart shop
        risky service shop restart
        risky systemctl set-property shop MemoryMax=1
        change systemctl enable --now shop
        read systemctl --no-pager status $unit
        read service nginx status
        risky systemctl reload sshd
        change journalctl $options
        change shutdown -c
        destructive systemctl --job-mode replace stop nginx
        destructive systemctl restart networking
        destructive service nginx stop
        destructive journalctl --vacuum-time=1d
        final systemctl reboot",
    );
}
