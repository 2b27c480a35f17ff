//! From a plan and a policy to run, ask or refuse. Everything here is pure.

use ssh_mcp_classify::{Class, Part, Verdict};

use super::refusal::Refusal;
use crate::config::profiles::{Approval, Policy, RootReads};
use crate::plan::{Plan, Step};
use crate::ssh::{Elevator, Facts};

/// What the policy needs to know of a host.
#[derive(Clone, Copy, Debug)]
pub struct HostTraits {
    pub default_approval: Approval,
    /// It is true wherever sudo or doas exists. The gate asks the host only if the answer matters.
    pub needs_confining: bool,
    /// What the plan does as root is known to be diagnostics and logs on this host.
    pub is_diagnosis: bool,
}

impl HostTraits {
    /// `None` stands for a host with no POSIX shell.
    pub fn of(facts: Option<&Facts>, usual_level: Approval) -> Self {
        let default_approval = match facts {
            Some(facts) if facts.is_this_machine => Approval::Always,
            Some(facts) if facts.elevator == Elevator::AlreadyRoot => Approval::Changes,
            Some(_) => usual_level,
            None => Approval::Changes,
        };
        Self {
            default_approval,
            needs_confining: facts.is_some_and(Facts::may_need_confining),
            is_diagnosis: false,
        }
    }
}

/// What the policy says about a plan that it does not refuse.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ruling {
    pub need: ApprovalNeeded,
    /// Why it asks, where the class alone does not explain it.
    pub cause: Option<String>,
    /// For each command, whether it is confined unless the person has seen this very plan.
    pub confined: Vec<bool>,
    /// An allow rule covers some of it.
    pub by_rule: bool,
    pub level: Approval,
    /// For each command, whether it is a reason to ask.
    pub held_commands: Vec<bool>,
    /// Something other than a command is a reason to ask.
    pub holds_other_work: bool,
    /// If nobody is asked, it may overwrite only what is saved.
    pub relies_on_saving: bool,
}

/// From the mildest to the strictest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ApprovalNeeded {
    #[default]
    Nothing,
    PersonOrGrant,
    Person,
}

impl Ruling {
    fn stricter(self, other: Self) -> Self {
        let either = |one: &[bool], other: &[bool]| -> Vec<bool> {
            one.iter().zip(other).map(|(one, other)| one | other).collect()
        };
        Self {
            confined: either(&self.confined, &other.confined),
            held_commands: either(&self.held_commands, &other.held_commands),
            holds_other_work: self.holds_other_work || other.holds_other_work,
            relies_on_saving: self.relies_on_saving || other.relies_on_saving,
            level: self.level.max(other.level),
            ..if other.need > self.need { other } else { self }
        }
    }
}

/// The strictest ruling of all the policies.
pub fn decide_by_all(
    plan: &Plan,
    policies: &[Policy],
    traits: HostTraits,
) -> Result<Ruling, Refusal> {
    let Some((first, others)) = policies.split_first() else {
        return Err(Refusal::Failed("the profile has no policy".into()));
    };
    let mut ruling = decide(plan, first, traits)?;
    for policy in others {
        ruling = ruling.stricter(decide(plan, policy, traits)?);
    }
    Ok(ruling)
}

fn decide(plan: &Plan, policy: &Policy, traits: HostTraits) -> Result<Ruling, Refusal> {
    check_commands(plan, policy)?;
    check_risks(plan, policy)?;
    let level = policy.approval.unwrap_or(traits.default_approval);
    let confines = traits.needs_confining && !policy.unconfined && level != Approval::Never;
    let is_confined = |verdict: &Verdict| {
        confines
            && !verdict.runs_free
            && !verdict.privileged()
            && has_unlisted_change(verdict, policy)
    };
    let mut ruling = Ruling {
        level,
        confined: plan.verdicts().map(is_confined).collect(),
        by_rule: parts(plan).any(|part| is_allowed(part, policy)),
        ..Ruling::default()
    };
    let is_listed = ruling.by_rule && !plan.verdicts().any(|one| has_unlisted_change(one, policy));
    ruling.relies_on_saving = level != Approval::Never && !is_listed;
    let threshold = Threshold::of(policy, level, traits);
    let mut is_above_level = false;
    for (index, step) in plan.steps.iter().enumerate() {
        let has_held_risk = plan
            .risks_of(index)
            .any(|risk| threshold.holds(risk.class, risk.is_risky, risk.privileged));
        let is_commands = matches!(step, Step::Exec(_) | Step::StartJob(_));
        is_above_level |= has_held_risk;
        ruling.holds_other_work |= has_held_risk && !is_commands;
        for command in step.commands() {
            let is_above =
                threshold.holds_command(&command.verdict, policy, step.runs_commands_as_root());
            let could_borrow_sudo = level != Approval::Never
                && command.verdict.privileged()
                && has_unlisted_change(&command.verdict, policy);
            let is_held = has_held_risk || is_above || could_borrow_sudo;
            is_above_level |= is_above;
            ruling.holds_other_work |= is_held && !is_commands;
            ruling.held_commands.push(is_held);
        }
    }
    if let Some(cause) = insists_on_person(plan, policy) {
        ruling.need = ApprovalNeeded::Person;
        ruling.cause = Some(cause);
    } else if is_above_level {
        let explains_itself = plan.class() > Class::Change
            || plan.privileged()
            || (level == Approval::Risky && plan.verdicts().any(Verdict::risky));
        ruling.need = ApprovalNeeded::PersonOrGrant;
        ruling.cause = (!explains_itself).then(|| format!("this host's approval is `{level}`"));
    } else if ruling.held_commands.contains(&true) {
        ruling.need = ApprovalNeeded::PersonOrGrant;
        ruling.cause = Some("the rest of the command could use the allowed sudo too".into());
    }
    if let Some(place) =
        plan.safeguards.unsaved_overwrite(&plan.steps).filter(|_| ruling.relies_on_saving)
    {
        ruling.need = ruling.need.max(ApprovalNeeded::PersonOrGrant);
        ruling.holds_other_work = true;
        ruling
            .cause
            .get_or_insert(format!("it may overwrite files at {place}, which cannot be saved"));
    }
    Ok(ruling)
}

/// Why neither the level, a grant nor a remembered answer can spare the question.
fn insists_on_person(plan: &Plan, policy: &Policy) -> Option<String> {
    let has_rules = !policy.rules.ask.is_empty() || !policy.rules.deny.is_empty();
    if has_rules && plan.terminal_typed_into().is_some() {
        return Some("keys could start what a rule of this host forbids".into());
    }
    match policy.rules.ask.iter().find(|rule| parts(plan).any(|part| part.runs(rule))) {
        Some(rule) => Some(format!("your rule asks about `{}`", rule.join(" "))),
        None => plan.description.must_ask.clone(),
    }
}

/// What a policy does not run by itself.
struct Threshold {
    level: Approval,
    is_read_only: bool,
    allows_root_reads: bool,
}

impl Threshold {
    fn of(policy: &Policy, level: Approval, traits: HostTraits) -> Self {
        let allows_root_reads = match policy.root_reads {
            RootReads::Ask => false,
            RootReads::Diagnostics => traits.is_diagnosis,
            RootReads::All => true,
        };
        Self { level, is_read_only: policy.read_only, allows_root_reads }
    }

    fn holds(&self, class: Class, is_risky: bool, is_privileged: bool) -> bool {
        let is_privileged = is_privileged && !(class == Class::Read && self.allows_root_reads);
        match self.level {
            Approval::Never => is_privileged && self.is_read_only,
            Approval::Destructive => is_privileged || class > Class::Change,
            Approval::Risky => is_privileged || class > Class::Change || is_risky,
            Approval::Changes => is_privileged || class > Class::Read,
            Approval::Always => true,
        }
    }

    fn holds_command(&self, verdict: &Verdict, policy: &Policy, is_root: bool) -> bool {
        // An empty command has no parts, and would still start a shell, perhaps as root.
        if verdict.parts.is_empty() {
            return self.holds(Class::Read, false, is_root);
        }
        let mut unlisted = verdict.parts.iter().filter(|part| !is_allowed(part, policy));
        unlisted.any(|part| self.holds(part.class, part.is_risky(), part.privileged))
    }
}

fn parts(plan: &Plan) -> impl Iterator<Item = &Part> {
    plan.verdicts().flat_map(|verdict| &verdict.parts)
}

fn is_allowed(part: &Part, policy: &Policy) -> bool {
    let is_listed = policy.rules.allow.iter().any(|rule| part.is_spelled(rule))
        || policy.rules.exact.iter().any(|rule| part.is_exactly(rule));
    part.class < Class::Final && is_listed
}

fn has_unlisted_change(verdict: &Verdict, policy: &Policy) -> bool {
    verdict.parts.iter().any(|part| part.class == Class::Change && !is_allowed(part, policy))
}

fn check_commands(plan: &Plan, policy: &Policy) -> Result<(), Refusal> {
    let is_denied = |part: &Part| policy.rules.deny.iter().any(|rule| part.runs(rule));
    for (index, verdict) in plan.verdicts().enumerate() {
        let why = || {
            verdict.reasons().into_iter().next().unwrap_or_else(|| "may change something".into())
        };
        let reason = if verdict.parts.iter().any(is_denied) {
            "the person has ruled this command out on this host. Ask them to run it.".to_owned()
        } else if policy.read_only && verdict.class() > Class::Read {
            only_reads(&format!("is not a plain read ({})", why()))
        } else if verdict.class() == Class::Final && !verdict.confirmed {
            format!(
                "this may do lasting damage ({}). If it is really meant, end that command with the comment # CONFIRMED-DESTRUCTIVE.",
                why()
            )
        } else {
            continue;
        };
        return Err(Refusal::Blocked { command: Some(index), reason });
    }
    Ok(())
}

fn check_risks(plan: &Plan, policy: &Policy) -> Result<(), Refusal> {
    for risk in &plan.description.risks {
        let reason = if policy.read_only && risk.class > Class::Read {
            only_reads(&risk.reason)
        } else if risk.class == Class::Final {
            format!("this call {}, which cannot be undone. Only ssh_exec can do that.", risk.reason)
        } else {
            continue;
        };
        return Err(Refusal::Blocked { command: None, reason });
    }
    Ok(())
}

fn only_reads(what_it_does: &str) -> String {
    format!(
        "this profile may only read, and this call {what_it_does}. Ask the person to make the change."
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::profiles::Rules;
    use crate::plan::{ExecStep, RunAs};

    fn plan_of(text: &str, sudo: bool) -> Plan {
        Plan::of_step("h", Step::Exec(ExecStep::of_text(text, RunAs::from_sudo(sudo))))
    }

    fn outcome(text: &str, sudo: bool, policy: &Policy) -> &'static str {
        let plan = plan_of(text, sudo);
        match decide(
            &plan,
            policy,
            HostTraits {
                default_approval: Approval::Destructive,
                needs_confining: true,
                is_diagnosis: false,
            },
        ) {
            Ok(decision) if decision.need > ApprovalNeeded::Nothing => "ask",
            Ok(decision) if decision.confined[0] => "confined",
            Ok(_) => "run",
            Err(refusal) => {
                let words = refusal.to_string();
                assert!(
                    !["readOnly", "approval", "rules", "deny"]
                        .iter()
                        .any(|setting| words.contains(setting)),
                    "{words}"
                );
                "refuse"
            }
        }
    }

    #[test]
    fn each_mode_treats_each_class_as_documented() {
        let commands = [
            "ls",
            "make",
            "eval $x",
            "rm /srv/a",
            "sudo ls",
            "reboot",
            "reboot # CONFIRMED-DESTRUCTIVE",
        ];
        for (approval, read_only, expected) in [
            (Approval::Destructive, false, "run confined ask ask ask refuse ask"),
            (Approval::Risky, false, "run confined ask ask ask refuse ask"),
            (Approval::Changes, false, "run ask ask ask ask refuse ask"),
            (Approval::Always, false, "ask ask ask ask ask refuse ask"),
            (Approval::Never, false, "run run run run run refuse run"),
            (Approval::Never, true, "run refuse refuse refuse ask refuse refuse"),
        ] {
            let policy = Policy { approval: Some(approval), read_only, ..Policy::default() };
            assert_eq!(
                commands.map(|text| outcome(text, false, &policy)).join(" "),
                expected,
                "{approval} {read_only}"
            );
        }
    }

    #[test]
    fn root_reads_lift_only_the_privilege_of_reads() {
        for (approval, text, expected) in [
            (Approval::Risky, "sudo cat /etc/shadow", "run"),
            (Approval::Risky, "sudo touch /a", "ask"),
            (Approval::Risky, "sudo ls && make", "ask"),
            (Approval::Risky, "systemctl --user restart shop", "ask"),
            (Approval::Destructive, "systemctl --user restart shop", "confined"),
            (Approval::Always, "sudo ls", "ask"),
        ] {
            let policy = Policy {
                approval: Some(approval),
                root_reads: RootReads::All,
                ..Policy::default()
            };
            assert_eq!(outcome(text, false, &policy), expected, "{text}");
        }
    }

    #[test]
    fn an_allowed_sudo_lends_nothing_to_its_neighbours_where_sudo_takes_a_password() {
        let text = "sudo id && make";
        let plan = plan_of(text, false);
        let rules = Rules { allow: vec![vec!["sudo".into(), "id".into()]], ..Rules::default() };
        let traits = HostTraits {
            default_approval: Approval::Destructive,
            needs_confining: false,
            is_diagnosis: false,
        };
        let decision = decide(&plan, &Policy { rules, ..Policy::default() }, traits);
        assert_eq!(decision.unwrap().need, ApprovalNeeded::PersonOrGrant);
    }

    #[test]
    fn deny_beats_ask_beats_allow_beats_the_class() {
        let list = |rules: &[&str]| rules.iter().map(|rule| shlex::split(rule).unwrap()).collect();
        let rules = Rules {
            allow: list(&["sudo systemctl reload nginx", "rm", "git", "./deploy.sh"]),
            exact: list(&["shred /srv/a"]),
            ask: list(&["git push", "curl"]),
            deny: list(&["git push --force", "npm publish"]),
        };
        let policy = Policy { rules, ..Policy::default() };
        for (text, sudo, expected) in [
            ("sudo systemctl reload nginx", false, "run"),
            ("systemctl reload nginx", true, "run"),
            ("systemctl reload nginx; id", true, "ask"),
            ("", true, "ask"),
            ("sudo systemctl reload nginx2", false, "ask"),
            ("sudo systemctl reload nginx && make", false, "ask"),
            ("sudo systemctl reload nginx > /etc/passwd", false, "ask"),
            ("sudo systemctl reload nginx $(pkill x)", false, "ask"),
            ("rm /srv/a", false, "run"),
            ("rm /srv/a", true, "ask"),
            ("shred /srv/a", false, "run"),
            ("shred /srv/a /srv/b", false, "ask"),
            ("shred /srv/a $b", false, "ask"),
            ("rm -rf /", false, "refuse"),
            ("rm -rf / # CONFIRMED-DESTRUCTIVE", false, "ask"),
            ("./deploy.sh", false, "run"),
            ("git push", false, "ask"),
            ("git push --force", false, "refuse"),
            ("true && env X=1 /usr/bin/npm publish", true, "refuse"),
            ("sh -c 'npm publish'", false, "refuse"),
            ("echo npm publish", false, "run"),
        ] {
            assert_eq!(outcome(text, sudo, &policy), expected, "{text}");
        }
    }
}
