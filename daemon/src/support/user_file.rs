//! Editing a file that a person keeps: its comments, layout, byte order mark, mode and links survive.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use nix::unistd::{Gid, Group, Uid, User};
use rustix::fs::{Mode, OFlags};
use ssh_mcp_protocol::paths;
use ssh_mcp_protocol::text::read_text;
use tempfile::NamedTempFile;

use super::quote::quote;

const STAGED_PREFIX: &str = ".sshmcpd-";
const BOM: &str = "\u{feff}";

pub struct UserFile {
    path: PathBuf,
    has_bom: bool,
    /// Empty if the file does not exist.
    pub text: String,
}

impl UserFile {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes = match read_regular(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                ensure!(!path.is_symlink(), "{} is a link to nothing", path.display());
                Vec::new()
            }
            outcome => outcome.with_context(|| format!("cannot read {}", path.display()))?,
        };
        Ok(Self {
            path: fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()),
            has_bom: bytes.starts_with(BOM.as_bytes()),
            text: read_text(&*bytes).with_context(|| format!("cannot read {}", path.display()))?,
        })
    }

    /// Replaces the file in one step, with UTF-8. A new one gets mode 0600.
    pub fn write(&self, text: &str) -> anyhow::Result<()> {
        let replace = || -> anyhow::Result<()> {
            let mut staged = stage_beside(&self.path)?;
            write!(staged, "{}{text}", if self.has_bom { BOM } else { "" })?;
            if let Ok(old) = fs::metadata(&self.path) {
                ensure!(!old.permissions().readonly(), "it is read-only");
                let _ = fchown(staged.as_file(), Some(old.uid()), Some(old.gid()));
                staged.as_file().set_permissions(old.permissions())?;
            }
            staged.as_file().sync_all()?;
            Ok(staged.persist(&self.path).map(drop).map_err(|failure| failure.error)?)
        };
        replace().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Refuses a pipe or a device, which could keep the reader waiting for ever.
pub fn open_regular(path: &Path) -> io::Result<File> {
    // Without NONBLOCK, opening a pipe already waits for a writer.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let kind = file.metadata()?.file_type();
    if kind.is_file() || kind.is_dir() {
        Ok(file)
    } else {
        Err(io::Error::other("it is a pipe or a device, not a regular file"))
    }
}

/// Reads a file that decides what agents may do. Like ssh with its config, it refuses one that
/// another user could have written, with [`ErrorKind::PermissionDenied`].
pub fn read_trusted(path: &Path) -> io::Result<String> {
    let file = open_regular(path)?;
    let found = file.metadata()?;
    let shown = path.to_string_lossy();
    let quoted = quote(&shown);
    let refusal = if ![0, paths::our_uid()].contains(&found.uid()) {
        format!("it belongs to another user; run chown {} {quoted}", paths::our_uid())
    } else if others_can_write(&found) {
        format!("other users can change it; run chmod go-w {quoted}")
    } else {
        return read_text(file);
    };
    Err(io::Error::new(ErrorKind::PermissionDenied, refusal))
}

pub fn others_can_write(file: &fs::Metadata) -> bool {
    file.mode() & 0o002 != 0 || (file.mode() & 0o020 != 0 && !is_ours(file.gid()))
}

/// Takes away others' right to read a file of ours. One that we cannot change is left to `doctor`.
pub fn hide_from_others(path: &Path) {
    let Ok(found) = fs::metadata(path) else { return };
    if found.uid() == paths::our_uid()
        && found.mode() & 0o044 != 0
        && fs::set_permissions(path, Permissions::from_mode(found.mode() & !0o044)).is_ok()
    {
        tracing::warn!("{} holds a password, and was made private", path.display());
    }
}

/// Many systems give each user a group of their own, and let that group write to every new file.
fn is_ours(group: u32) -> bool {
    let user = User::from_uid(Uid::from_raw(paths::our_uid()));
    let (Ok(Some(user)), Ok(Some(group))) = (user, Group::from_gid(Gid::from_raw(group))) else {
        return false;
    };
    group.gid == user.gid
        && group.name == user.name
        && group.mem.iter().all(|member| *member == user.name)
}

fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_regular(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn directory_of(path: &Path) -> anyhow::Result<&Path> {
    let directory = path.parent().unwrap_or(path);
    paths::create_directory(directory)?;
    Ok(directory)
}

pub fn stage_beside(path: &Path) -> anyhow::Result<NamedTempFile> {
    Ok(NamedTempFile::with_prefix_in(STAGED_PREFIX, directory_of(path)?)?)
}

pub fn is_staged(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGED_PREFIX))
}

/// Keeps other runs of this program from editing the file until the result is dropped.
pub fn lock_for_editing(path: &Path) -> anyhow::Result<File> {
    let directory = File::open(directory_of(path)?)?;
    // Some network filesystems lock no directories; an edit is still atomic there.
    let _ = directory.lock();
    Ok(directory)
}
