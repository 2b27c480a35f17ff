//! Putting back a saved change, and how risky that is.

use itertools::Itertools;
use ssh_mcp_classify::{Class, Kind, is_system_setting, judge_write};
use ssh_mcp_protocol::text::printable;
use ssh_mcp_undo::Agreed;

use super::{Description, Risk, RunAs};
use crate::inbox::messages::Block;
use crate::support::wording::{count, size, some_names};

/// The id under which the old versions of files that earlier releases kept are listed and purged.
pub const OLD_VERSIONS: &str = "versions";

#[derive(Clone, Default, Hash)]
pub struct UndoStep {
    /// The checkpoints of the change, the latest first. For a purge, whole changes.
    pub changes: Vec<SavedChange>,
    /// The saved data is dropped, and nothing is put back.
    pub purges: bool,
    /// The agent asked for the person's approval.
    pub asks: bool,
    /// Only these paths are put back, unless there are none.
    pub chosen: Vec<String>,
    pub outline: Outline,
    /// What the change did to packages, and how to take that back.
    pub about_packages: Option<String>,
}

/// A checkpoint in one user's store.
#[derive(Clone, Default, Hash)]
pub struct SavedChange {
    pub id: String,
    /// `ID.MILLISECONDS`, or the name of an old version.
    pub name: String,
    pub run_as: RunAs,
    pub made_at_ms: i64,
    pub summary: String,
    pub bytes: u64,
    pub format: u32,
    pub is_undone: bool,
    /// An undo has made it.
    pub is_of_undo: bool,
    /// It holds assets of this kind, and no files.
    pub kind: Option<Kind>,
    /// For an old version, the path of its file.
    pub version_of: Option<String>,
}

/// What an undo would do, as far as the person is shown. Its size does not grow with the change's.
#[derive(Clone, Default, Hash)]
pub struct Outline {
    /// The first lines about its paths, the most doubtful first.
    pub lines: Vec<String>,
    pub paths: usize,
    pub risks: Vec<Risk>,
    /// Some of those that the login depends on.
    pub login_paths: Vec<String>,
    /// From what is at a path now to what will be, for some short texts.
    pub diffs: Vec<(String, String)>,
    pub must_ask: Option<String>,
    /// What the person's yes covers.
    pub agreed: Agreed,
    /// The keys of the assets whose later changes it covers.
    pub agreed_assets: Vec<String>,
    /// What it does to assets.
    pub asset_lines: Vec<String>,
}

impl UndoStep {
    pub(super) fn describe(&self) -> Description {
        let ids = self.changes.iter().map(|change| &change.id).unique().collect_vec();
        let ids = some_names(&ids[..ids.len().min(20)], ids.len());
        if self.purges {
            let reason = format!("drops the saved files of {ids}, which then cannot be undone");
            let users = self.changes.iter().map(|change| change.run_as).unique();
            return Description {
                summary: format!("purge {ids}"),
                risks: users.map(|user| Risk::new(Class::Destructive, user, &reason)).collect(),
                must_ask: (!self.changes.is_empty()).then(|| "a purge always asks".to_owned()),
            };
        }
        let Outline { risks, must_ask, .. } = self.outline.clone();
        let asked =
            (self.asks && !risks.is_empty()).then(|| "your approval was asked for".to_owned());
        Description { summary: format!("undo {ids}"), risks, must_ask: must_ask.or(asked) }
    }

    pub(super) fn blocks(&self) -> Vec<Block> {
        let line = |change: &SavedChange| {
            let bytes =
                if self.purges { format!(" ({})", size(change.bytes)) } else { String::new() };
            printable(&format!("{}{bytes}: {}", change.id, change.summary)).into_owned()
        };
        let title = if self.purges { "Purges" } else { "Undoes" };
        let mut blocks =
            vec![Block::plain(title, self.changes.iter().map(line).unique().join("\n"))];
        if self.purges {
            return blocks;
        }
        let Outline { lines, paths, diffs, asset_lines, .. } = &self.outline;
        let text = |lines: &[String]| lines.iter().map(|line| printable(line)).join("\n");
        if !asset_lines.is_empty() {
            blocks.push(Block::plain("Beyond files", text(asset_lines)));
        }
        if *paths > 0 || asset_lines.is_empty() {
            blocks.push(Block::plain(count(*paths as u64, "path"), text(lines)));
        }
        blocks.extend(
            diffs.iter().map(|(path, diff)| Block::diff(format!("Changes to {path}"), diff)),
        );
        blocks
    }
}

/// An undo keeps what it replaces, so only the place that it writes to can make it grave.
pub fn risk_of_undoing(path: &str, action: &str, run_as: RunAs, home: &str) -> Risk {
    let (class, reason) =
        judge_write(path, Some(home)).unwrap_or_else(|| (Class::Change, action.to_owned()));
    Risk { is_risky: is_system_setting(path), ..Risk::new(class, run_as, reason) }
}
