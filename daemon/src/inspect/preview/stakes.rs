//! Chooses the probe for each thing that a command puts at stake, beyond the paths that it names.

use ssh_mcp_classify::{PathPattern, Place, Severity, Stake, Subject, Verdict, Work, fold};

use super::{Finding, contents, git, packages, trees};
use crate::inbox::messages::Block;
use crate::inspect::Reader;

pub enum StakeProbe<'a> {
    Subject { subject: &'a Subject, follows_a_change: bool },
    Search { root: PathPattern, tests: Option<Vec<String>> },
    Attributes(PathPattern),
}

/// `follows_a_change` says whether an earlier command of the call changes something.
pub fn probes(verdict: &Verdict, follows_a_change: bool) -> Vec<(Severity, StakeProbe<'_>)> {
    let mut probes = Vec::new();
    for stake @ Stake { subject, .. } in &verdict.stakes {
        let follows_a_change = follows_a_change || verdict.follows_a_change(stake);
        let probe = StakeProbe::Subject { subject, follows_a_change };
        probes.push((verdict.severity_of_stake(stake), probe));
    }
    for Place { path, work, .. } in verdict.places() {
        match work {
            Work::Searched { tests, .. } => {
                let severity = verdict.severity().min(Severity::DESTRUCTIVE);
                probes.push((severity, StakeProbe::Search { root: path, tests }));
            }
            Work::Attributes { recursive: true } => {
                probes.push((Severity::RISKY, StakeProbe::Attributes(path)));
            }
            _ => {}
        }
    }
    probes
}

impl StakeProbe<'_> {
    pub async fn findings(&self, reader: &Reader) -> Vec<Finding> {
        let title = self.title();
        let mut findings = self.run(reader, &title).await.unwrap_or_else(|error| {
            vec![Finding::open(Block::plain(title, format!("not checked: {error}")))]
        });
        if let Self::Subject {
            subject: Subject::Git { .. } | Subject::Packages(_),
            follows_a_change,
        } = self
            && (*follows_a_change || reader.follows_a_change())
        {
            for finding in &mut findings {
                finding.block.title += ", unless an earlier part changes that";
            }
        }
        findings
    }

    fn title(&self) -> String {
        match self {
            Self::Search { root, .. } => format!("find matches under {}", fold(&root.text)),
            Self::Attributes(root) => format!("Would change all under {}", fold(&root.text)),
            Self::Subject { subject, .. } => match subject {
                Subject::Code { paths, .. } => paths.join(" or "),
                Subject::NewContent { path, .. } => format!("Changes to {path}"),
                Subject::Git { .. } => "What git would do".into(),
                Subject::Packages(change) => format!("What {} would do", change.manager),
                Subject::NotChecked { program, .. } => format!("What {program} would do"),
            },
        }
    }

    async fn run(&self, reader: &Reader, title: &str) -> anyhow::Result<Vec<Finding>> {
        match self {
            Self::Search { root, tests } => {
                Ok(vec![trees::matches(reader, title, root, tests.as_deref()).await?])
            }
            Self::Attributes(root) => Ok(vec![trees::attributes(reader, title, root).await?]),
            Self::Subject { subject, .. } => match subject {
                Subject::Code { paths, language } => contents::code(reader, paths, *language).await,
                Subject::NewContent { path, text, is_exact } => {
                    contents::changes(reader, path, text, *is_exact).await
                }
                Subject::Git { directories, loss } => {
                    git::findings(reader, directories, loss).await
                }
                Subject::Packages(change) => Ok(vec![packages::finding(reader, change).await?]),
                Subject::NotChecked { reason, .. } => anyhow::bail!("{reason}"),
            },
        }
    }
}
