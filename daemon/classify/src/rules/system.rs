//! The kernel, the clock, the boot loader and the host's name.

use super::table::{
    BY_VERB, Program, destructive, judged_by, mild, program, read, reader, refuse, risky, routine,
    unlisted,
};
use crate::{Class, args::Args, pattern::matches, walk::Call, word::Word};

const CLOCK: &str = "sets the clock";

/// Kernel settings that can cut off the network or stop the host.
const RISKY_SETTINGS: &str = "\
    *disable_ipv6=1 *ip_forward=0 *icmp_echo_ignore_all=1 kernel.panic* kernel.sysrq* \
    kernel.modules_disabled* fs.file-max=0";

pub const PROGRAMS: &[Program] = &[
    program(
        "date",
        &[
            destructive("-s|--set", CLOCK),
            read("!-s|--set $"),
            read("+* !-s|--set $"),
            destructive("0*|1*", CLOCK),
            unlisted(""),
        ],
    )
    .value_options("-s -I?")
    .reads_with(
        "-IRu --utc --universal --iso-8601 --rfc-3339 --rfc-email",
        "-dfr --date --reference --file",
    ),
    program(
        "hwclock",
        &[
            read("?-r|-u|-l|-v|--show|--get|--utc|--localtime|--verbose"),
            destructive("--set|-s|--hctosys", CLOCK),
        ],
    ),
    program(
        "timedatectl",
        &[
            read("$"),
            read("status|show*|list-*|timesync-status"),
            destructive("set-time", CLOCK),
            mild("set-timezone|set-ntp", "sets how the host keeps time"),
            unlisted(""),
        ],
    )
    .reads_with("-a --all --value --no-pager", "-p --property"),
    program(
        "hostname dnsdomainname domainname nisdomainname",
        &[
            read(
                "?-f|-s|-d|-i|-I|-a|-A|--fqdn|--short|--domain|--ip-address|--all-*|--long|\
                 --alias|-y|--yp|--nis|-V $",
            ),
            risky("", "renames the host"),
        ],
    ),
    program(
        "hostnamectl localectl",
        &[
            read("$"),
            read("status|list-*"),
            read("hostname|chassis|deployment|location|icon-name $"),
            risky("set-hostname|hostname", "renames the host"),
            mild("set-locale|set-keymap|set-x11-keymap", "sets the host's language or keyboard"),
            unlisted(""),
        ],
    )
    .reads_with("--static --transient --pretty --json --no-pager", ""),
    program(
        "dmesg",
        &[
            destructive("-c|-C|--clear|--read-clear", "erases the kernel's log"),
            read(
                "!-c|-C|-D|-E|-n|--clear|--read-clear|--console-*|--console-level|--console-off|\
                 --console-on",
            ),
        ],
    )
    .reads_with(
        "-deHJkLPprTtuwWx --ctime --human --kernel --follow* --color --nopager --decode --reltime \
         --notime",
        "-fl --facility --level --since --until --time-format",
    ),
    program("sysctl", &[judged_by("", sysctl)]),
    program("rmmod", &[destructive("", "unloads the kernel module {}")]),
    program(
        "modprobe",
        &[
            destructive("-r|--remove", "unloads the kernel module {}"),
            read(
                "-n|-c|-D|-R|--show-depends|--dry-run|--showconfig|--resolve-alias ?-v|--verbose|\
                 --first-time",
            ),
            risky("", "loads the kernel module {}"),
        ],
    ),
    program("setenforce", &[destructive("0|Permissive|permissive", "turns SELinux off")]),
    program("aa-disable aa-teardown aa-complain", &[destructive("", "turns AppArmor off")]),
    program("auditctl", &[read("-l|-s ?-"), destructive("-D|-d|-e", "changes what is audited")]),
    program(
        "grub-install grub2-install grub-set-default grub-reboot grubby lilo",
        &[destructive("", "changes how the host starts")],
    ),
    program("efibootmgr", &[read("?-v"), destructive("", "changes how the host starts")]),
    program("update-initramfs", &[destructive("-d", "deletes a boot image")]),
    program("ipcrm", &[destructive("", "removes shared memory that programs may be using")]),
    program(
        "ipmitool",
        &[
            refuse(".. power off|cycle|reset|soft", "cuts the host's power"),
            read("sensor|sdr|fru|sel $"),
            read(
                "sel|sdr|lan|mc|chassis|sensor|fru|user|power|sol|channel get|type|list|elist|\
                 print|info|status",
            ),
            read("chassis power status $"),
            read("dcmi power reading $"),
        ],
    )
    .reads_with("-cv", "-HIPU"),
    program("flashrom", &[refuse("-w|-E|--write|--erase", "rewrites firmware")]),
    program(
        "update-alternatives alternatives",
        &[read("--list|--display|--query|--get-selections ?-")],
    ),
    program(
        "chronyc",
        &[read(
            "tracking|sources|sourcestats|activity|clients|ntpdata|serverstats|authdata|\
                 selectdata|rtcdata|smoothing !-m|-r $",
        )],
    )
    .reads_with("-acnNv", ""),
    program("ntpq ntpstat", &[read("?-p|-n|-w|-4|-6|--peers|--numeric")]).value_options("-c"),
    program("ldconfig", &[read("-p|--print-cache ?-v"), mild("", "renews the cache of libraries")]),
    program(
        "locale-gen updatedb mandb fc-cache update-ca-certificates update-ca-trust \
         depmod update-desktop-database update-mime-database gtk-update-icon-cache \
         glib-compile-schemas localedef makewhatis update-pciids \
         update-command-not-found",
        &[mild("", "renews what {program} keeps")],
    ),
    program(
        "udevadm",
        &[read("info|monitor !-c|--cleanup-db"), mild("settle", "waits for devices")],
    )
    .reads_with(
        "-aekru --attribute-walk --export-db --no-pager",
        "-npqs --name --path --query --subsystem-match",
    ),
    program("semanage", &[read("* -l|--list ?-C|-n|--locallist|--noheading")]),
    program("semodule", &[read("-l|--list-modules ?-v")]),
    program(
        "restorecon",
        &[
            read("-n"),
            risky("-R|-r", "resets the labels under {}"),
            mild("", "resets the label of {}"),
        ],
    )
    .reads_with("-rRv", ""),
    program("cloud-init", &[read("status|query ?-l|-w|-a|--long|--wait|--all|--format"), BY_VERB]),
    program(
        "tuned-adm cpupower dkms",
        &[read("active|list|status|frequency-info|idle-info"), BY_VERB],
    ),
    program("fwupdmgr pro ua subscription-manager rpm-ostree bootc", &[BY_VERB]),
    program("mokutil", &[read("--sb-state ?- $")]),
    program("nfsstat", &[read("?-c|-s|-m|-n|-r|-l|-v|-3|-4")]),
    program("ausearch", &[read("!--checkpoint")])
        .reads_with(
            "-i -r --interpret --raw",
            "-m -k -c -f -p -x -ts -te -ua -ui -sc -sv --start --end --message --key",
        )
        .single_dash(),
    program("rfkill", &[read("$"), read("list")]),
    reader("lpstat fc-list debconf-show", "-adopt", ""),
    program("ntpdate", &[read("-q ?-u|-v|-4|-6")]),
    program("audit2allow audit2why", &[routine("", "explains denials, and loads no policy")]),
];

fn sysctl(call: &mut Call, args: &Args, operands: &[Word]) {
    if !args.has_only("-a|-n|-e|-N|--all|--values") {
        call.mark_change();
    }
    if args.has("-p|-f|--load|--system") {
        call.mark_risky("applies the kernel settings in a file");
    }
    let settings = operands.iter().filter(|word| word.text.contains('=') || word.is_arbitrary());
    for setting in settings {
        let reason = format!("sets the kernel's {}", setting.text);
        if matches(RISKY_SETTINGS, &setting.text) {
            call.mark(Class::Destructive, reason);
        } else {
            call.mark_risky(reason);
        }
    }
}

#[test]
fn examples() {
    super::check(
        "read date -d yesterday +%F
        read hostname -I
        read sysctl vm.swappiness
        risky hostname web2
        risky sysctl -w vm.swappiness=10
        destructive date -s 12:00
        destructive dmesg -c
        destructive modprobe -r e1000
        read ntpdate -q pool.ntp.org
        risky ntpdate pool.ntp.org",
    );
}
