//! `execute`: programs given as words, which the person approves one call at a time.

use std::time::Duration;

use anyhow::{bail, ensure};
use async_trait::async_trait;
use itertools::Itertools;
use ssh_mcp_protocol::tools::hosts::Execute;

use super::Tool;
use super::exec::report;
use crate::gate::Refusal;
use crate::inspect::{Reader, check_limits};
use crate::plan::{ExecOptions, ExecStep, RunAs, Step, is_variable_name};
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::support::quote::quote;

const ROOT_TIMEOUT_MS: u64 = 120_000;
const LONGEST_TIMEOUT_MS: u64 = 600_000;
const VARIABLES: [&str; 5] = ["LANG", "TZ", "HOME", "DEBIAN_FRONTEND", "TERM"];
/// Words that a shell would take for its own instead of looking for a program.
const SHELL_WORDS: &str = ". : alias bg bind break builtin caller case cd command compgen complete compopt continue coproc \
    declare dirs disown do done echo elif else enable esac eval exec exit export fc fg fi for function getopts hash help \
    history if in jobs kill let local logout mapfile popd printf pushd read readarray readonly return select set shift shopt \
    source suspend then time times trap type typeset ulimit umask unalias unset until wait while";

pub const USE_OWN_SHELL: &str = "an unprivileged command on this machine is not run here. Use your own \
    shell tool, which applies the client's permission rules";

/// The argv of each program in the pipeline.
type Stages = Vec<Vec<String>>;

#[async_trait]
impl Tool for Execute {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let is_this_machine = host.facts().await?.is_this_machine;
        ensure!(self.privileged || !is_this_machine, USE_OWN_SHELL);
        let options = ExecOptions {
            run_as: RunAs::from_sudo(self.privileged),
            env: self.env.clone().into_iter().collect(),
            ..ExecOptions::default()
        };
        let stages = stages(self);
        let mut commands = host.classify(&[spell(&stages)], &options, Vec::new()).await?;
        for command in &mut commands {
            // Words have no room for the confirming comment, and the person is asked in any case.
            command.verdict.confirmed = true;
            command.verdict.simple = match &stages[..] {
                [only] => Some(only.clone()),
                _ => None,
            };
        }
        let milliseconds = match self.timeout {
            None | Some(0) if self.privileged => ROOT_TIMEOUT_MS,
            None | Some(0) => LONGEST_TIMEOUT_MS,
            Some(given) => given.min(LONGEST_TIMEOUT_MS),
        };
        Ok(Step::Exec(ExecStep {
            goes_on_as_job: false,
            stops_on_failure: false,
            repeats_for: None,
            stable_for: Duration::ZERO,
            commands,
            options,
            timeout: Duration::from_millis(milliseconds),
            lends_agent: self.forward_agent,
            must_ask: Some("execute always asks".into()),
        }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        match outcome {
            Outcome::Exec(outcome) => Ok(report::ran(outcome).await),
            other => Err(other.unexpected()),
        }
    }

    fn refused(&self, refusal: &Refusal) -> Report {
        report::refused(&[spell(&stages(self))], refusal)
    }

    fn agent_note(&self) -> Option<&str> {
        self.description.as_deref()
    }
}

/// All that can be refused before the person is asked about a new host.
pub fn check(call: &Execute) -> anyhow::Result<()> {
    let stages = stages(call);
    ensure!(!stages.is_empty(), "give `argv` or `pipeline`");
    let is_program = |name: &String| !name.is_empty() && !name.starts_with(['-', '%']);
    ensure!(
        stages.iter().all(|argv| argv.first().is_some_and(is_program)),
        "each argv must begin with a program's name"
    );
    check_limits(&[spell(&stages)])?;
    for (name, value) in &call.env {
        let is_locale = name.starts_with("LC_") && is_variable_name(name);
        if !is_locale && !VARIABLES.contains(&name.as_str()) {
            bail!(
                "bad argument `env`: {name:?} is not allowed; only {} and LC_* are",
                VARIABLES.join(", ")
            );
        }
        ensure!(
            value.len() <= 4096 && !value.contains('\0'),
            "bad argument `env`: {name} is too long or holds a NUL byte"
        );
    }
    ensure!(
        !(call.privileged && call.forward_agent),
        "the SSH agent is not lent to root; pass privileged: false"
    );
    Ok(())
}

fn stages(call: &Execute) -> Stages {
    match &call.pipeline {
        Some(stages) if !stages.is_empty() => stages.clone(),
        _ => Vec::from_iter(call.argv.clone()),
    }
}

/// Shell text that runs exactly these words, and is easy to read.
fn spell(stages: &Stages) -> String {
    stages.iter().map(|argv| spell_stage(argv)).join(" | ")
}

fn spell_stage(argv: &[String]) -> String {
    let mut words = Vec::new();
    if argv.first().is_some_and(|name| SHELL_WORDS.split(' ').any(|word| word == name)) {
        // After `exec`, the shell looks for a program of that name.
        words.push("exec".to_owned());
    }
    for (index, word) in argv.iter().enumerate() {
        let harmless = if index == 0 { "_-./:" } else { "_-./:=,+@%" };
        let is_plain =
            word.chars().all(|letter| letter.is_ascii_alphanumeric() || harmless.contains(letter));
        words.push(if is_plain && !word.is_empty() { word.clone() } else { quote(word) });
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_spelled_so_that_the_shell_adds_nothing() {
        for (stages, text) in [
            (&[&["apt-get", "-o", "A::B=1", "install"][..]][..], "apt-get -o A::B=1 install"),
            (
                &[&["ls", "*", "~", "$HOME", "", "a b", "#"], &["wc"]],
                "ls '*' '~' '$HOME' '' 'a b' '#' | wc",
            ),
            (&[&["PATH=/x", "ls"]], "'PATH=/x' ls"),
            (&[&["eval", "id"]], "exec eval id"),
        ] {
            let stages =
                stages.iter().map(|argv| argv.iter().map(|word| word.to_string()).collect());
            assert_eq!(spell(&stages.collect()), text);
        }
    }
}
