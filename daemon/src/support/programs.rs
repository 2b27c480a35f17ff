//! Finding the programs of this machine that are given passwords or decide what is trusted.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rustix::fs::{Access, access};
use ssh_mcp_protocol::paths;

use super::threads::off_thread;
use super::user_file::others_can_write;

/// Their members can become root anyway. On macOS, 80 is `admin`, which Homebrew's directories have.
const ADMINISTRATORS: &[u32] = if cfg!(target_os = "macos") { &[0, 80] } else { &[0] };
const STICKY: u32 = 0o1000;

/// The directories of this process's `PATH`. A relative one would depend on where it was started.
pub fn own_directories() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    env::split_paths(&path).filter(|directory| directory.is_absolute()).collect()
}

/// The first program of that name on `PATH`, or else the system's. The error says how another user
/// could have replaced it.
pub async fn trusted(name: &'static str) -> Result<PathBuf, String> {
    off_thread(move || {
        let mut candidates = own_directories().into_iter().map(|directory| directory.join(name));
        let is_program = |path: &PathBuf| path.is_file() && access(path, Access::EXEC_OK).is_ok();
        let program = candidates.find(is_program).unwrap_or(Path::new("/usr/bin").join(name));
        match weakness(&program) {
            None => Ok(program),
            Some(weakness) => Err(format!(
                "{} is not run, since {weakness}. Have the person put that right, or take its \
                 directory off PATH and run sshmcpd stop",
                program.display()
            )),
        }
    })
    .await
}

/// `PATH` without the directories to which another user could add a program later.
pub async fn trusted_path() -> OsString {
    off_thread(|| {
        let is_safe = |directory: &PathBuf| {
            fs::metadata(directory).is_ok_and(|found| !is_shared(&found))
                && weakness(directory).is_none()
        };
        env::join_paths(own_directories().into_iter().filter(is_safe)).unwrap_or_default()
    })
    .await
}

/// How another user could change what `path` leads to.
fn weakness(path: &Path) -> Option<String> {
    // This also rules out a circle of links.
    fs::metadata(path).ok()?;
    // In a user namespace, root's files have another owner.
    let owners = [0, paths::our_uid(), fs::metadata("/").map_or(0, |top| top.uid())];
    path.ancestors().find_map(|part| {
        let found = fs::symlink_metadata(part).ok()?;
        if !owners.contains(&found.uid()) {
            Some(format!("{} belongs to another user", part.display()))
        } else if found.is_symlink() {
            weakness(&part.parent()?.join(fs::read_link(part).ok()?))
        } else {
            // In a sticky directory, nobody can replace what is not theirs.
            let is_sticky = found.is_dir() && found.mode() & STICKY != 0;
            (is_shared(&found) && !is_sticky)
                .then(|| format!("other users can change {}", part.display()))
        }
    })
}

fn is_shared(found: &fs::Metadata) -> bool {
    found.mode() & 0o002 != 0 || (!ADMINISTRATORS.contains(&found.gid()) && others_can_write(found))
}
