//! What the programs that save a place are told, and what they answer.

use itertools::Itertools;
use ssh_mcp_classify::{Arrival, Landing, Place, Work};

use crate::call::Unsaved;
use crate::config::profiles::UndoLimits;
use crate::inspect::HostAccess;
use crate::plan::RunAs;
use crate::ssh::{Script, ScriptKind, Section, Variable};
use crate::support::quote::quote_all;

/// A log must not be copied for each line that is added to it.
const APPENDED_KB: u64 = 10 << 10;
const DAY_MS: i64 = 86_400_000;

/// Why a place cannot be saved. The scripts print the name.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, thiserror::Error)]
#[strum(serialize_all = "lowercase")]
pub enum SavingObstacle {
    #[error("it has over 10 MiB, and is only appended to")]
    Append,
    #[error("too large for what is left of this host's budget, undo.maxBytes")]
    Large,
    #[error("too large, with over 250,000 entries")]
    Many,
    #[error("the disk would have under 10% free")]
    Disk,
    #[error("copying it failed")]
    Failed,
    #[error("it holds the saved changes themselves")]
    Inside,
    #[error("~/.ssh-mcp/changes cannot be written, or is another user's")]
    Store,
    #[error("sudo gave no root shell to save with")]
    Sudo,
    #[error("it cannot be reached")]
    Unable,
}

/// What is left out of a place that is saved.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, thiserror::Error)]
#[strum(serialize_all = "lowercase")]
pub enum Gap {
    #[error("a database that is in use")]
    Live,
    #[error("what cannot be read")]
    Closed,
    #[error("a filesystem that is mounted there")]
    Mount,
    #[error("a device")]
    Special,
    #[error("a path that the host cannot resolve")]
    Unknown,
    #[error("who owns other users' files")]
    Owner,
    #[error("the earlier changes that are saved in ~/.ssh-mcp")]
    Store,
    #[error("the directories that git ignores")]
    Ignored,
    #[error("what its links lead to")]
    Linked,
}

/// A mark of `keep.sh`, `seal.sh` or `survey.sh`. A place is given by its index.
pub enum SavingMark {
    Kept {
        place: usize,
        files: u64,
        gaps: Vec<Gap>,
    },
    Missed {
        place: usize,
        obstacle: SavingObstacle,
    },
    /// The work did not run.
    Held,
    Sealed {
        place: usize,
        deleted: u64,
        changed: u64,
        new: u64,
    },
    Stored {
        bytes: u64,
    },
    /// Nothing differed, so the checkpoint is gone.
    Empty,
}

impl SavingMark {
    pub fn parse(section: &Section) -> Option<Self> {
        let stage: String = section.word(0).filter(|_| section.kind() == "saving")?;
        // A write can have several places for one file, which a letter tells apart.
        let place =
            || section.word::<String>(1)?.trim_end_matches(char::is_alphabetic).parse().ok();
        Some(match stage.as_str() {
            "kept" => {
                let gaps = (3..).map_while(|index| section.word(index)).dedup().collect();
                Self::Kept { place: place()?, files: section.word(2)?, gaps }
            }
            "missed" => Self::Missed { place: place()?, obstacle: section.word(2)? },
            "held" => Self::Held,
            "sealed" => Self::Sealed {
                place: place()?,
                deleted: section.word(2)?,
                changed: section.word(3)?,
                new: section.word(4)?,
            },
            "stored" => Self::Stored { bytes: section.word::<u64>(1)?.saturating_mul(1024) },
            "empty" => Self::Empty,
            _ => return None,
        })
    }
}

impl SavingObstacle {
    pub fn at(self, place: &Place) -> Unsaved {
        Unsaved {
            place: place.path.text.clone(),
            is_partly_saved: false,
            is_a_loss: true,
            reason: self.to_string(),
        }
    }
}

impl Gap {
    pub fn all_at(gaps: &[Self], place: &Place) -> Option<Unsaved> {
        let reason = gaps.iter().join(", and ");
        (!gaps.is_empty()).then(|| Unsaved {
            place: place.path.text.clone(),
            is_partly_saved: true,
            is_a_loss: gaps.iter().any(|gap| {
                !matches!(gap, Self::Owner | Self::Store | Self::Ignored | Self::Linked)
            }),
            reason,
        })
    }
}

fn limits(access: &HostAccess) -> UndoLimits {
    let all = access.policies.iter().map(|policy| policy.undo.unwrap_or_default());
    // Another profile may save in the store that this one does not use.
    all.reduce(UndoLimits::wider)
        .filter(|limits| *limits != UndoLimits::NOTHING)
        .unwrap_or_default()
}

/// What was saved before this has expired.
pub fn oldest_kept_ms(access: &HostAccess) -> i64 {
    jiff::Timestamp::now().as_millisecond() - limits(access).days as i64 * DAY_MS
}

/// Gives a script the inputs of `measure.sh`.
pub fn with_limits<Kind: ScriptKind>(
    script: Script<Kind>,
    access: &HostAccess,
    run_as: RunAs,
) -> Script<Kind> {
    let login = access.host.known_facts().map(|facts| facts.uid.clone()).unwrap_or_default();
    script
        .set("oldest", oldest_kept_ms(access))
        .set("budget_kb", limits(access).max_bytes / 1024)
        .set("keeper", if run_as.is_root() { "0" } else { &login })
}

/// Who saves the places of one command.
pub fn saved_as(places: &[Place]) -> RunAs {
    RunAs::from_sudo(places.iter().any(|place| place.privileged))
}

/// The variables of `survey.sh` for one place. `work` says how `places.sh` finds its paths. `use` says
/// whether the awk programs copy them, and which differences there count as the command's own.
pub fn record_of(index: usize, place: &Place) -> Vec<Variable> {
    let (work, its_use) = match &place.work {
        Work::Removed => ("removed", "removed"),
        Work::Replaced => ("replaced", "written"),
        Work::Written | Work::Appended => ("written", "written"),
        Work::Created => ("created", "created"),
        Work::Moved => ("moved", "moved"),
        Work::Receives { how: Arrival::Copy, .. } => ("copy", "written"),
        Work::Receives { how: Arrival::Name, .. } => ("name", "named"),
        Work::Attributes { recursive: true } => ("attributes", "attributes"),
        Work::Attributes { recursive: false } => ("attribute", "attributes"),
        Work::Whole => ("whole", "whole"),
        Work::Searched { only_deletes: true, .. } => ("searched", "removed"),
        Work::Searched { .. } => ("searched", "wide"),
        Work::Wide => ("wide", "wide"),
        Work::Repository { with_ignored: false } => ("repository", "wide"),
        Work::Repository { with_ignored: true } => ("whole-repository", "wide"),
        Work::Database => ("database", "database"),
        Work::Asset(_) => ("asset", "asset"),
    };
    let (origin, origin_is_glob, landing) = match &place.work {
        Work::Receives { source, landing, .. } => (&*source.text, source.glob, *landing),
        _ => ("", false, Landing::At),
    };
    let landing = match landing {
        Landing::AsFound => "as-found",
        Landing::Inside => "inside",
        Landing::At => "at",
        Landing::Either => "either",
    };
    let tests = match &place.work {
        Work::Searched { tests: Some(tests), .. } => quote_all(tests),
        _ => String::new(),
    };
    vec![
        ("place", index.to_string()),
        ("target", place.path.text.clone()),
        ("is_glob", place.path.glob.to_string()),
        ("work", work.to_owned()),
        ("use", its_use.to_owned()),
        ("origin", origin.to_owned()),
        ("origin_is_glob", origin_is_glob.to_string()),
        ("landing", landing.to_owned()),
        ("tests", tests),
        (
            "limit_kb",
            if place.work == Work::Appended { APPENDED_KB.to_string() } else { String::new() },
        ),
    ]
}
