//! The kernel, the clock, the boot loader and the host's name.

use super::table::{
    BY_VERB, Program, destructive, judged_by, mild, program, read, refuse, risky, routine, unlisted,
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
    .value_options("-d -r -f -s -I? --date --reference --file"),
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
    ),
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
    ),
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
    .value_options("-l -f"),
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
    .value_options("-I -H -U -P"),
    program("flashrom", &[refuse("-w|-E|--write|--erase", "rewrites firmware")]),
    program(
        "update-alternatives alternatives",
        &[read("--list|--display|--query|--get-selections ?-")],
    ),
    program(
        "chronyc",
        &[
            read(
                "tracking|sources|sourcestats|activity|clients|ntpdata|serverstats|authdata|\
                 selectdata|rtcdata|smoothing !-m|-r $",
            ),
            read("sources|sourcestats ?-v|-a|-n|-N|-c"),
        ],
    ),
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
        &[
            read("info|monitor !-c|--cleanup-db"),
            read("verify|cat|version"),
            mild("settle", "waits for devices"),
        ],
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
    ),
    program(
        "tuned-adm cpupower dkms fwupdmgr mokutil cloud-init pro ua subscription-manager",
        &[
            read("active|frequency-info|query"),
            read(
                "recommend|idle-info|get-devices|get-history|get-plugins|identity|\
                 security-status ?--json $",
            ),
            read("--sb-state|--list-* ?--short $"),
            BY_VERB,
        ],
    ),
    program("lpstat lpq fc-list debconf-show debconf-get-selections", &[read("")]),
    program("ntpdate", &[read("-q ?-u|-v|-4|-6")]),
    program("sntp", &[read("?-4|-6|-d")]),
    program(
        "systemd-tmpfiles systemd-sysusers systemd-sysctl",
        &[read("--cat-config|--tldr ?--no-pager")],
    ),
    program(
        "systemd-sysext systemd-confext systemd-creds",
        &[read("?--no-pager $"), read("list|status ?--no-pager")],
    ),
    program(
        "kernel-install kdump-config kdumpctl canonical-livepatch kpatch",
        &[read("list|status|show|inspect ?--verbose $")],
    ),
    program(
        "audit2allow audit2why",
        &[
            read("!-M|-o|--module-package|--output"),
            routine("", "writes a policy module, and does not load it"),
        ],
    ),
    program("etckeeper", &[routine("commit|init|unclean", "records the state of /etc")]),
    program("ubuntu-drivers", &[read("list|devices|list-oem ?--gpgpu $")]),
    program("update-crypto-policies fips-mode-setup", &[read("--show|--check|--is-* ?-")]),
    program("rpm-ostree ostree bootc", &[read("status|log|refs ?-v|--json"), read("admin status")]),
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
        risky ntpdate pool.ntp.org
        read systemd-tmpfiles --cat-config
        risky systemd-tmpfiles --create",
    );
}
