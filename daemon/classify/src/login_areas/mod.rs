//! The parts of a host's setup that a login depends on, and what a call does to them.

mod files;
mod programs;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use self::files::Reach;
use crate::{Action, Touch, Verdict, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LoginArea {
    Sshd,
    /// The login's own keys, shell and start-up files.
    Home,
    /// Accounts, groups, PAM and the start-up files of all logins.
    Accounts,
    Sudo,
    Nftables,
    Iptables,
    Ufw,
    Firewalld,
    Network,
    /// Address sets, bans and packages, of which the guard keeps no copy.
    Unsaved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoginChange {
    pub area: LoginArea,
    timing: Timing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Timing {
    Now,
    /// Only a file is changed, which counts once something reads it again.
    Later,
    /// It reads the area's files again, or does nothing, or reads another file.
    MayLoad,
    Loads,
}

impl LoginChange {
    /// The first thing that writing or removing this absolute path changes.
    pub fn of_path(path: &str, home: &str) -> Option<Self> {
        let mut work = LoginWork::new(home, &[]);
        work.add_file(path);
        work.changes.first().copied()
    }
}

/// All that one call does to what a login depends on.
#[derive(Clone, Debug, Default, Hash)]
pub struct LoginWork {
    home: String,
    /// Further files of the area `Home`, which only the host or the call can name.
    own_files: Vec<String>,
    /// In the order of the call.
    changes: Vec<LoginChange>,
    /// The paths and globs that it changes. A difference elsewhere is somebody else's work.
    pub paths: BTreeSet<String>,
    /// The same for accounts and groups. `*` stands for all that exist.
    pub names: BTreeSet<String>,
    /// It runs something that may change more than those.
    pub is_wide: bool,
    pub sets_password: bool,
    /// It shuts the host down, or restarts it.
    pub reboots: bool,
}

impl LoginWork {
    /// `own_files` are the login's shell, and where the links among its keys and start-up files lead.
    pub fn new(home: &str, own_files: &[String]) -> Self {
        let home = home.trim_end_matches('/').to_owned();
        Self { home, own_files: own_files.to_vec(), ..Self::default() }
    }

    /// A write to this absolute path, or its removal.
    pub fn add_file(&mut self, path: &str) {
        self.add_path(path, Reach::Itself);
    }

    /// The same for a path that may be a directory.
    pub fn add_tree(&mut self, path: &str) {
        self.add_path(path, Reach::Tree);
    }

    /// `real_paths` are where the text's paths lead through links.
    pub fn add_verdict(&mut self, verdict: &Verdict, real_paths: &[String]) {
        real_paths.iter().for_each(|path| self.add_file(path));
        verdict.permissions_changed.iter().for_each(|path| self.add_tree(path));
        for (index, part) in verdict.parts.iter().enumerate() {
            let mut has_paths = false;
            for touched in verdict.touched.iter().filter(|touched| touched.part == index) {
                has_paths = true;
                let path = &touched.path.text;
                match &touched.source {
                    Some(source) => {
                        self.add_file(path);
                        self.add_tree(&format!("{path}/{}", paths::basename(&source.text)));
                    }
                    None if touched.how == Touch::Created => self.add_file(path),
                    None => self.add_tree(path),
                }
            }
            for target in verdict.targets.iter().filter(|target| target.part == index) {
                match target.action {
                    Action::DeleteTree | Action::Move => self.add_tree(&target.path),
                    Action::Delete | Action::Overwrite => self.add_file(&target.path),
                }
            }
            self.add_part(part, has_paths);
        }
    }

    /// For work that may also reload what it changes, and of which not every path is known.
    pub fn widen(&mut self) {
        self.is_wide = true;
        for area in self.areas() {
            self.add(area, Timing::MayLoad);
        }
    }

    pub fn keep_only(&mut self, area: LoginArea) {
        self.changes.retain(|change| change.area == area);
    }

    pub fn areas(&self) -> BTreeSet<LoginArea> {
        self.changes.iter().map(|change| change.area).collect()
    }

    /// Whether it changes files of the area that count only once they are loaded.
    pub fn defers(&self, area: LoginArea) -> bool {
        self.timings(area).any(|timing| timing == Timing::Later)
    }

    pub fn may_load(&self, area: LoginArea) -> bool {
        self.timings(area).any(|timing| matches!(timing, Timing::MayLoad | Timing::Loads))
    }

    /// Whether it loads the area's files, and changes none of them after that.
    pub fn settles(&self, area: LoginArea) -> bool {
        self.timings(area).rfind(|timing| matches!(timing, Timing::Later | Timing::Loads))
            == Some(Timing::Loads)
    }

    fn timings(&self, area: LoginArea) -> impl DoubleEndedIterator<Item = Timing> {
        self.changes.iter().filter(move |change| change.area == area).map(|change| change.timing)
    }

    fn add(&mut self, area: LoginArea, timing: Timing) {
        self.changes.push(LoginChange { area, timing });
    }
}
