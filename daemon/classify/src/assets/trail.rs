//! What a text has done on its way to a program that decides where that program connects.

use std::rc::Rc;

use crate::{
    args::{Args, Syntax},
    pattern::matches,
    syntax::is_name,
    walk::Call,
    word::{Word, skip_leading},
};

/// A longer trail is not followed.
const MAX_HOPS: usize = 400;
/// Without one of these a program still works, but somewhere else.
const CHOOSING_VARIABLES: &str =
    "PGDATABASE PGHOST* PGPORT PGSERVICE MYSQL_HOST MYSQL_*PORT DOCKER_* COMPOSE_*";

#[derive(Clone)]
pub enum Hop {
    /// `None` is a value that is not known.
    Assign(String, Option<Word>),
    Export(String),
    Unset(String),
    /// `set -a` or `set +a`.
    ExportAll(bool),
    /// `export $(…)`.
    ExportEach(Word),
    /// A file whose content is not known is sourced.
    Source(String),
    /// The text may set any variable.
    UnknownVariables,
    User(String),
    /// The words that run a command in a container, apart from its options and its name.
    Container {
        exec: Vec<Word>,
        user: Option<Word>,
        name: Word,
    },
    /// What follows runs somewhere that we cannot reach.
    Lost,
}

impl Hop {
    /// With no name, whether it may set what a file of settings does.
    fn may_set(&self, variable: Option<&String>) -> bool {
        match self {
            Self::Assign(name, _) => variable == Some(name),
            Self::Source(_) | Self::ExportEach(_) => true,
            _ => false,
        }
    }
}

/// The walk copies it at every branch, so it is a list that shares its start.
#[derive(Clone, Default)]
pub struct Trail(Option<Rc<Link>>);

struct Link {
    hop: Hop,
    /// Where the shell was, if that is known.
    directory: Option<String>,
    earlier: Trail,
    length: usize,
}

impl Trail {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.length)
    }

    pub fn push(&mut self, hop: Hop, directory: Option<String>) {
        let length = self.len() + 1;
        if length <= MAX_HOPS {
            let hop = if length == MAX_HOPS { Hop::Lost } else { hop };
            self.0 = Some(Rc::new(Link { hop, directory, earlier: self.clone(), length }));
        }
    }

    pub fn pop(&mut self) {
        if let Some(link) = self.0.take() {
            *self = link.earlier.clone();
        }
    }

    /// Joins the trails of two branches. What only one of them sets is taken as set, as after
    /// `[ -f .env ] && . .env`, unless the other would lead somewhere else.
    pub fn merge(&self, other: &Self) -> Self {
        let (mut start, mut others_start) = (self.clone(), other.clone());
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        while start.0.as_ref().map(Rc::as_ptr) != others_start.0.as_ref().map(Rc::as_ptr) {
            let (trail, links) = if start.len() >= others_start.len() {
                (&mut start, &mut ours)
            } else {
                (&mut others_start, &mut theirs)
            };
            links.extend(trail.0.clone());
            trail.pop();
        }
        let mut merged = start.clone();
        for (branch, rival) in [(&ours, &theirs), (&theirs, &ours)] {
            let elsewhere = || start.links().chain(rival.iter().map(Rc::as_ref));
            for link in branch.iter().rev() {
                let hop = match &link.hop {
                    Hop::Assign(name, _) | Hop::Unset(name)
                        if matches(CHOOSING_VARIABLES, name)
                            || elsewhere().any(|other| other.hop.may_set(Some(name))) =>
                    {
                        Hop::Assign(name.clone(), None)
                    }
                    Hop::Source(_) if elsewhere().any(|other| other.hop.may_set(None)) => {
                        Hop::UnknownVariables
                    }
                    hop => hop.clone(),
                };
                merged.push(hop, link.directory.clone());
            }
        }
        merged
    }

    /// The latest first.
    fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref())
    }

    /// The earliest first, each with its directory.
    pub fn hops(&self) -> Vec<(&Hop, Option<&str>)> {
        let mut hops: Vec<_> =
            self.links().map(|link| (&link.hop, link.directory.as_deref())).collect();
        hops.reverse();
        hops
    }
}

/// Adds what the program does to the trail, before it is judged. True if that ends with the program.
pub fn follow(call: &mut Call) -> bool {
    match call.name() {
        "export" => call.words.iter().for_each(|word| export(call, word)),
        "set" => set(call),
        "eval" if !call.words.iter().all(Word::is_known) => call.hops(Hop::UnknownVariables),
        "sudo" | "doas" | "su" | "runuser" | "gosu" | "su-exec" => {
            let hop = other_user(call).map_or(Hop::Lost, Hop::User);
            call.hops(hop);
            return true;
        }
        name if matches("chroot nsenter unshare setpriv setuidgid pkexec run0 dotenv", name) => {
            call.hops(Hop::Lost);
            return true;
        }
        _ => {}
    }
    false
}

/// For `.` and `source`, once it is clear that the file's own assignments were not seen.
pub fn follow_sourcing(call: &mut Call, file: &Word) {
    let path = call.unchanged_path(file);
    call.hops(path.map_or(Hop::UnknownVariables, Hop::Source));
}

fn export(call: &mut Call, word: &Word) {
    let name = word.text.split('=').next().unwrap_or_default();
    if is_name(name) {
        call.hops(Hop::Export(name.to_owned()));
    } else if let Some(file) = file_behind_xargs(&word.text) {
        call.hops(Hop::ExportAll(true));
        follow_sourcing(call, &Word::literal(file));
        call.hops(Hop::ExportAll(false));
    } else if !word.text.starts_with('-') {
        call.hops(Hop::ExportEach(word.clone()));
    }
}

/// The file in `$(grep -v '^#' FILE | xargs)` and `$(cat FILE | xargs)`.
fn file_behind_xargs(text: &str) -> Option<&str> {
    let inner = text.strip_prefix("$(")?.strip_suffix(')')?.trim_end();
    let reading = inner.strip_suffix("xargs")?.trim_end().strip_suffix('|')?;
    let file = match reading.split_whitespace().collect::<Vec<_>>()[..] {
        ["cat", file] => file,
        ["grep" | "egrep", "-v", pattern, file] if pattern.trim_matches(['"', '\'']) == "^#" => {
            file
        }
        _ => return None,
    };
    (!file.contains(['$', '"', '\''])).then_some(file)
}

fn set(call: &mut Call) {
    let words = call.words;
    for (index, word) in words.iter().enumerate().take_while(|(_, word)| word.text != "--") {
        let is_named = words.get(index + 1).is_some_and(|next| next.text == "allexport");
        if word.text.starts_with(['-', '+']) && (word.text.contains('a') || is_named) {
            call.hops(Hop::ExportAll(word.text.starts_with('-')));
        }
    }
}

fn other_user(call: &Call) -> Option<String> {
    let syntax = match call.name() {
        "su" => Syntax { value_options: "-c --command -s --shell -g -G", ..Syntax::GETOPT },
        _ => Syntax::leading("-u --user -g -G -C -D -p -c -s? --group --chdir --prompt"),
    };
    let args = Args::parse(call.words, syntax);
    if args.has("-E|--preserve-env") {
        return None;
    }
    let operand = skip_leading(&args.operands, "-").first();
    let user = args.value("-u|--user").or(operand.filter(|_| !matches("sudo doas", call.name())));
    user.map_or(Some("root".to_owned()), |user| user.is_exact().then(|| user.text.clone()))
}
