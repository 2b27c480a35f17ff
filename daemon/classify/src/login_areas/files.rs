//! The files of each area. What sets the guard off is also what it saves.

use super::LoginArea::{self, *};
use super::{LoginWork, Timing};
use crate::{paths, pattern::matches};

/// Each is a file, or a directory with all that it holds. `*` stays within one name.
const FILES: &[(LoginArea, &str)] = &[
    (
        Sshd,
        "/etc/ssh /etc/default/ssh /etc/sysconfig/sshd /etc/crypto-policies /usr/sbin/sshd \
         /etc/dropbear /etc/default/dropbear /etc/systemd/system/default.target \
         /etc/systemd/system-generators/ssh* /run/systemd/system-generators/ssh* \
         /usr/lib/systemd/system-generators/ssh* /lib/systemd/system-generators/ssh*",
    ),
    (
        Home,
        "~/.ssh ~/.profile ~/.bashrc ~/.bashrc.d ~/.bash_profile ~/.bash_login ~/.bash_aliases \
         ~/.zshenv ~/.zshrc ~/.zprofile ~/.zlogin ~/.cshrc ~/.tcshrc ~/.login ~/.kshrc ~/.shrc \
         ~/.config/fish/config.fish ~/.config/fish/conf.d ~/.pam_environment ~/.google_authenticator",
    ),
    (
        Accounts,
        "/etc/passwd /etc/shadow /etc/group /etc/gshadow /etc/pam.d /etc/pam.conf /etc/security \
         /etc/authselect /etc/nsswitch.conf /etc/shells /etc/nologin /run/nologin /var/run/nologin \
         /etc/hosts.allow /etc/hosts.deny /etc/login.defs /etc/environment /etc/profile \
         /etc/profile.d /etc/bash.bashrc /etc/bashrc /etc/zsh /etc/zshenv /etc/zshrc /etc/zprofile \
         /etc/csh.cshrc /etc/csh.login /etc/fish",
    ),
    (
        Sudo,
        "/etc/sudoers /etc/sudoers.d /etc/sudoers-rs /etc/sudo.conf /etc/doas.conf /etc/doas.d \
         /usr/local/etc/sudoers /usr/local/etc/sudoers.d /usr/local/etc/doas.conf /usr/bin/sudo \
         /usr/bin/doas",
    ),
    (
        Nftables,
        "/etc/nftables.conf /etc/nftables.nft /etc/nftables /etc/nftables.d /etc/sysconfig/nftables.conf",
    ),
    (
        Iptables,
        "/etc/iptables /etc/sysconfig/iptables /etc/sysconfig/ip6tables /etc/default/netfilter-persistent",
    ),
    (Ufw, "/etc/ufw /etc/default/ufw"),
    (Firewalld, "/etc/firewalld /etc/sysconfig/firewalld"),
    (
        Network,
        "/etc/network /etc/netplan /etc/systemd/network /etc/NetworkManager /etc/sysconfig/network-scripts",
    ),
];

/// Only the client reads these.
const CLIENT_FILES: &str = "/etc/ssh/ssh_config* /etc/ssh/ssh_known_hosts*";
/// All that sshd reads in `~/.ssh`.
const READ_BY_SSHD: &str = "authorized_keys* authorized_principals* rc environment";

pub const SERVICES: &[(LoginArea, &str)] = &[
    (Sshd, "ssh sshd dropbear"),
    (Nftables, "nftables"),
    (Iptables, "iptables ip6tables netfilter-persistent"),
    (Ufw, "ufw"),
    (Firewalld, "firewalld dbus-org.fedoraproject.FirewallD1"),
    (Network, "networking network NetworkManager systemd-networkd"),
];

/// Where units are defined, changed, masked and enabled.
const UNIT_DIRECTORIES: &str = "/etc/systemd/system /etc/systemd/system/*.wants \
    /etc/systemd/system.control /run/systemd/system /run/systemd/system.control \
    /usr/lib/systemd/system /lib/systemd/system";

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Itself,
    /// If it is a directory, all beneath it is affected too.
    Tree,
}

impl LoginWork {
    /// The absolute paths and globs of an area's files.
    pub fn files_of(&self, area: LoginArea) -> Vec<String> {
        let words_in = |table: &'static [(LoginArea, &str)]| {
            table.iter().filter(move |row| row.0 == area).flat_map(|row| row.1.split_whitespace())
        };
        let mut files: Vec<String> =
            words_in(FILES).map(|file| file.replacen('~', &self.home, 1)).collect();
        for service in words_in(SERVICES) {
            for directory in UNIT_DIRECTORIES.split_whitespace() {
                files.push(format!("{directory}/{service}.s*"));
                files.push(format!("{directory}/{service}@*"));
            }
            files.push(format!("/etc/rc*.d/*{service}"));
        }
        if area == Home {
            files.extend(self.own_files.iter().cloned());
        }
        files
    }

    pub(super) fn add_path(&mut self, path: &str, reach: Reach) {
        let path = paths::fold(path);
        self.reboots |= path == paths::SYSRQ_TRIGGER;
        // Most paths are nowhere near, and a text may name thousands.
        let is_near = matches("/ /etc* /usr* /lib* /run* /var /var/run* /*bin*", &path)
            || path.contains(['*', '?'])
            || self.own_files.iter().chain([&self.home]).any(|own| meets(&path, own, Reach::Tree));
        if !is_near || matches(CLIENT_FILES, &path) {
            return;
        }
        let name = paths::basename(&path);
        if let Some(in_home) = path.strip_prefix(&format!("{}/", self.home)) {
            match in_home.strip_prefix(".ssh/") {
                Some(file) if !matches(READ_BY_SSHD, file) && !file.contains(['*', '?']) => {
                    self.paths.insert(path);
                    return;
                }
                // A link that was made since the login may lead here.
                None if name.starts_with("authorized_keys") => self.own_files.push(path.clone()),
                _ => {}
            }
        }
        for &(area, _) in FILES {
            // A change to all of /etc is better guarded in part than not at all.
            let reach = if area == Network { Reach::Itself } else { reach };
            if self.files_of(area).iter().any(|file| meets(&path, file, reach)) {
                let is_read_at_login = matches!(area, Home | Accounts | Sudo);
                self.add(area, if is_read_at_login { Timing::Now } else { Timing::Later });
                self.paths.insert(path.clone());
            }
        }
    }
}

/// Whether a change at `path` can affect `file`, or something in it. Both may be globs.
fn meets(path: &str, file: &str, reach: Reach) -> bool {
    let mut names = path.split('/').filter(|name| !name.is_empty());
    file.split('/').filter(|name| !name.is_empty()).all(|guarded| match names.next() {
        None => reach == Reach::Tree,
        Some(name) if name.starts_with('.') != guarded.starts_with('.') => false,
        Some(name) => {
            name == guarded || matches(guarded, name) || matches(&name.replace('?', "*"), guarded)
        }
    })
}
