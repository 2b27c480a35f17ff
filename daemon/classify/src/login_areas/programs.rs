//! What programs do to the areas, apart from the files that they name.

use super::LoginArea::{self, *};
use super::files::SERVICES;
use super::{LoginWork, Timing};
use crate::{Class, Part, paths, pattern::matches};

const CHANGES_ACCOUNTS: &str = "usermod userdel deluser passwd chpasswd chsh chage gpasswd \
    groupmod groupmems groupdel delgroup newusers vipw vigr";
/// These shut nobody out, but what they add is the call's own work.
const ADDS_ACCOUNTS: &str = "useradd adduser groupadd addgroup";
const READS_NAMES_FROM_INPUT: &str = "chpasswd newusers vipw vigr";
const AFFECTS_HOME: &str = "-m -md -dm -u -g -r -rf -fr --move-home --uid* --gid* --remove*";

/// Each with when it takes effect, and whether it writes its area's files.
const PROGRAMS: &[(&str, LoginArea, Timing, bool)] = &[
    ("pam-auth-update authselect authconfig", Accounts, Timing::Now, true),
    ("visudo", Sudo, Timing::Now, true),
    ("update-crypto-policies", Sshd, Timing::Later, true),
    ("nft", Nftables, Timing::Now, false),
    ("iptables*-restore ip6tables*-restore", Iptables, Timing::MayLoad, false),
    ("iptables* ip6tables*", Iptables, Timing::Now, false),
    ("netfilter-persistent", Iptables, Timing::Now, true),
    ("ufw", Ufw, Timing::Now, true),
    ("firewall-cmd", Firewalld, Timing::Now, true),
    ("firewall-offline-cmd", Firewalld, Timing::Later, true),
    (
        "ip ifup ifdown ifconfig route netplan nmcli networkctl dhclient",
        Network,
        Timing::Now,
        false,
    ),
    ("ipset fail2ban-client cscli csf shorewall pfctl ipfw", Unsaved, Timing::Now, false),
];

/// A program and a word of its arguments that give it another timing.
const TIMINGS: &[(&str, &str, Timing)] = &[
    ("nft", "/etc/nftables.conf /etc/nftables.nft /etc/sysconfig/nftables.conf", Timing::Loads),
    ("nft", "-f --file", Timing::MayLoad),
    ("netfilter-persistent", "start reload restart", Timing::Loads),
    ("ufw", "enable reload", Timing::Loads),
    ("ufw", "default", Timing::MayLoad),
    ("firewall-cmd", "--permanent", Timing::Later),
    ("firewall-cmd", "--reload --complete-reload", Timing::Loads),
];

const SERVICE_MANAGERS: &str =
    "systemctl service rc-service invoke-rc.d update-rc.d kill pkill killall";
const CHANGES_UNIT_FILES: &str = "enable reenable disable mask unmask edit revert preset link \
    set-property set-default add-wants";
const RELOADS: &str = "restart reload force-reload reload-or-restart -HUP -SIGHUP HUP -1";

const PACKAGE_MANAGERS: &str = "apt apt-get aptitude dpkg dnf yum zypper apk pacman rpm";
const REMOVES_PACKAGES: &str = "remove purge autoremove erase del -r -P -R* -e --remove --purge";
const NEEDED_PACKAGES: &str = "openssh* ssh dropbear* sudo* *doas libpam* pam bash zsh fish tcsh";

const SHUTS_DOWN: &str = "reboot poweroff halt kexec soft-reboot shutdown rescue emergency \
    isolate exit switch-root reboot.target poweroff.target halt.target kexec.target \
    soft-reboot.target shutdown.target ctrl-alt-del.target runlevel6.target";

impl LoginWork {
    /// `has_paths` says that the verdict lists files for it.
    pub(super) fn add_part(&mut self, part: &Part, has_paths: bool) {
        if part.class == Class::Read {
            return;
        }
        // A verdict lists no paths of the kernel, so only the reason names this one.
        self.reboots |= part.class == Class::Final
            && part.reason.as_ref().is_some_and(|reason| reason.contains(paths::SYSRQ_TRIGGER));
        let Some(&start) = part.program_starts.last() else {
            self.is_wide |= !has_paths;
            return;
        };
        let program = paths::basename(&part.words[start]);
        let arguments = &part.words[start + 1..];
        let has = |words: &str| arguments.iter().any(|word| matches(words, word));
        let is_literal =
            !part.words.iter().skip(part.literal_words).any(|word| word.contains(['$', '`']))
                && !part.words[..start].iter().any(|word| matches("*xargs *find", word));

        self.reboots |= part.system.is_none() && shuts_down(part, program, has);
        if matches(SERVICE_MANAGERS, program) {
            self.add_services(arguments, arguments);
        } else if part.words[start].starts_with("/etc/init.d/") {
            self.add_services(&[program.to_owned()], arguments);
        } else if matches(CHANGES_ACCOUNTS, program) || matches(ADDS_ACCOUNTS, program) {
            self.add_accounts(program, arguments, is_literal);
        } else if let Some(&(_, area, usual, writes)) =
            PROGRAMS.iter().find(|row| matches(row.0, program))
        {
            let other = TIMINGS.iter().find(|(name, words, _)| *name == program && has(words));
            self.add(area, other.map_or(usual, |row| row.2));
            if writes {
                self.paths.extend(self.files_of(area));
            }
        } else if matches(PACKAGE_MANAGERS, program) {
            // Debian starts firewalld as it is installed.
            if (has(REMOVES_PACKAGES) && has(NEEDED_PACKAGES))
                || (has("install") && has("firewalld"))
            {
                self.add(Unsaved, Timing::Now);
            }
            self.is_wide = true;
        } else {
            let is_about_files =
                (part.changes_only_files && has_paths) || matches("chmod chown chgrp", program);
            let knows_directory = part.directories.iter().all(Option::is_some);
            // The commands of such a shell are parts of their own.
            let is_seen_shell =
                matches("sh bash dash", program) && has("-c") && part.class < Class::Opaque;
            self.is_wide |= !(is_seen_shell || (is_about_files && is_literal && knows_directory));
        }
    }

    fn add_services(&mut self, units: &[String], arguments: &[String]) {
        let has = |words: &str| arguments.iter().any(|word| matches(words, word));
        if has("--user") {
            return;
        }
        let changes_files = has(CHANGES_UNIT_FILES);
        if changes_files {
            self.paths.extend(["/etc/systemd", "/run/systemd", "/etc/rc*.d"].map(str::to_owned));
        }
        if has("set-default") {
            self.add(Sshd, Timing::Later);
        }
        for area in units.iter().flat_map(|unit| areas_of_unit(unit)) {
            if changes_files {
                self.add(area, Timing::Later);
            }
            if has(RELOADS) {
                self.add(area, Timing::Loads);
            } else if has("stop disable mask") {
                self.add(area, Timing::Now);
            } else if !changes_files || has("--now") {
                self.add(area, Timing::MayLoad);
            }
        }
    }

    fn add_accounts(&mut self, program: &str, arguments: &[String], is_literal: bool) {
        let has = |words: &str| arguments.iter().any(|word| matches(words, word));
        let is_name = |word: &&str| {
            word.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && word.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter))
        };
        let words = arguments.iter().flat_map(|word| word.split([',', '=']));
        self.names.extend(words.filter(is_name).map(str::to_owned));
        if !is_literal || matches(READS_NAMES_FROM_INPUT, program) {
            self.names.insert("*".to_owned());
        }
        if matches(ADDS_ACCOUNTS, program) {
            return;
        }
        self.add(Accounts, Timing::Now);
        self.sets_password |= match program {
            "passwd" => !has("-l --lock -d --delete -e --expire"),
            "usermod" => has("-p --password*"),
            _ => program == "chpasswd",
        };
        if matches("usermod userdel deluser", program) && has(AFFECTS_HOME) {
            self.add_tree(&self.home.clone());
        }
    }
}

/// The word may be a unit, a glob of units, a process's name, or the file with sshd's pid.
fn areas_of_unit(word: &str) -> impl Iterator<Item = LoginArea> {
    let name = word.trim_end_matches(".service").trim_end_matches(".socket");
    let name = if matches("*sshd.pid* *pgrep*sshd* *pidof*sshd* */sbin/sshd", word) {
        "sshd"
    } else {
        name.split(['@', ':']).next().unwrap_or(name).trim_end_matches(".*")
    };
    let is_named = move |services: &str| services.split(' ').any(|service| matches(name, service));
    SERVICES.iter().filter(move |row| !name.contains(' ') && is_named(row.1)).map(|row| row.0)
}

fn shuts_down(part: &Part, program: &str, has: impl Fn(&str) -> bool) -> bool {
    match program {
        // What these do otherwise, such as cancelling a shutdown, is a mild change.
        "reboot" | "halt" | "poweroff" | "shutdown" | "kexec" | "init" | "telinit" => {
            part.class > Class::Change
        }
        "systemctl" | "loginctl" => {
            has(SHUTS_DOWN) && !has("--user cancel --when=cancel mask unmask")
        }
        "busctl" | "dbus-send" | "gdbus" => {
            has("*Reboot* *PowerOff* *Halt* *KExec* *ScheduleShutdown")
        }
        "systemd-run" | "openrc-shutdown" => {
            program != "systemd-run" || has("reboot */reboot poweroff")
        }
        _ => false,
    }
}
