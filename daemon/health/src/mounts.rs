//! Which filesystems nothing is meant to write to. They cannot fill up, however full they look.

use itertools::Itertools;

use crate::df::Row;
use crate::probe::Readings;

/// These can never be written, and always show as full.
const IMAGE_TYPES: [&str; 7] =
    ["squashfs", "erofs", "iso9660", "cramfs", "romfs", "fuse.snapfuse", "fuse.squashfuse"];

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Writable,
    ReadOnly,
    Image,
}

/// A line of /proc/mounts or of /etc/fstab.
struct Entry<'a> {
    source: &'a str,
    mount: String,
    kind: &'a str,
    is_read_only: bool,
}

#[derive(Default)]
pub struct Mounts<'a> {
    present: Vec<Entry<'a>>,
    configured: Vec<Entry<'a>>,
}

impl<'a> Mounts<'a> {
    /// Where they cannot be read, only its type can show that a filesystem is not writable.
    pub fn read(readings: &'a Readings) -> Self {
        let mut mounts = Self::default();
        for line in readings.stdout("mounts").unwrap_or_default().lines() {
            let Some([file, source, mount, kind, mode]) = line.split(' ').collect_array() else {
                continue;
            };
            let mount = mount.replace("\\040", " ");
            let entries =
                if file == "/etc/fstab" { &mut mounts.configured } else { &mut mounts.present };
            entries.push(Entry { source, mount, kind, is_read_only: mode == "ro" });
        }
        mounts
    }

    pub fn access(&self, row: &Row) -> Access {
        if IMAGE_TYPES.iter().any(|kind| row.has_type(kind)) {
            return Access::Image;
        }
        // Of two mounts on one path, the later hides the earlier.
        let entry = self.present.iter().rfind(|entry| entry.mount == row.mount);
        let Some(entry) = entry.filter(|entry| entry.is_read_only) else { return Access::Writable };
        // composefs is such an overlay.
        if entry.kind == "overlay" || IMAGE_TYPES.contains(&entry.kind) {
            return Access::Image;
        }
        let is_written_elsewhere = entry.source.contains('/')
            && self.present.iter().any(|other| other.source == entry.source && !other.is_read_only);
        // The kernel makes a disk read-only after errors, which must not hide that it is full.
        let should_be_writable =
            self.configured.iter().any(|other| other.mount == entry.mount && !other.is_read_only);
        if is_written_elsewhere || should_be_writable { Access::Writable } else { Access::ReadOnly }
    }
}
