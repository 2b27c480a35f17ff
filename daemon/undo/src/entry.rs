//! What is at one path.

use std::num::NonZeroU64;
use std::sync::Arc;

use crate::path::digest;

const NANOSECONDS: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    File,
    Directory,
    Link,
    Other,
}

/// The device and the inode, folded into one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u64);

impl FileId {
    pub fn new(device: u64, inode: u64) -> Self {
        Self(device.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ inode)
    }
}

/// It is kept small, since a large place has three for each of its files.
#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    /// How many names a file has, as far as this can count.
    pub links: u8,
    pub mode: u16,
    pub uid: u32,
    pub gid: u32,
    pub mtime: u32,
    pub size: u64,
    pub id: FileId,
    pub inode: u64,
    pub ctime_ns: i64,
    /// Stands for a file's content, a link's target or the names in a directory.
    pub sum: Option<NonZeroU64>,
    /// `ACL;CAPABILITIES`, if it has either.
    pub extras: Option<Arc<String>>,
}

impl Entry {
    /// From the words of a record that follow its side.
    pub fn parse(words: &str) -> Option<Self> {
        let mut words = words.split(' ');
        let mode = u16::from_str_radix(words.next()?, 16).ok()?;
        let mut number = || words.next()?.parse::<i128>().ok();
        let [uid, gid, size, device, inode, links, mtime] = [(); 7].map(|()| number());
        let (seconds, fraction) = words.next()?.split_once('.')?;
        let (sum, extras) = (words.next()?, words.next()?);
        let kind = match mode >> 12 {
            0x8 => Kind::File,
            0x4 => Kind::Directory,
            0xa => Kind::Link,
            _ => Kind::Other,
        };
        Some(Self {
            kind,
            links: if kind == Kind::File { links?.min(255) as u8 } else { 1 },
            mode: mode & 0o7777,
            uid: uid? as u32,
            gid: gid? as u32,
            mtime: mtime? as u32,
            size: size? as u64,
            id: FileId::new(device? as u64, inode? as u64),
            inode: inode? as u64,
            ctime_ns: seconds.parse::<i64>().ok()?.checked_mul(NANOSECONDS)?
                + i64::from(fraction.parse::<u32>().ok()?),
            sum: NonZeroU64::new(digest(sum.as_bytes())).filter(|_| !matches!(sum, "-" | "!")),
            extras: (extras != "-").then(|| Arc::new(extras.to_owned())),
        })
    }

    pub(crate) fn has_other_names(&self) -> bool {
        self.links > 1
    }

    pub fn is_directory(&self) -> bool {
        self.kind == Kind::Directory
    }

    /// An equal mtime would not do, because rsync and `cp -p` keep it.
    pub(crate) fn is_untouched_since(&self, earlier: &Self) -> bool {
        (self.id, self.size, self.ctime_ns) == (earlier.id, earlier.size, earlier.ctime_ns)
    }

    pub(crate) fn has_sum_of(&self, other: &Self) -> bool {
        self.kind == other.kind && self.sum.is_some() && self.sum == other.sum
    }

    /// All that its owner can set.
    pub(crate) fn has_rights_of(&self, other: &Self) -> bool {
        (self.kind == Kind::Link || self.mode == other.mode) && self.extras == other.extras
    }

    pub(crate) fn has_attributes_of(&self, other: &Self) -> bool {
        self.has_rights_of(other) && (self.uid, self.gid) == (other.uid, other.gid)
    }

    /// What a directory holds is judged entry by entry.
    pub(crate) fn is_like(&self, earlier: &Self) -> bool {
        let has_content =
            self.is_directory() || self.is_untouched_since(earlier) || self.has_sum_of(earlier);
        self.kind == earlier.kind && has_content && self.has_attributes_of(earlier)
    }

    /// As `check_unchanged` prints it on the host.
    pub(crate) fn stamp(&self) -> String {
        let (seconds, fraction) = (self.ctime_ns / NANOSECONDS, self.ctime_ns % NANOSECONDS);
        format!("{} {seconds}.{fraction:09}", self.inode)
    }

    /// The ACL and the capabilities. Each is empty if there is none.
    pub(crate) fn acl_and_capabilities(&self) -> (&str, &str) {
        self.extras.as_ref().and_then(|extras| extras.split_once(';')).unwrap_or_default()
    }
}
