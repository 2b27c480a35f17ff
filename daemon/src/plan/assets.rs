//! Which assets a plan saves, and what an undo does with a saved one.

use itertools::Itertools;
use ssh_mcp_classify::{
    Asset, AssetChange, Class, Kind, NamedAsset, PathPattern, Place, Role, Work,
};

use super::{ClassifiedCommand, Risk, RunAs, Safeguards, Saving, Step};

impl Safeguards {
    /// Its own, those that `save` names, and the profile's databases if it may change one.
    pub fn assets_of(&self, command: &ClassifiedCommand) -> Vec<Asset> {
        let verdict = &command.verdict;
        if self.saving == Saving::Ruled || verdict.class() == Class::Read {
            return Vec::new();
        }
        let as_listed = |named: NamedAsset| {
            let is_same = |one: &&NamedAsset| one.kind == named.kind && one.name == named.name;
            self.databases.iter().find(is_same).cloned().unwrap_or(named)
        };
        let named =
            self.also_saved.iter().filter_map(|text| NamedAsset::parse(text)).map(as_listed);
        let listed = self.databases.iter().filter(|_| verdict.changes_unnamed_database()).cloned();
        let mut assets = verdict.assets.clone();
        for asset in named.chain(listed).map(|named| Asset::named(&named, verdict)) {
            match assets.iter_mut().find(|own| own.kind == asset.kind && own.label == asset.label) {
                Some(own) => own.change = AssetChange::Content,
                None => assets.push(asset),
            }
        }
        assets
    }

    pub fn assets_in(&self, steps: &[Step]) -> Vec<Asset> {
        let saved = steps.iter().filter(|step| !matches!(step, Step::Terminal(_)));
        saved.flat_map(Step::commands).flat_map(|one| self.assets_of(one)).unique().collect()
    }

    /// Dumping as another user is privileged, even where the command is not.
    pub(super) fn risks_of_saving(&self, step: &Step) -> Vec<Risk> {
        let mut risks = Vec::new();
        for command in step.commands().iter().filter(|_| self.saving == Saving::On) {
            for Asset { label, route, .. } in self.assets_of(command) {
                if let Some(user) = route.user.filter(|_| !command.verdict.privileged()) {
                    let reason = format!("saves {label} as {user}");
                    risks.push(Risk::new(Class::Change, RunAs::Root, reason));
                }
            }
        }
        risks
    }
}

/// So that it is promised, shown and missed like a file's.
pub fn place_of(asset: Asset) -> Place {
    Place {
        path: PathPattern { text: asset.label.clone(), glob: false },
        privileged: asset.privileged,
        overwrites: asset.kind.holds_data() && asset.change != AssetChange::Addition,
        work: Work::Asset(Box::new(asset)),
    }
}

/// One asset of a checkpoint, with its states as its kind words them.
#[derive(Clone, Debug)]
pub struct SavedAsset {
    pub kind: Kind,
    pub number: u32,
    pub name: String,
    pub was: String,
    /// Empty if the change was not seen to end.
    pub became: String,
    /// Or why it cannot be reached.
    pub now: Result<String, String>,
    pub copy: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AssetVerdict {
    Back,
    Due,
    /// It is due if the person agrees to that.
    LosesWrites,
    ChangedSince,
    Left(String),
}

impl SavedAsset {
    pub fn label(&self) -> String {
        self.kind.label(&self.name)
    }

    /// As `paths` names it.
    pub fn key(&self) -> String {
        format!("{}:{}", self.kind.name, self.name)
    }

    pub fn was_active(&self) -> bool {
        self.was.starts_with("active")
    }

    pub fn verdict(&self) -> AssetVerdict {
        let now = match &self.now {
            Ok(now) => now,
            Err(reason) => return AssetVerdict::Left(format!("it cannot be reached ({reason})")),
        };
        let is_absent = |state: &str| state.starts_with("absent");
        let server = |state: &'_ str| state.split_once(' ').map(|(_, server)| server.to_owned());
        match self.kind.role {
            Role::Reload => AssetVerdict::Due,
            Role::Database if server(now) != server(&self.was) => {
                AssetVerdict::Left("the connection now leads to another server".to_owned())
            }
            Role::Database | Role::Data if !is_absent(now) => AssetVerdict::LosesWrites,
            _ if *now == self.was => AssetVerdict::Back,
            Role::Setting | Role::Unit if *now != self.became => AssetVerdict::ChangedSince,
            _ => AssetVerdict::Due,
        }
    }

    /// What restoring it does, in the present tense.
    pub fn action(&self) -> String {
        let label = self.label();
        match self.kind.role {
            Role::Reload => format!("runs `{}` again, once the files are back", self.name),
            Role::Unit => format!("makes {} {}", self.name, self.was.replacen(' ', " and ", 1)),
            _ if self.was.starts_with("absent") => format!("removes {label}"),
            _ => format!("puts back {label}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::AssetVerdict::*;
    use super::*;

    #[test]
    fn a_verdict_follows_from_the_three_states() {
        let elsewhere = Left("the connection now leads to another server".to_owned());
        for (kind, was, became, now, expected) in [
            ("postgres", "present 1", "present 1", "present 1", LosesWrites),
            ("postgres", "present 1", "absent 1", "absent 1", Due),
            ("postgres", "absent 1", "present 1", "present 1", LosesWrites),
            ("postgres", "absent 1", "present 1", "absent 1", Back),
            ("mysql", "present a", "present a", "present b", elsewhere),
            ("volume", "present", "absent", "absent", Due),
            ("volume", "present", "absent", "present", LosesWrites),
            ("crontab", "present 1", "present 2", "present 2", Due),
            ("crontab", "present 1", "present 2", "present 3", ChangedSince),
            ("crontab", "present 1", "", "present 2", ChangedSince),
            ("crontab", "present 1", "absent", "present 1", Back),
            ("unit", "active enabled", "inactive disabled", "inactive disabled", Due),
            ("unit", "active enabled", "active disabled", "inactive disabled", ChangedSince),
        ] {
            let asset = SavedAsset {
                kind: Kind::named(kind).unwrap(),
                number: 1,
                name: "x".into(),
                was: was.into(),
                became: became.into(),
                now: Ok(now.into()),
                copy: String::new(),
            };
            assert_eq!(asset.verdict(), expected, "{asset:?}");
        }
    }
}
