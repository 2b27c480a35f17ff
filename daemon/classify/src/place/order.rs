//! How the changes of one text affect each other. The host sees only what is there before the first.

use super::{Change, Gap, MAX_CHANGES, Manner};
use crate::{
    Landing, PathPattern, Work,
    paths::{basename, fold},
};

/// The changes so far, each with the folded paths that it reaches.
struct Settled<'v> {
    changes: Vec<(Change, Vec<String>)>,
    gaps: Vec<(usize, Gap)>,
    /// The parts that may change any file, in order.
    unknown_parts: &'v [usize],
}

/// Gives the changes as the host must see them, and what that leaves out.
pub fn settle(changes: &[Change], unknown_parts: &[usize]) -> (Vec<Change>, Vec<(usize, Gap)>) {
    let mut settled = Settled { changes: Vec::new(), gaps: Vec::new(), unknown_parts };
    for change in changes {
        settled.add(change.clone());
    }
    let mut changes = Vec::new();
    for (index, (change, _)) in settled.changes.iter().enumerate() {
        let Some((source, _)) = change.source().filter(|_| change.manner == Manner::Move) else {
            changes.push(change.clone());
            continue;
        };
        if settled.is_plain_move(index) {
            changes.extend([change.at(source.clone(), Work::Moved), change.clone()]);
        } else {
            changes.push(change.at(source.clone(), Work::Whole));
            // The host works out from the source which names a glob will add.
            match source.glob {
                true => changes.push(change.clone()),
                false => changes.extend(change.at_landings(&Work::Whole)),
            }
        }
    }
    (changes, settled.gaps)
}

impl Settled<'_> {
    fn add(&mut self, mut change: Change) {
        let path = fold(&change.path.text);
        let is_changed = self.is_changed_before(&change, &path);
        match &mut change.work {
            Work::Receives { landing, .. } if *landing == Landing::AsFound => {
                *landing = self.landing_at(&path);
            }
            // The host would search too early.
            Work::Searched { tests, .. } if is_changed => *tests = None,
            _ => {}
        }
        let mut changes = self.with_unsure_source(change);
        for change in changes.clone() {
            changes.extend(self.behind_new_names(&change));
        }
        if let Some(first) = changes.first().cloned()
            && let Some((source, _)) = first.source().filter(|_| first.manner == Manner::Move)
        {
            let kept = first.at(source.clone(), Work::Whole);
            let behind = self.behind_new_names(&kept);
            if !behind.is_empty() {
                changes[0].manner = Manner::KeptMove;
                changes.push(kept);
                changes.extend(behind);
            }
        }
        for change in changes {
            let mut reach = change.landings();
            reach.extend(
                change.source().filter(|_| change.manner == Manner::Move).map(|of| of.0.clone()),
            );
            self.changes.push((change, reach.iter().map(|path| fold(&path.text)).collect()));
        }
    }

    /// Whether an earlier part may have made or removed something at, in or above the path.
    fn is_changed_before(&self, change: &Change, path: &str) -> bool {
        let mut earlier = self.changes.iter().filter(|(earlier, _)| {
            earlier.part != change.part && !matches!(earlier.work, Work::Attributes { .. })
        });
        earlier.any(|(earlier, reach)| {
            matches!(earlier.work, Work::Repository { .. })
                || reach.iter().any(|reached| earlier.reaches(reached, path))
        })
    }

    /// Where a source goes if the path may be a directory. The last change to it decides.
    fn landing_at(&self, path: &str) -> Landing {
        for (earlier, reach) in self.changes.iter().rev() {
            if earlier.manner == Manner::MakesDirectory {
                if !earlier.path.glob && rest_below(path, &reach[0]).is_some() {
                    return Landing::Inside;
                }
                continue;
            }
            let may_change_kind = match earlier.work {
                Work::Receives { .. } => earlier.manner != Manner::CopyFile,
                Work::Removed | Work::Replaced | Work::Whole => true,
                _ => false,
            };
            // What arrives at or in a directory leaves it one.
            let is_sibling = earlier.source().is_some_and(|(_, landing)| landing != Landing::At)
                && earlier.path.text.ends_with('/')
                && fold(&earlier.path.text) == path;
            let covers = |reached: &String| rest_below(reached, path).is_some();
            if may_change_kind && !is_sibling && reach.iter().any(covers) {
                return Landing::Either;
            }
        }
        Landing::AsFound
    }

    /// The host lists a source before the text starts, which is too early for one that it changes.
    fn with_unsure_source(&self, change: Change) -> Vec<Change> {
        let Some((source, landing)) = change.source() else { return vec![change] };
        let is_listed = source.glob || change.manner == Manner::CopyTree;
        let is_unsure = || {
            self.unknown_parts.first().is_some_and(|first| *first < change.part)
                || self.is_changed_before(&change, &fold(&source.text))
        };
        if !is_listed || !is_unsure() {
            return vec![change];
        }
        let has_own_name = landing == Landing::Inside || change.path.text.ends_with('/');
        let mut changes = match has_own_name && !source.glob {
            true => change.at_landings(&Work::Wide),
            false => vec![change.at(change.path.clone(), Work::Wide)],
        };
        for wide in changes.iter_mut().filter(|one| one.work == Work::Wide) {
            wide.overwrites = change.overwrites;
        }
        if change.manner == Manner::Move {
            changes.push(change.at(source.clone(), Work::Whole));
        }
        changes
    }

    /// The same change where its path really leads, if that goes through a name which an earlier
    /// part links, moves or copies with its links.
    fn behind_new_names(&mut self, change: &Change) -> Vec<Change> {
        let stops_at_link = match change.work {
            Work::Removed | Work::Replaced | Work::Created | Work::Whole => true,
            Work::Receives { landing: Landing::At, .. } => !change.manner.copies(),
            _ => false,
        };
        let follows_last = !stops_at_link || change.path.text.ends_with('/');
        let mut paths = vec![(fold(&change.path.text), change.path.glob)];
        for (earlier, reach) in self.changes.iter().rev().filter(|one| one.0.part != change.part) {
            for (path, glob) in paths.clone() {
                let passes = |name: &str| {
                    rest_below(name, &path).filter(|rest| follows_last || !rest.is_empty())
                };
                if earlier.manner == Manner::UnknownLink && passes(&reach[0]).is_some() {
                    let gap = format!("what lies behind the new link {}", earlier.path.text);
                    self.gaps.push((change.part, Gap::Files(gap)));
                }
                let Some((source, _)) = earlier.source() else { continue };
                if earlier.manner == Manner::CopyFile || earlier.shares_directory_with(change) {
                    continue;
                }
                for name in &reach[..earlier.landings().len()] {
                    let Some(rest) = passes(name) else { continue };
                    let origin = match &earlier.manner {
                        Manner::Link { relative: Some(target) } => format!("{name}/../{target}"),
                        _ => source.text.clone(),
                    };
                    paths.push((fold(&format!("{origin}/{rest}")), glob || source.glob));
                }
            }
            if paths.len() + self.changes.len() > 2 * MAX_CHANGES || paths.len() > 16 {
                let gap = "what lies behind the names that it links or moves".to_owned();
                self.gaps.push((change.part, Gap::Files(gap)));
                return Vec::new();
            }
        }
        let manner =
            if change.manner == Manner::Move { Manner::KeptMove } else { change.manner.clone() };
        let slash = if change.path.text.ends_with('/') { "/" } else { "" };
        let moved = |(text, glob)| Change {
            path: PathPattern { text: format!("{text}{slash}"), glob },
            manner: manner.clone(),
            ..change.clone()
        };
        paths.into_iter().skip(1).map(moved).collect()
    }

    /// Whether renaming back undoes the move, because nothing touches what it moved afterwards. That
    /// holds for both moves of `mv live old; mv new live`, and not in `mv a b; rm b/f`.
    fn is_plain_move(&self, index: usize) -> bool {
        let (change, reach) = &self.changes[index];
        let Some((source, _)) = change.source() else { return false };
        let landings = &reach[..reach.len() - 1];
        // In a loop, what stands before it also runs after it.
        let first_part = change.first_in_loop.unwrap_or(change.part);
        let (directory, _) = source.text.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
        let may_share_name = source.glob && directory.contains(['*', '?', '[']);
        let touches = |(position, (other, reached)): (usize, &(Change, Vec<String>))| {
            if position == index || other.part < first_part {
                return false;
            }
            // A new mode or owner for the moved thing itself goes back with its name.
            if other.work == (Work::Attributes { recursive: false })
                && landings.contains(&fold(&other.path.text))
                && !other.path.glob
            {
                return false;
            }
            if other.shares_directory_with(change) {
                return other
                    .source()
                    .is_some_and(|(of, _)| may_equal(basename(&of.text), basename(&source.text)));
            }
            matches!(other.work, Work::Repository { .. })
                || reached.iter().any(|path| landings.iter().any(|own| other.reaches(path, own)))
        };
        // What changed inside it first could not be found under its new name.
        let moved = fold(&source.text);
        let prepares = |(other, reached): &(Change, Vec<String>)| {
            let fills =
                matches!(other.work, Work::Wide | Work::Whole) || other.manner == Manner::CopyTree;
            let is_inside = |path: &String| {
                rest_below(&moved, path).is_some_and(|rest| fills || !rest.is_empty())
            };
            other.part < change.part && reached.iter().any(is_inside)
        };
        !may_share_name
            && !self.changes.iter().any(prepares)
            && self.unknown_parts.last().is_none_or(|last| *last < first_part)
            && !self.changes.iter().enumerate().any(touches)
    }
}

impl Change {
    fn source(&self) -> Option<(&PathPattern, Landing)> {
        match &self.work {
            Work::Receives { source, landing, .. } => Some((source, *landing)),
            _ => None,
        }
    }

    /// Other work of the same part.
    fn at(&self, path: PathPattern, work: Work) -> Self {
        Self { path, work, overwrites: false, manner: Manner::Other, ..*self }
    }

    /// Other work wherever the source may land. A path that ends in a slash is a directory, or is new.
    fn at_landings(&self, work: &Work) -> Vec<Self> {
        let landings = self.landings();
        let is_new_or_above = landings.len() > 1 && self.path.text.ends_with('/');
        let at = |(index, path)| {
            self.at(path, if index == 0 && is_new_or_above { Work::Created } else { work.clone() })
        };
        landings.into_iter().enumerate().map(at).collect()
    }

    /// Whether both put a source into what is written as the same directory.
    fn shares_directory_with(&self, other: &Self) -> bool {
        self.source().is_some()
            && other.source().is_some()
            && self.path == other.path
            && self.path.text.ends_with('/')
    }

    /// Each path at which the work may happen.
    fn landings(&self) -> Vec<PathPattern> {
        let Some((source, landing)) = self.source() else { return vec![self.path.clone()] };
        let name = basename(&source.text);
        let text = format!("{}/{name}", self.path.text.trim_end_matches('/'));
        let inside = PathPattern { text, glob: self.path.glob || source.glob };
        let mut at = self.path.clone();
        at.text.truncate(at.text.trim_end_matches('/').len().max(1));
        match landing {
            Landing::At => vec![at],
            Landing::Inside => vec![inside],
            Landing::AsFound | Landing::Either => vec![at, inside],
        }
    }

    /// Whether this work at one folded path may change what is at or below another.
    fn reaches(&self, own: &str, other: &str) -> bool {
        let is_shallow = matches!(
            self.work,
            Work::Replaced
                | Work::Written
                | Work::Appended
                | Work::Created
                | Work::Attributes { recursive: false }
        ) || self.manner == Manner::CopyFile;
        rest_below(other, own).is_some() || (!is_shallow && rest_below(own, other).is_some())
    }
}

/// What is left of the folded path, if it may be the directory or lie in it. Both may be globs.
fn rest_below<'p>(directory: &str, path: &'p str) -> Option<&'p str> {
    let mut rest = path.trim_start_matches('/');
    for name in directory.split('/').filter(|name| !name.is_empty()) {
        let (own, after) = rest.split_once('/').unwrap_or((rest, ""));
        if own.is_empty() || !may_equal(name, own) {
            return None;
        }
        rest = after;
    }
    Some(rest)
}

/// Whether two names, which may be globs, may be the same. Only their fixed ends are compared.
fn may_equal(one: &str, other: &str) -> bool {
    const WILD: [char; 4] = ['*', '?', '[', ']'];
    if !one.contains(WILD) && !other.contains(WILD) {
        return one == other;
    }
    // No wildcard matches a leading dot.
    if one.starts_with('.') != other.starts_with('.') {
        return false;
    }
    let [start, other_start] = [one, other].map(|name| name.split(WILD).next().unwrap_or_default());
    let [end, other_end] = [one, other].map(|name| name.rsplit(WILD).next().unwrap_or_default());
    (start.starts_with(other_start) || other_start.starts_with(start))
        && (end.ends_with(other_end) || other_end.ends_with(end))
}
