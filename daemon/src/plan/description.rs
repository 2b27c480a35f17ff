//! What a step would do, in the terms that the policy and the audit log use.

use itertools::Itertools;
use ssh_mcp_classify::Class;

use super::{
    DownloadStep, ExecOptions, Existing, FileWrite, PlanKind, ReadSubject, RunAs, Step, TunnelStep,
};
use crate::support::wording::{count, headline};

const MAX_SUMMARY_CHARACTERS: usize = 200;

#[derive(Clone, Default)]
pub struct Description {
    /// One line, with no file contents. If it is empty, the commands speak for themselves.
    pub summary: String,
    /// What the step does besides running the caller's commands, which have their own verdicts.
    pub risks: Vec<Risk>,
    /// Why the person is asked whatever the policy.
    pub must_ask: Option<String>,
}

#[derive(Clone, Debug, Hash)]
pub struct Risk {
    pub class: Class,
    pub privileged: bool,
    /// It is a change that `approval: "risky"` holds.
    pub is_risky: bool,
    pub reason: String,
    /// Which of the plan's steps it comes from.
    pub step: usize,
}

impl Risk {
    pub fn new(class: Class, run_as: RunAs, reason: impl Into<String>) -> Self {
        Self {
            class,
            privileged: run_as.is_root(),
            is_risky: false,
            reason: reason.into(),
            step: 0,
        }
    }
}

impl Step {
    pub fn describe(&self) -> Description {
        match self {
            Self::Read(step) => match &step.subject {
                ReadSubject::Named(what) => reading(what, step.run_as),
                ReadSubject::Probes { summary, reason } => {
                    with_one_risk(summary.clone(), Risk::new(Class::Read, step.run_as, *reason))
                }
            },
            Self::Exec(step) => running(&step.options, &step.must_ask),
            Self::StartJob(step) => {
                let mut description = running(&step.options, &step.must_ask);
                description.risks.push(Risk::new(
                    Class::Change,
                    RunAs::Login,
                    "keeps running as a job",
                ));
                description
            }
            Self::SignalJob(step) => {
                let summary = format!("{} to job {}", step.signal, step.id);
                let class = if step.is_own { Class::Change } else { Class::Destructive };
                let risk = Risk::new(class, step.run_as, format!("sends {summary}"));
                with_one_risk(summary, risk)
            }
            Self::Write(step) => {
                let paths = step.files.iter().map(|file| &file.path).join(", ");
                Description {
                    summary: headline(&paths, MAX_SUMMARY_CHARACTERS),
                    risks: step.files.iter().map(FileWrite::risk).collect(),
                    must_ask: step.must_ask.clone(),
                }
            }
            Self::Download(step) => downloading(step),
            Self::Tunnel(TunnelStep::Open { remote, .. }) => with_one_risk(
                format!("tunnel to {remote}"),
                Risk::new(
                    Class::Opaque,
                    RunAs::Login,
                    "opens a tunnel, whose traffic nobody judges",
                ),
            ),
            Self::Tunnel(TunnelStep::Close { .. }) => harmless("close"),
            Self::Tunnel(TunnelStep::List) => harmless("list"),
            Self::Terminal(step) => step.describe(),
            Self::DryRun(dry) => {
                let (summary, commands) = (&dry.plan.description.summary, dry.plan.commands());
                let what =
                    [summary.as_str()].into_iter().chain(commands.map(|one| one.text.as_str()));
                let summary =
                    format!("dry run of {}", what.filter(|text| !text.is_empty()).join("; "));
                with_one_risk(
                    summary,
                    Risk::new(
                        Class::Read,
                        dry.run_as,
                        "shows the agent what this would hit, and runs none of it",
                    ),
                )
            }
            Self::Undo(step) => step.describe(),
        }
    }
}

impl Description {
    pub(super) fn of(steps: &[Step], kind: PlanKind) -> Self {
        let mut whole = harmless(&format!("a plan of {}", count(steps.len() as u64, "step")));
        for (index, step) in steps.iter().enumerate() {
            let Self { summary, risks, must_ask } = step.describe();
            if kind == PlanKind::Call {
                whole.summary = summary;
            }
            whole.risks.extend(risks.into_iter().map(|risk| Risk { step: index, ..risk }));
            whole.must_ask = whole.must_ask.or(must_ask);
        }
        whole
    }
}

fn harmless(summary: &str) -> Description {
    Description { summary: summary.to_owned(), ..Description::default() }
}

fn with_one_risk(summary: String, risk: Risk) -> Description {
    Description { summary, risks: vec![risk], must_ask: None }
}

fn reading(what: &str, run_as: RunAs) -> Description {
    let summary = headline(what, MAX_SUMMARY_CHARACTERS);
    let risk = Risk::new(Class::Read, run_as, format!("reads {summary}"));
    with_one_risk(summary, risk)
}

fn running(options: &ExecOptions, must_ask: &Option<String>) -> Description {
    let mut description = Description { must_ask: must_ask.clone(), ..Description::default() };
    if options.shell.is_some() {
        let reason = "keeps its directory and variables for later calls";
        description.risks.push(Risk::new(Class::Change, RunAs::Login, reason));
    }
    description
}

fn downloading(step: &DownloadStep) -> Description {
    let to = step.to.display();
    let (class, reason) = match step.replaces {
        Existing::Directory => {
            (Class::Destructive, format!("replaces the directory {to} on this machine"))
        }
        Existing::File => {
            (Class::Destructive, format!("overwrites {to} on this machine with no backup"))
        }
        Existing::Nothing | Existing::OwnFile => {
            (Class::Change, format!("writes {to} on this machine"))
        }
    };
    let mut description = reading(&step.from, step.run_as);
    description.risks.push(Risk::new(class, RunAs::Login, reason));
    description.must_ask = step.must_ask.clone();
    description
}
