//! What a text changes that is no file, and can be saved all the same.
//!
//! A kind is a module here that recognises it, a line in [`KINDS`], and the host program of its name
//! that saves and restores it.

mod crontab;
mod mysql;
mod postgres;
mod reload;
mod route;
mod sql_words;
mod statements;
mod trail;
mod unit;
mod volume;

pub(crate) use route::Invocation;
pub use route::Route;
pub(crate) use trail::{Hop, Trail, follow, follow_sourcing};

use crate::{Class, Verdict, pattern::matches, walk::Call, word::Word};

/// Each with the programs that may change one, and the function that looks at a run of those.
type Recogniser = (Kind, &'static str, fn(&mut Call));

const KINDS: [Recogniser; 6] = [
    (postgres::KIND, postgres::PROGRAMS, postgres::recognise),
    (mysql::KIND, mysql::PROGRAMS, mysql::recognise),
    (volume::KIND, volume::PROGRAMS, volume::recognise),
    (crontab::KIND, crontab::PROGRAMS, crontab::recognise),
    (unit::KIND, unit::PROGRAMS, unit::recognise),
    (reload::KIND, reload::PROGRAMS, reload::recognise),
];

/// The first argument of each kind's host program, unless its module says otherwise, is the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    /// As in `postgres:shop`.
    pub name: &'static str,
    /// What stands before the name of one, as in "the database".
    pub noun: &'static str,
    pub role: Role,
    /// The environment variables that steer its programs.
    pub(crate) variables: &'static str,
    /// The account that may save any of them, in place of root.
    administrator: Option<&'static str>,
}

/// How an undo treats a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Restoring it loses later writes, and a rollback never does that.
    Database,
    /// Restoring it loses later writes, unless it is gone.
    Data,
    /// Its state shows whether anybody has changed it since.
    Setting,
    /// A setting that says whether a service runs.
    Unit,
    /// It has no state to save. It is repeated once the files are back.
    Reload,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Asset {
    pub kind: Kind,
    /// Continues "Saved: ". It never holds a password.
    pub label: String,
    pub route: Route,
    pub privileged: bool,
    pub change: AssetChange,
}

/// An asset as a profile lists it, or as `save` names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NamedAsset {
    pub kind: Kind,
    pub name: String,
    /// The account that may save it, in the container if there is one.
    pub user: Option<String>,
    pub container: Option<String>,
}

/// What a text may do to an asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AssetChange {
    /// Nothing that its state would not show, such as removing it.
    State,
    /// It only adds to its content.
    Addition,
    Content,
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        let name = match name {
            "postgresql" => "postgres",
            "mariadb" => "mysql",
            name => name,
        };
        KINDS.iter().map(|(kind, ..)| *kind).find(|kind| kind.name == name)
    }

    pub fn label(self, name: &str) -> String {
        format!("{} {name}", self.noun)
    }

    /// Whether it has a copy beside its state.
    pub fn has_content(self) -> bool {
        !matches!(self.role, Role::Unit | Role::Reload)
    }

    pub fn holds_data(self) -> bool {
        matches!(self.role, Role::Database | Role::Data)
    }
}

impl Asset {
    /// One that a profile or `save` names, for a text that may change it.
    pub fn named(named: &NamedAsset, verdict: &Verdict) -> Self {
        let NamedAsset { kind, name, user, container } = named;
        let root = verdict.parts.iter().any(|part| verdict.is_roots(part)).then_some("root");
        let (route, label) = match container {
            Some(container) => (
                Route::direct(name, root).inside(container, user.as_deref().or(kind.administrator)),
                format!("{} in the container {container}", kind.label(name)),
            ),
            None => {
                let administrator = root.and(kind.administrator).or(root);
                (Route::direct(name, user.as_deref().or(administrator)), kind.label(name))
            }
        };
        let privileged = route.user.is_some();
        Self { kind: *kind, label, route, privileged, change: AssetChange::Content }
    }
}

impl NamedAsset {
    /// Reads `KIND:NAME`, for a kind that holds data.
    pub fn parse(text: &str) -> Option<Self> {
        let (kind, name) = text.split_once(':')?;
        let kind = Kind::named(&kind.to_lowercase()).filter(|kind| kind.holds_data())?;
        Some(Self { kind, name: name.trim().to_owned(), user: None, container: None })
    }
}

/// Looks at one run of one program.
pub(crate) fn recognise(call: &mut Call) {
    for (_, programs, recognise) in KINDS {
        if matches(programs, call.name()) && call.part().class > Class::Read {
            recognise(call);
        }
    }
}

/// The word's text if it is safe to show, and otherwise `what`.
fn label_of(kind: Kind, name: &Word, what: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-.@*".contains(letter);
    if name.is_known() && !name.text.is_empty() && name.text.chars().all(is_plain) {
        kind.label(&name.text)
    } else {
        what.to_owned()
    }
}

fn literals<const COUNT: usize>(texts: [&str; COUNT]) -> Vec<Word> {
    texts.map(Word::literal).to_vec()
}
