//! What a path means by its name alone. A leading `~` stands for a home that is not known.

use crate::{Class, pattern::matches};

const SYSTEM_TREES: &str = "\
    / /bin /boot /dev /etc /home /lib /lib32 /lib64 /opt /proc /root /run /sbin /srv /sys /usr \
    /var /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/local /usr/share /var/lib ~";

const DATA_STORES: &str = "\
    /var/lib/mysql /var/lib/postgresql /var/lib/pgsql /var/lib/mongodb /var/lib/mongo \
    /var/lib/redis /var/lib/etcd /var/lib/elasticsearch /var/lib/clickhouse /var/lib/docker \
    /var/lib/docker/volumes";

const BUILD_CACHES: &str = "\
    node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .cache .next .nuxt \
    .turbo .parcel-cache .svelte-kit .sass-cache .eslintcache .nyc_output _cacache htmlcov \
    *.egg-info *.pyc *.pyo .DS_Store CMakeFiles CMakeCache.txt";

/// These names are also used for things that matter, so they count only as the last component.
const BUILD_OUTPUTS: &str = "build dist target coverage .coverage .venv venv .gradle *.o";

const HARMLESS_DEVICES: &str = "\
    /dev/null /dev/zero /dev/full /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2 \
    /proc/self/fd/1 /proc/self/fd/2";

const NON_DISK_DEVICES: &str = "\
    /dev/shm /dev/shm/* /dev/tcp/* /dev/udp/* /dev/pts/* /dev/fd/* /dev/random /dev/urandom \
    /dev/kmsg /dev/log /dev/stdin";

/// Files where one wrong line locks people out or runs at the next login or boot, and the reason.
const SENSITIVE: &[(&str, &str)] = &[
    ("*/.ssh-mcp */.ssh-mcp/*", "where ssh-mcp keeps its own files"),
    (
        "*/.ssh */.ssh/* */authorized_keys */authorized_keys2 /etc/ssh /etc/ssh/* /etc/dropbear/*",
        "which controls SSH access",
    ),
    (
        "/etc/passwd /etc/shadow /etc/group /etc/gshadow /etc/sudoers /etc/sudoers.d \
         /etc/sudoers.d/* /etc/doas.conf /etc/pam.* /etc/security/* /etc/nsswitch.conf \
         /etc/login.defs /etc/shells /etc/nologin /etc/polkit-1/* /etc/hosts.allow \
         /etc/hosts.deny /etc/sssd/* /etc/selinux/config",
        "which controls who may log in",
    ),
    (
        "*/.bashrc */.bash_profile */.bash_login */.bash_logout */.bash_aliases */.profile \
         */.zshrc */.zshenv */.zprofile */.zlogin */.kshrc */.cshrc */.tcshrc */.pam_environment \
         */.config/fish/* /etc/profile /etc/profile.d /etc/profile.d/* /etc/bash.bashrc \
         /etc/bashrc /etc/zsh/* /etc/environment /etc/ld.so.*",
        "which runs at login",
    ),
    (
        "/boot/* /etc/fstab /etc/crypttab /etc/inittab /etc/rc.local /etc/init.d/* \
         /etc/default/grub /etc/grub.d/* /etc/modprobe.d/* /etc/systemd/system/ssh*",
        "which the host needs to start",
    ),
    ("/etc/cron* /etc/anacrontab /var/spool/cron /var/spool/cron/*", "which schedules jobs"),
    (
        "/etc/network/* /etc/netplan /etc/netplan/* /etc/systemd/network/* /etc/NetworkManager/* \
         /etc/resolv.conf /etc/sysconfig/network* /etc/sysconfig/iptables /etc/iptables/* \
         /etc/nftables.conf /etc/ufw/* /etc/firewalld/*",
        "which configures the network",
    ),
    ("/proc/* /sys/*", "which controls the running kernel"),
    (
        "/bin/* /sbin/* /usr/bin/* /usr/sbin/* /lib/*.so* /lib64/* /usr/lib/*.so* /usr/lib64/*",
        "which is part of the system",
    ),
];

const LIKELY_VALUABLE: &str = "\
    /etc/* /var/lib/* /var/log/* /var/mail/* /var/spool/* /lib/* /usr/lib/* */.env */.env.prod* \
    *.db *.sqlite *.sqlite3 *.rdb *.aof *.ibd *_history */wp-config.php */.kube/config \
    */.aws/credentials";

/// Returns the last component of a path.
pub fn basename(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// The path itself, then each directory above it, up to a depth that no real path exceeds.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| path.rsplit_once('/').map(|(parent, _)| parent))
        .take(64)
}

/// Removes `.`, `..` and spare slashes, without regard to links.
pub fn fold(path: &str) -> String {
    let mut components: Vec<&str> = Vec::new();
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." if components == ["~"] => components[0] = "home",
            ".." => {
                components.pop();
            }
            name => components.push(name),
        }
    }
    let is_under_home = path.starts_with('~') && components.first() == Some(&"~");
    let joined = components.join("/");
    if is_under_home { joined } else { format!("/{joined}") }
}

/// Whether the path is the root, a system tree itself, a home or a directory above `home`.
pub fn is_protected(path: &str, home: Option<&str>) -> bool {
    let path = fold(path);
    if matches(SYSTEM_TREES, &path) {
        return true;
    }
    if path.strip_prefix("/home/").is_some_and(|user| !user.contains('/')) {
        return true;
    }
    let Some(home) = home else { return false };
    match fold(home).strip_prefix(&path) {
        Some(rest) => rest.is_empty() || rest.starts_with('/'),
        None => false,
    }
}

/// The class and reason of writing this absolute path, when that is worse than `change`.
pub fn judge_write(path: &str, home: Option<&str>) -> Option<(Class, String)> {
    let path = match (path.strip_prefix("~/"), home) {
        (Some(rest), Some(home)) => fold(&format!("{home}/{rest}")),
        _ => fold(path),
    };
    if is_disk(&path) {
        return Some((Class::Final, format!("writes to the device {path}")));
    }
    if path == SYSRQ_TRIGGER {
        return Some((Class::Final, format!("writes {path}, which can halt the host")));
    }
    let why = why_sensitive(&path)?;
    Some((Class::Destructive, format!("writes {path}, {why}")))
}

/// A write to this file can restart the host at once.
pub(crate) const SYSRQ_TRIGGER: &str = "/proc/sysrq-trigger";

/// Says why changing this folded path is risky, as a clause that starts with "which" or "where".
pub fn why_sensitive(path: &str) -> Option<&'static str> {
    let (_, why) = SENSITIVE.iter().find(|(patterns, _)| matches(patterns, path))?;
    if discards_writes(path) { None } else { Some(why) }
}

/// Whether the path is a device that is not known to be something other than a disk.
pub fn is_disk(path: &str) -> bool {
    path.starts_with("/dev/") && !discards_writes(path) && !matches(NON_DISK_DEVICES, path)
}

/// The `HOST:PORT` that bash connects to when it opens this path.
pub fn socket_address(path: &str) -> Option<String> {
    let address = path.strip_prefix("/dev/tcp/").or(path.strip_prefix("/dev/udp/"))?;
    Some(address.replacen('/', ":", 1))
}

/// Whether the path is a device that passes on what is written, and has no content to lose.
pub fn is_stream_device(path: &str) -> bool {
    matches("/dev/pts/* /dev/random /dev/urandom /dev/kmsg /dev/log", path)
}

/// Whether writing to the path stores nothing.
pub fn discards_writes(path: &str) -> bool {
    matches(HARMLESS_DEVICES, path)
}

/// Whether this is the directory in which a database or a container engine keeps everything.
pub fn is_data_store(path: &str) -> bool {
    matches(DATA_STORES, path)
}

/// Whether the path is under a temporary directory, or is something that a build makes again.
pub fn is_disposable(path: &str) -> bool {
    if matches("/tmp/* /var/tmp/* /dev/shm/*", path) {
        return true;
    }
    let is_made_by_build = path.split('/').any(|name| matches(BUILD_CACHES, name))
        || matches(BUILD_OUTPUTS, basename(path));
    is_made_by_build && !matches("/usr/* /lib/* /etc/* /var/lib/*", path)
}

/// Whether what is put into this directory can be deleted as disposable, by itself or with it.
pub fn is_temporary(directory: &str) -> bool {
    matches("/tmp /var/tmp /dev/shm", directory) || ancestors(directory).any(is_disposable)
}

/// Whether the path holds captured output, which the next run is expected to replace.
pub fn is_build_log(path: &str) -> bool {
    let name = basename(path);
    let is_named_after_task = matches(
        "*build* *make* *test* *install* *deploy* *compile* *lint* out.* output.* nohup.*",
        name,
    );
    matches("*.log *.out", name) && is_named_after_task && !path.starts_with("/var/log/")
}

/// Whether the name suggests a file that exists and that someone would miss.
pub fn is_likely_valuable(path: &str) -> bool {
    matches(LIKELY_VALUABLE, path) && !is_disposable(path) && !is_backup(path)
}

/// Whether running services may depend on what is at the path.
pub fn is_system_setting(path: &str) -> bool {
    matches("/etc/* /usr/local/etc/* /var/lib/* /var/opt/* /lib/* /usr/lib/*", path)
        && !is_backup(path)
}

/// Whether the name suggests a spare copy of something.
pub fn is_backup(path: &str) -> bool {
    matches("*.bak* *backup* *.orig *.old *.save *~ *.tmp *.new *copy*", basename(path))
        || path.contains("/backup")
}
