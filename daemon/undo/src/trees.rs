//! Where the verdict on a path depends on a directory above it.

use crate::checkpoint::Format;
use crate::judge::Judge;
use crate::{Action, Entry, Reason, Verdict};

impl Judge<'_> {
    /// What was in a renamed directory has gone with it, and comes back with it.
    pub fn carry_along(&self, verdicts: &mut [Verdict]) {
        for (&from, &to) in &self.moves.went_to {
            let is_back = verdicts[from].is_back();
            let along = if is_back { Verdict::Back } else { Verdict::Follows };
            for index in self.checkpoint.below(&self.at(to).path) {
                let is_newcomer = is_back && self.at(index).now.is_some();
                if self.at(index).before.is_none()
                    && !is_newcomer
                    && !self.moves.came_from.contains_key(&index)
                {
                    verdicts[index] = along;
                }
            }
            for index in self.checkpoint.below(&self.at(from).path) {
                let is_newcomer = self.at(index).now.is_some() && !is_back;
                let is_arrival = self.moves.came_from.contains_key(&from);
                verdicts[index] = match verdicts[index] {
                    Verdict::Unchosen => Verdict::Unchosen,
                    own if is_back && self.at(index).before.is_some() => own,
                    _ if is_newcomer && !is_arrival => self.clearing(index),
                    _ => along,
                };
            }
        }
    }

    /// Nothing goes away that a link would go on leading to.
    pub fn spare_link_targets(&self, verdicts: &mut [Verdict]) {
        for (target, link) in &self.permission.link_targets {
            let link = self.checkpoint.index_of(link);
            if link.is_some_and(|link| matches!(verdicts[link], Verdict::Due(_))) {
                continue;
            }
            let present = self.checkpoint.differences.iter().map(|one| (&one.path, &one.now));
            let around = self.checkpoint.surroundings.iter().map(|(path, now)| (path, now));
            let is_target = |now: &Option<Entry>| now.as_ref().is_some_and(|now| now.id == *target);
            for (top, _) in present.chain(around).filter(|(_, now)| is_target(now)) {
                for index in
                    self.checkpoint.index_of(top).into_iter().chain(self.checkpoint.below(top))
                {
                    let mover = self.moves.came_from.get(&index).copied().unwrap_or(index);
                    if matches!(verdicts[mover], Verdict::Due(action) if action.is_removal() || mover != index)
                    {
                        verdicts[mover] = Verdict::Left(Reason::Linked);
                    }
                }
            }
        }
    }

    /// One copy of a whole directory is faster, and keeps what no listing has, such as its attributes.
    pub fn bring_trees_whole(&self, verdicts: &mut [Verdict]) {
        for index in 0..verdicts.len() {
            let top = self.at(index);
            if verdicts[index] != Verdict::Due(Action::Make)
                || top.copy.is_none_or(|copy| copy.is_spoilt)
                || self.checkpoint.place_of(index).format == Format::First
            {
                continue;
            }
            let below = self.checkpoint.below(&top.path);
            let comes_along = |inside: usize| {
                matches!(verdicts[inside], Verdict::Due(Action::Make | Action::Bring))
                    && self.at(inside).place == top.place
                    && self.at(inside).copy.is_some()
            };
            if below.clone().all(|inside| comes_along(inside) || self.is_nothing(inside)) {
                verdicts[index] = Verdict::Due(Action::Bring);
                for inside in below.filter(|inside| !self.is_nothing(*inside)) {
                    verdicts[inside] = Verdict::Due(Action::ComeAlong);
                }
            }
        }
    }

    fn is_nothing(&self, index: usize) -> bool {
        self.at(index).before.is_none() && self.at(index).now.is_none()
    }
}
