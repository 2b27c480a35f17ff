//! Which places of a plan are saved, and which of them must be for it to run.

use itertools::Itertools;
use ssh_mcp_classify::{Arrival, Class, Landing, NamedAsset, PathPattern, Place, Role, Work};

use super::{ClassifiedCommand, FileWrite, Safeguards, Step, place_of};
use crate::inbox::messages::Stakes;

#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub enum Saving {
    /// The profile rules it out, or the host cannot do it.
    Ruled,
    #[default]
    Off,
    On,
}

/// What the permit counts on.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub enum Promise {
    #[default]
    Nothing,
    /// Nobody was asked, so no file may be overwritten unsaved.
    Overwrites,
    /// The person was told what is saved.
    Shown,
}

/// How much of a place must be saved, as `keep_place` takes it.
#[derive(Clone, Copy, PartialEq, PartialOrd, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Need {
    Nothing,
    /// It may be too large or out of reach, but copying it must not fail.
    Working,
    /// All of it, unless nothing is there.
    Present,
    Some,
    Whole,
}

impl Safeguards {
    pub fn places_of(&self, command: &ClassifiedCommand) -> Vec<Place> {
        let verdict = &command.verdict;
        if self.saving == Saving::Ruled || verdict.class() == Class::Read {
            return Vec::new();
        }
        let paths = self.also_saved.iter().filter(|text| NamedAsset::parse(text).is_none());
        let named = paths.map(|path| Place {
            path: PathPattern { text: path.clone(), glob: path.contains(['*', '?']) },
            work: Work::Wide,
            privileged: verdict.privileged(),
            overwrites: false,
        });
        verdict.places().into_iter().chain(named).unique().collect()
    }

    /// The places of each asset, each command and each written file, in groups that one user saves.
    pub fn groups_of_places(&self, steps: &[Step]) -> Vec<Vec<Place>> {
        let assets = self.assets_in(steps).into_iter().filter(|one| one.kind.role != Role::Reload);
        let mut groups = assets.map(|asset| vec![place_of(asset)]).collect_vec();
        for step in steps {
            if let Step::Write(write) = step {
                groups.extend(write.files.iter().map(|file| vec![file.place()]));
            }
            if !matches!(step, Step::Terminal(_)) {
                groups.extend(step.commands().iter().map(|command| self.places_of(command)));
            }
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    pub fn need_of(&self, place: &Place) -> Need {
        let known = self.unsaved.iter().find(|unsaved| unsaved.place == place.path.text);
        let role = if let Work::Asset(asset) = &place.work { Some(asset.kind.role) } else { None };
        match (self.promise, known) {
            _ if role == Some(Role::Reload) => Need::Nothing,
            (Promise::Shown, None) => Need::Whole,
            (Promise::Shown, Some(unsaved)) if unsaved.is_partly_saved => Need::Some,
            (Promise::Overwrites, None) if place.overwrites => Need::Present,
            (_, None) if role.is_some() && place.overwrites => Need::Working,
            _ => Need::Nothing,
        }
    }

    /// The first place where the steps would overwrite files that are known not to be saved.
    pub fn unsaved_overwrite(&self, steps: &[Step]) -> Option<String> {
        if self.unsaved.is_empty() || self.saving != Saving::On {
            return None;
        }
        let places = self.groups_of_places(steps).concat();
        let is_overwritten =
            |path: &str| places.iter().any(|place| place.overwrites && place.path.text == path);
        self.unsaved
            .iter()
            .find(|unsaved| unsaved.is_a_loss && is_overwritten(&unsaved.place))
            .map(|unsaved| unsaved.place.clone())
    }

    /// What can be said without asking the host.
    pub fn stakes(&self, steps: &[Step]) -> Stakes {
        let paths = self.groups_of_places(steps).into_iter().flatten().map(|place| place.path.text);
        let is_saved = |path: &String| {
            !self.unsaved.iter().any(|one| one.place == *path && !one.is_partly_saved)
        };
        let mut saved = paths.filter(is_saved).unique().collect_vec();
        if steps.iter().any(|step| matches!(step, Step::Undo(undo) if !undo.purges)) {
            saved.push("all that the undo replaces or removes".to_owned());
        }
        // The step of the strictest class has the worst of them.
        let class_of = |step: &&Step| step.commands().iter().map(|one| one.verdict.class()).max();
        let worst_first = steps.iter().sorted_by_key(|step| std::cmp::Reverse(class_of(step)));
        let beyond = worst_first.flat_map(Step::not_saved).unique().collect();
        Stakes { saved, beyond, unsaved: self.unsaved.clone() }
    }
}

impl Step {
    /// What it changes beyond its places. Each continues "Not saved: ".
    pub fn not_saved(&self) -> Vec<String> {
        let own = match self {
            Self::Terminal(_) => "what is done in a terminal",
            Self::SignalJob(_) => "the job that it stops",
            Self::Download(_) => "files on this machine",
            Self::Undo(step) if step.purges => "the saved files that it drops",
            // A validate is taken for a check, unless it is known to do harm.
            Self::Write(_) if !self.commands().iter().any(|one| one.verdict.risky()) => {
                return Vec::new();
            }
            _ => return self.commands().iter().flat_map(|one| one.verdict.not_saved()).collect(),
        };
        vec![own.to_owned()]
    }
}

impl FileWrite {
    /// The names that a merge writes are for the caller to add.
    pub fn place(&self) -> Place {
        let path = PathPattern { text: self.real_path(), glob: false };
        let work = match self.content.tree() {
            None => Work::Written,
            Some(_) if self.options.merges => {
                Work::Receives { source: path.clone(), how: Arrival::Copy, landing: Landing::At }
            }
            Some(_) => Work::Whole,
        };
        Place { path, work, privileged: self.options.run_as.is_root(), overwrites: true }
    }
}
