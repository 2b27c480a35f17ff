//! Why a plan matters, in the order in which a person should read it.

use std::cmp::Reverse;

use itertools::Itertools;
use ssh_mcp_classify::Class;

use super::{Plan, PlanKind, Risk, Step};

/// How much a step matters. The greater value is the riskier, and earlier fields count first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    class: Class,
    is_risky: bool,
    is_privileged: bool,
}

impl Plan {
    /// The strictest first. Of a sequence, it gives the riskiest step's, and the first reason of
    /// each other step that is not mild.
    pub fn reasons(&self) -> Vec<String> {
        if self.kind == PlanKind::Call {
            return self.reasons_of(0);
        }
        let riskiest = self.riskiest_step();
        let others = (0..self.steps.len())
            .filter(|step| *step != riskiest && self.weight_of(*step).is_risky)
            .sorted_by_key(|step| Reverse(self.weight_of(*step)));
        let mut reasons =
            vec![format!("step {}: {}", riskiest + 1, self.reasons_of(riskiest).join("; "))];
        for step in others {
            let first = self.reasons_of(step).into_iter().next();
            reasons.extend(first.map(|reason| format!("step {}: {reason}", step + 1)));
        }
        reasons
    }

    /// The index of the first step that no other outweighs.
    pub fn riskiest_step(&self) -> usize {
        let steps = 0..self.steps.len();
        steps.min_by_key(|step| Reverse(self.weight_of(*step))).unwrap_or_default()
    }

    /// The account that each privileged step runs as, unless that is root.
    pub fn other_user(&self) -> Option<String> {
        let privileged = (0..self.steps.len()).filter(|step| self.weight_of(*step).is_privileged);
        let user_of = |index: usize| {
            let step = &self.steps[index];
            let calls_sudo = step.commands().iter().any(|command| command.verdict.calls_sudo);
            step.exec_options().filter(|_| !calls_sudo)?.user.clone()
        };
        privileged.map(user_of).all_equal_value().ok().flatten()
    }

    pub fn risks_of(&self, step: usize) -> impl Iterator<Item = &Risk> {
        self.description.risks.iter().filter(move |risk| risk.step == step)
    }

    fn weight_of(&self, step: usize) -> Weight {
        let verdicts = || self.steps[step].commands().iter().map(|command| &command.verdict);
        let classes = verdicts().map(|verdict| verdict.class());
        let class = classes.chain(self.risks_of(step).map(|risk| risk.class)).max();
        let class = class.unwrap_or(Class::Read);
        Weight {
            class,
            is_risky: class > Class::Change || verdicts().any(|verdict| verdict.risky()),
            is_privileged: verdicts().any(|verdict| verdict.privileged())
                || self.risks_of(step).any(|risk| risk.privileged),
        }
    }

    fn reasons_of(&self, step: usize) -> Vec<String> {
        let single = &self.steps[step];
        let mut all: Vec<((Class, bool), String)> = Vec::new();
        for command in single.commands() {
            let rank = (command.verdict.class(), command.verdict.risky());
            all.extend(command.verdict.reasons().into_iter().map(|reason| (rank, reason)));
        }
        let (mild, others): (Vec<&Risk>, Vec<&Risk>) =
            self.risks_of(step).partition(|risk| risk.class == Class::Change);
        let ranked = |risk: &&Risk| ((risk.class, risk.class > Class::Change), risk.reason.clone());
        all.extend(others.iter().map(ranked));
        // The request lists the files, so naming each here would only push their diffs down.
        if matches!(single, Step::Write(_)) && mild.len() > 1 {
            all.push(((Class::Change, false), format!("writes {} files", mild.len())));
        } else if let Step::Undo(undo) = single
            && undo.outline.paths > 1
            && !mild.is_empty()
        {
            all.push(((Class::Change, false), format!("undoes {} paths", undo.outline.paths)));
        } else {
            all.extend(mild.iter().map(ranked));
        }
        all.sort_by_key(|(rank, _)| Reverse(*rank));
        all.into_iter().map(|(_, reason)| reason).unique().collect()
    }
}
