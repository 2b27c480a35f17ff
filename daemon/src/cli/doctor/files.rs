//! Checks that the profiles can be used, and that files and directories are private.

use std::collections::BTreeSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use itertools::Itertools;
use rustix::fs::{Access, access};
use ssh_mcp_protocol::paths::{Paths, our_uid};

use super::{Finding, broken, shell_quoted, warning};
use crate::audit::log;
use crate::config::profiles::ProfileSet;
use crate::support::user_file;

const ANY_ACCESS_BY_OTHERS: u32 = 0o077;
const READABLE_BY_OTHERS: u32 = 0o044;

pub fn sockets(paths: &Paths) -> Finding {
    let shown = paths.sockets.display();
    let quoted = shell_quoted(&paths.sockets);
    let Ok(found) = fs::symlink_metadata(&paths.sockets) else {
        if can_write(&paths.sockets) {
            return Finding::Fine(format!("{shown} will be made"));
        }
        let fix = "set SSH_MCP_HOME to a directory of yours";
        return broken(format!("{shown} cannot be made"), fix);
    };
    if found.uid() != our_uid() {
        let fix = format!("have root remove {quoted}, or set SSH_MCP_HOME");
        return broken(format!("{shown} belongs to uid {}", found.uid()), fix);
    }
    if !found.is_dir() {
        return broken(format!("{shown} is no directory"), format!("rm {quoted}"));
    }
    let mode = found.mode() & 0o777;
    if mode != 0o700 {
        return broken(format!("{shown} has mode {mode:o}"), format!("chmod 700 {quoted}"));
    }
    Finding::Fine(format!("{shown} is yours alone"))
}

pub fn profiles(set: &ProfileSet) -> Vec<Finding> {
    let shown = set.path.display();
    let quoted = shell_quoted(&set.path);
    let mut findings = Vec::new();
    if let Some(fault) = &set.fault
        && set.path.exists()
    {
        findings.push(broken(fault, format!("edit {quoted}")));
    } else if set.profiles.is_empty() {
        findings.push(warning(format!("none yet in {shown}"), "sshmcpd add NAME USER@HOST"));
    } else {
        findings.push(Finding::Fine(format!("{} usable, from {shown}", set.profiles.len())));
    }
    for entry in &set.broken {
        let what = format!("{}: {}", entry.name, entry.reason);
        findings.push(broken(what, format!("edit {quoted}")));
    }
    let of_profiles = set.profiles.iter().flat_map(|profile| &profile.unknown_keys);
    for key in set.unknown_keys.iter().chain(of_profiles).unique() {
        let fix =
            format!("edit {quoted}; or agree in the window to ignore it, which calls wait for");
        findings.push(warning(key.to_string(), fix));
    }
    findings
}

pub fn modes(paths: &Paths, set: &ProfileSet) -> Vec<Finding> {
    let mut findings = Vec::new();
    let keys: BTreeSet<_> =
        set.profiles.iter().filter_map(|profile| profile.login.key.as_ref()).collect();
    for key in keys {
        // A profile may name a public key, to pick the matching private key in the SSH agent.
        let is_public = key.extension().is_some_and(|extension| extension == "pub");
        if !is_public && has_any_bit(key, ANY_ACCESS_BY_OTHERS) {
            let what = format!("ssh refuses {}, which others can use", key.display());
            findings.push(broken(what, format!("chmod 600 {}", shell_quoted(key))));
        }
    }
    if is_writable_by_others(&paths.config) {
        let what = format!("others can change {}", paths.config.display());
        findings.push(warning(what, format!("chmod go-w {}", shell_quoted(&paths.config))));
    }
    let state = fs::read_dir(&paths.state).into_iter().flatten().flatten().map(|file| file.path());
    let stored = state.filter(|path| path.extension().is_some_and(|ending| ending == "json"));
    for path in stored.chain([set.path.clone()]).unique() {
        if is_writable_by_others(&path) {
            let what = format!("others can change {}", path.display());
            findings.push(broken(what, format!("chmod go-w {}", shell_quoted(&path))));
        }
    }
    if set.holds_secrets && has_any_bit(&set.path, READABLE_BY_OTHERS) {
        let what = format!("others can read the passwords in {}", set.path.display());
        findings.push(warning(what, format!("chmod 600 {}", shell_quoted(&set.path))));
    }
    let audit = log::current_file(&paths.state);
    if !can_write(&audit) {
        let what = format!("{} cannot be written, so nothing can be approved", audit.display());
        let fix = format!("make {} yours and writable", shell_quoted(&paths.state));
        findings.push(broken(what, fix));
    } else if has_any_bit(&audit, ANY_ACCESS_BY_OTHERS) {
        let what = format!("others can open {}", audit.display());
        findings.push(warning(what, format!("chmod 600 {}", shell_quoted(&audit))));
    }
    if findings.is_empty() {
        findings.push(Finding::Fine("nothing is open to others that should not be".into()));
    }
    findings
}

/// A real write also meets a quota, and the blocks that are kept for root.
pub fn room(paths: &Paths) -> Option<Finding> {
    let trial = tempfile::tempfile_in(&paths.state).and_then(|mut file| file.write_all(&[0; 4096]));
    let is_full = matches!(trial.err()?.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
    let what =
        format!("{} is full, so changes cannot be logged and are refused", paths.state.display());
    is_full.then(|| broken(what, "free some space on its filesystem"))
}

fn is_writable_by_others(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| user_file::others_can_write(&found))
}

fn has_any_bit(path: &Path, bits: u32) -> bool {
    fs::metadata(path).is_ok_and(|found| found.mode() & bits != 0)
}

/// Whether the path can be written or, if it does not exist, created.
fn can_write(path: &Path) -> bool {
    let Some(nearest) = path.ancestors().find(|ancestor| ancestor.exists()) else {
        return false;
    };
    (nearest == path || nearest.is_dir()) && access(nearest, Access::WRITE_OK).is_ok()
}
