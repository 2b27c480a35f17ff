//! Turns the verdicts on a change into the lines, risks and consent of its outline. All of it is pure.

use std::collections::BTreeMap;

use ssh_mcp_classify::{Class, LoginChange};
use ssh_mcp_undo::{Action, Difference, PathSet, Reason, Verdict, path};

use super::Examined;
use crate::plan::{Outline, RunAs, risk_of_undoing};
use crate::support::wording::{and_more, count};

const MAX_LINES: usize = 1000;
/// For paths that the person need not weigh one by one.
const MAX_PLAIN_LINES: usize = 12;
const MAX_DIFFS: usize = 20;
const MAX_RISKS: usize = 10;
/// Of the files that merely come back to one directory, this many are named.
const NAMED_IN_A_DIRECTORY: usize = 5;
/// In a change of more paths, a file that only comes or goes gets no diff.
const FEW_PATHS: usize = 3;

/// Why a line needs the person, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Concern {
    Changed,
    Open,
    Doubtful,
    Left,
    None,
}

#[derive(Clone)]
struct Line {
    path: String,
    text: String,
    only_brings: bool,
    /// How many further paths come back with it or beside it.
    more: u64,
}

#[derive(Clone, Default)]
pub struct Draft {
    outline: Outline,
    home: String,
    listed: PathSet,
    /// Each has at most [`MAX_LINES`].
    lines: BTreeMap<Concern, Vec<Line>>,
    /// The paths that no line stands for.
    unlisted: usize,
    is_incomplete: bool,
    /// By path, who can read it and where its old content is.
    pub to_diff: BTreeMap<String, (RunAs, String)>,
    /// Something other than an empty directory can be put back as things are.
    pub has_work: bool,
}

impl Draft {
    pub fn new(home: &str) -> Self {
        Self { home: home.to_owned(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// `examined` has the verdicts without the person's yes, and `verdicts` those with it.
    pub fn add(&mut self, examined: &Examined, verdicts: &[Verdict], run_as: RunAs) {
        self.is_incomplete |= examined.checkpoint.is_incomplete;
        for (index, difference) in examined.checkpoint.differences.iter().enumerate() {
            let verdict = verdicts[index];
            let Some(concern) = self.concern(difference, examined.verdicts[index], verdict) else {
                continue;
            };
            // Every reader of a database makes and removes these.
            let is_incidental =
                difference.path.ends_with(b"-shm") || difference.path.ends_with(b"-wal");
            self.has_work |= !is_incidental
                && matches!(verdict, Verdict::Due(action) if action != Action::RemoveDirectory);
            let path = path::text(&difference.path).into_owned();
            let action = describe(difference, verdict, &path);
            if concern != Concern::Left {
                self.weigh(&path, &action, run_as);
                self.want_diff(examined, index, concern, run_as);
            }
            let is_new = self.listed.insert(&difference.path);
            let needs_own_yes = matches!(concern, Concern::Changed | Concern::Open);
            let is_first_doubt = concern == Concern::Doubtful && !self.lines.contains_key(&concern);
            let is_shown = (is_new || needs_own_yes || is_first_doubt)
                && self.list(concern, verdict, path, action);
            if needs_own_yes && is_shown {
                self.outline.agreed.changed.insert(&difference.path);
            } else if concern == Concern::Doubtful {
                self.outline.agreed.doubtful.insert(&difference.path);
            }
        }
    }

    /// `None` if there is nothing to say about it.
    fn concern(
        &self,
        difference: &Difference,
        unagreed: Verdict,
        agreed: Verdict,
    ) -> Option<Concern> {
        Some(match (unagreed, agreed) {
            (_, Verdict::Back | Verdict::BackButOwner | Verdict::Follows | Verdict::Unchosen) => {
                return None;
            }
            (_, Verdict::Left(reason)) if reason != Reason::Behind => Concern::Left,
            // A later checkpoint, which is undone first, accounts for the difference.
            (Verdict::Left(Reason::ChangedSince), _) if !self.listed.contains(&difference.path) => {
                Concern::Changed
            }
            (Verdict::Left(Reason::Open), _) => Concern::Open,
            _ if difference.is_doubtful => Concern::Doubtful,
            _ => Concern::None,
        })
    }

    /// False if there is no room for it.
    fn list(&mut self, concern: Concern, verdict: Verdict, path: String, action: String) -> bool {
        let lines = self.lines.entry(concern).or_default();
        let only_brings = concern >= Concern::Doubtful
            && matches!(verdict, Verdict::Due(Action::Bring | Action::ComeAlong));
        let is_beside = |line: &&Line| {
            line.only_brings && path::parent(line.path.as_bytes()) == path::parent(path.as_bytes())
        };
        let is_crowded = lines.iter().rev().take(NAMED_IN_A_DIRECTORY).filter(is_beside).count()
            == NAMED_IN_A_DIRECTORY;
        let joins_last = only_brings && (is_crowded || verdict == Verdict::Due(Action::ComeAlong));
        let most = if concern < Concern::Left { MAX_LINES } else { MAX_PLAIN_LINES };
        if lines.len() == most {
            self.unlisted += 1;
            return false;
        }
        match lines.last_mut() {
            Some(last) if joins_last && last.only_brings => last.more += 1,
            _ => {
                let remark = match concern {
                    Concern::Changed => ", which has CHANGED SINCE",
                    Concern::Open => ", which is OPEN for writing",
                    _ => "",
                };
                lines.push(Line { path, text: action + remark, only_brings, more: 0 });
            }
        }
        true
    }

    /// An earlier checkpoint comes later, and has what the path ends up with.
    fn want_diff(&mut self, examined: &Examined, index: usize, concern: Concern, run_as: RunAs) {
        let checkpoint = &examined.checkpoint;
        let Difference { path, before, now, .. } = &checkpoint.differences[index];
        let is_telling = concern == Concern::Changed
            || (before.is_some() && now.is_some())
            || checkpoint.differences.len() <= FEW_PATHS;
        let room = if concern == Concern::Changed { 2 * MAX_DIFFS } else { MAX_DIFFS };
        let path = path::text(path);
        let is_wanted =
            (is_telling && self.to_diff.len() < room) || self.to_diff.contains_key(&*path);
        if !is_wanted
            || before.iter().chain(now).any(|entry| entry.is_directory())
            || checkpoint.is_being_written(index)
        {
            return;
        }
        let copy = checkpoint.copy_path(index).map(|copy| path::text(&copy).into_owned());
        if let Some(copy) = copy.or(before.is_none().then(String::new)) {
            self.to_diff.insert(path.into_owned(), (run_as, copy));
        }
    }

    /// It has no diffs yet.
    pub fn into_outline(self) -> Outline {
        let must_ask = self.lines.iter().next().and_then(|(concern, lines)| {
            let path = &lines.first()?.path;
            match concern {
                Concern::Changed => Some(format!("{path} has changed since")),
                Concern::Open => Some(format!("a process has {path} open for writing")),
                Concern::Doubtful if self.is_incomplete => Some(
                    "part of the change was not saved, so what this removes may be its only copy"
                        .to_owned(),
                ),
                Concern::Doubtful => {
                    Some("other programs may have made some of these changes".to_owned())
                }
                Concern::Left | Concern::None => None,
            }
        });
        let text = |line: Line| match line.more {
            0 => line.text,
            more => format!("{}, and {} in or beside it", line.text, count(more, "path")),
        };
        let mut lines: Vec<String> = self.lines.into_values().flatten().map(text).collect();
        lines.extend((self.unlisted > 0).then(|| and_more(self.unlisted)));
        Outline { lines, paths: self.listed.len(), must_ask, ..self.outline }
    }

    /// Keeps the first few risks, and each later one that is worse than those.
    fn weigh(&mut self, path: &str, action: &str, run_as: RunAs) {
        let Outline { risks, login_paths, .. } = &mut self.outline;
        let risk = risk_of_undoing(path, action, run_as, &self.home);
        let is_known = risks.iter().any(|known| {
            known.class >= risk.class
                && known.is_risky >= risk.is_risky
                && known.privileged >= risk.privileged
        });
        if !is_known || (risks.len() < MAX_RISKS && risk.class > Class::Change) {
            risks.push(risk);
        }
        if login_paths.len() < MAX_LINES && LoginChange::of_path(path, &self.home).is_some() {
            login_paths.push(path.to_owned());
        }
    }
}

fn describe(difference: &Difference, verdict: Verdict, path: &str) -> String {
    match verdict {
        Verdict::Left(reason) if reason != Reason::Behind => format!("leaves {path}: {reason}"),
        Verdict::Due(Action::Move) => format!("moves {path} back"),
        Verdict::Due(Action::Attributes) => format!("puts back the mode and owner of {path}"),
        Verdict::Due(Action::Make | Action::Bring | Action::ComeAlong) => {
            format!("brings back {path}")
        }
        _ if difference.before.is_some() => format!("puts back {path}"),
        Verdict::Due(Action::RemoveDirectory) => {
            format!("removes the directory {path}, once it is empty")
        }
        _ => format!("removes {path}"),
    }
}
