//! What the writing programs say, and what that means to the caller.

use strum::{AsRefStr, EnumString};
use thiserror::Error;

use crate::inspect::files::UNFOLLOWED_LINK;
use crate::ssh::Section;

#[derive(Clone, Copy, PartialEq, AsRefStr, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    /// What is at a path, before anything is written.
    Seen,
    Checked,
    /// Starts the sections about one file or tree.
    File,
    Send,
    Sums,
    /// The copy is whole. If it was streamed, the program waits to be told whether to go on.
    Staged,
    Unlocked,
    /// In a merge, the path that the following marks are about.
    Arrival,
    Lapse,
    /// A file's mode before and after.
    Mode,
    /// The listings of a tree before and after.
    OldModes,
    NewModes,
    MountsUnknown,
    Unmounted,
    Watched,
    Placed,
    Created,
    Leftover,
    Beside,
    Failed,
    /// Ends a section of data, so that complaints of the host's tools do not join it.
    Words,
}

impl Mark {
    pub fn of(section: &Section) -> Option<Self> {
        section.kind().parse().ok()
    }

    pub fn all_in(self, sections: &[Section]) -> impl DoubleEndedIterator<Item = &Section> {
        sections.iter().filter(move |section| Self::of(section) == Some(self))
    }

    pub fn last_in(self, sections: &[Section]) -> Option<&Section> {
        self.all_in(sections).next_back()
    }
}

/// The sections of one mark, each with the path that it is about if that is a file in a merge.
pub fn with_arrivals(mark: Mark, sections: &[Section]) -> Vec<(Option<String>, &Section)> {
    let mut arrival = None;
    let mut found = Vec::new();
    for section in sections {
        if Mark::of(section) == Some(Mark::Arrival) {
            arrival = Some(section.text().into_owned());
        } else if Mark::of(section) == Some(mark) {
            found.push((arrival.clone(), section));
        }
    }
    found
}

/// Why a file was written in place.
#[derive(Debug, Error, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Obstacle {
    #[error("its directory is closed or full")]
    Directory,
    #[error("a rename would have split it from its hard links")]
    Links,
    #[error("a rename would have broken a mount, such as a container's")]
    Mounted,
    #[error("a rename would have lost its owner or group")]
    Owner,
    #[error("a rename would have lost its ACL or attributes")]
    Attributes,
    #[error("a rename would have lost its chattr flags")]
    Flags,
    #[error("a program has it open for writing, and would have gone on in the old file")]
    Open,
    #[error("the text was added to its end")]
    Appended,
    #[error("only the files that differed, or could not be compared, were sent")]
    Merged,
    #[error("the host refused to rename over it")]
    Refused,
    #[error("this host cannot show whether a rename would lose an ACL, attribute or mount")]
    Unknown,
}

/// What a file that was written has not got, or has lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Error, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Lapse {
    #[error("the owner was not applied, which takes sudo: true")]
    Unowned,
    #[error("the mode was not applied, which takes sudo: true")]
    Unmoded,
    #[error("its capabilities could not be put back")]
    Incapable,
    #[error("it is a running program, so any ACL or attribute that it had is lost")]
    Unchecked,
    #[error("it does not read back as it was written")]
    Unconfirmed,
}

#[derive(Debug, Default, Error, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Failure {
    #[default]
    #[error("it was not written, and anything that was there is unchanged")]
    Other,
    #[error("another write of it is under way")]
    Busy,
    #[error("is a link, or a directory on one side only, so nothing was merged; exclude it")]
    Clash,
    #[error("it is ONLY PARTLY MERGED, since a file could not be put in place")]
    TornMerge,
    #[error("{UNFOLLOWED_LINK}")]
    Link,
    #[error("writing it in place failed, and it MAY BE HALF WRITTEN, with no saved version")]
    Torn,
    #[error(
        "writing it in place failed, and it MAY BE HALF WRITTEN; use ssh_file_restore once that is put right"
    )]
    TornButSaved,
    #[error(
        "refilling a mounted directory failed, and it MAY BE HALF REPLACED; the old files are beside it, in .bak-*"
    )]
    TornTree,
    #[error("a link has taken its place or that of a directory above it, so it was not written")]
    Diverted,
    #[error("the path goes up from a directory that does not exist")]
    Climbs,
    #[error("it already exists, and overwrite is false")]
    Exists,
    #[error("it is a directory; give the full path of the file")]
    Directory,
    #[error("it is a file, which a directory does not replace")]
    File,
    #[error("it is a device, pipe or socket; use ssh_exec")]
    Special,
    #[error("it is a mount point, which cannot be replaced; name a directory inside it")]
    Mount,
    #[error("another filesystem is mounted inside it, which replacing it would empty")]
    HoldsMount,
    #[error("the host has no tar; send the files one by one")]
    NoTar,
    #[error("the host does not know that owner; nothing was replaced")]
    Owner,
    #[error("its owner and group could not be kept; repeat with sudo: true")]
    Foreign,
    #[error(
        "the owner or group of something in it could not be kept, so nothing was replaced; repeat with sudo: true or merge: true"
    )]
    ForeignPart,
    #[error(
        "its ACLs could not be kept, which takes setfacl, so nothing was replaced; repeat with merge: true"
    )]
    Acls,
    #[error("its modes and owners could not be read, so nothing was replaced")]
    Unlisted,
    #[error("it would lose file capabilities, so nothing was written; repeat with sudo: true")]
    Capabilities,
    #[error("it keeps changing while it is being edited, and is left as it now is")]
    Changed,
    #[error("its old content could not be saved, so it was not replaced")]
    Unsaved,
}
