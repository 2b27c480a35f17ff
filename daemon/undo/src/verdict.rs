//! What is to become of one path.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// It is as it was before.
    Back,
    /// The same, but only root could give it its owner.
    BackButOwner,
    Due(Action),
    /// It depends on another path that is not yet back.
    Waits,
    /// It is where a file was moved to, and stands or falls with the path that the file came from.
    Follows,
    Left(Reason),
    /// The caller has chosen other paths.
    Unchosen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::AsRefStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Action {
    /// An empty directory.
    Make,
    /// The copy goes where nothing is.
    Bring,
    /// It comes with the copy of a directory above it.
    ComeAlong,
    /// It is renamed back.
    Move,
    /// The copy is renamed over what is there.
    Replace,
    /// The copy is written into the file that is there, as the command did.
    Overwrite,
    /// It becomes one file again with its other names.
    Link,
    Attributes,
    /// It is moved into the store.
    Remove,
    /// It is copied into the store, and then deleted.
    Unlink,
    /// Only if it is empty.
    RemoveDirectory,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Reason {
    #[error("it has changed since")]
    ChangedSince,
    #[error("a process has it open for writing")]
    Open,
    #[error("another program may have made that change")]
    Doubtful,
    #[error("it may be the only copy of something that was not saved")]
    OnlyCopy,
    #[error("it is no longer there")]
    Missing,
    #[error("no copy of it was saved")]
    NoCopy,
    #[error("its saved copy is damaged")]
    Damaged,
    #[error("it is no longer where it was moved to")]
    Lost,
    #[error("it is part of a database that may be open; stop what uses that first")]
    LiveDatabase,
    #[error("a directory above it is closed, or is now a link")]
    Redirected,
    #[error("a link leads to it")]
    Linked,
    #[error("a later change of it is not undone")]
    Behind,
    #[error("the host would not put it back")]
    Refused,
    #[error("it holds something that is not the change's")]
    NotEmpty,
    #[error("it depends on a path that is not back")]
    Unreached,
}

impl Action {
    pub fn is_removal(self) -> bool {
        self >= Self::Remove
    }
}

impl Reason {
    /// Whether the person's yes to that file lifts it.
    pub fn can_be_agreed(self) -> bool {
        matches!(self, Self::ChangedSince | Self::Open)
    }
}

impl Verdict {
    pub fn is_back(self) -> bool {
        matches!(self, Self::Back | Self::BackButOwner)
    }
}
