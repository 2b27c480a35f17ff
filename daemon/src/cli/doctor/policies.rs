//! Points out policies that permit more than the person may think.

use itertools::Itertools;

use super::{Finding, shell_quoted, warning};
use crate::config::profiles::{Approval, ProfileSet};

pub fn findings(set: &ProfileSet) -> Vec<Finding> {
    let file = shell_quoted(&set.path);
    let mut findings = Vec::new();
    let mut run_risky_changes = Vec::new();
    for profile in &set.profiles {
        if profile.policy.approval == Some(Approval::Destructive) && !profile.policy.read_only {
            run_risky_changes.push(&profile.name);
        }
        for rule in &profile.policy.rules.allow {
            if rule.len() > 1 && rule.last().is_some_and(|word| word.contains('/')) {
                let rule = rule.join(" ");
                let what = format!(
                    "{}: the rule `{rule}` also allows further paths after it",
                    profile.name
                );
                findings.push(warning(what, format!("write {{\"exact\": {rule:?}}} in {file}")));
            }
        }
    }
    if !run_risky_changes.is_empty() {
        findings.push(Finding::Fine(format!(
            "{}: restarts, deployments and unknown programs run unasked; \"approval\": \"risky\" holds them",
            run_risky_changes.iter().join(", ")
        )));
    }
    findings
}
