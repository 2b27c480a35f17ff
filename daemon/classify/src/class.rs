//! The five classes, from mildest to strictest.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// How much harm a command can do. The greater value is the stricter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// Fully understood; changes nothing and leaves nothing running.
    Read,
    /// Programs with literal names and no known harm.
    Change,
    /// There is no telling what runs.
    Opaque,
    /// Loses data, stops a service or risks access.
    Destructive,
    /// A loss too great or too uncertain to offer for approval unprompted.
    Final,
}

impl Class {
    const ALL: [Self; 5] = [Self::Read, Self::Change, Self::Opaque, Self::Destructive, Self::Final];

    fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Change => "change",
            Self::Opaque => "opaque",
            Self::Destructive => "destructive",
            Self::Final => "final",
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Class {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let class = Self::ALL.into_iter().find(|class| class.name() == name);
        class.ok_or_else(|| format!("`{name}` is not read, change, opaque, destructive or final"))
    }
}
