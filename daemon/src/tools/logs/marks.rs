//! The marks that `log_search.sh` and `log_tail.sh` print.

#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    /// What grep said of the query. Nothing else follows.
    BadQuery,
    /// The log is no file.
    Virtual,
    /// A glob or a walk found it. The word is the position of that path in the call.
    Found,
    /// The words say what printed the lines of a container or a unit.
    Source,
    /// The word is an [`Unreadable`].
    Unreadable,
    TooOld,
    OverLimit,
    /// How many further files of a path were too old, and how many over a limit.
    Unnamed,
    /// What the programs that read the log printed as errors.
    Trouble,
    /// How many matches were left out as older, and how many of those could be new in another zone.
    Older,
    /// The log holds bytes that are not UTF-8.
    OtherBytes,
    /// After a timeout, the last lines were searched by themselves.
    EndSearched,
    /// The lines are from that search.
    Unnumbered,
    /// Not all lines fitted.
    Overflow,
    Lines,
    /// What `tail` printed, unfiltered.
    Raw,
    /// That `tail` failed.
    Failed,
}

/// The causes for which the log tools have advice of their own.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Unreadable {
    Missing,
    Directory,
    Link,
    Unmatched,
    Container,
}
