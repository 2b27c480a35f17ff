//! Chooses the probe for each thing that a command puts at stake, beyond the paths that it names.

use ssh_mcp_classify::Subject;

use super::{Finding, contents, git, packages, trees};
use crate::inbox::messages::Block;
use crate::inspect::Reader;

/// `follows_a_change` says whether an earlier part of the same step changes something.
pub async fn findings(reader: &Reader, subject: &Subject, follows_a_change: bool) -> Vec<Finding> {
    let mut findings = probe(reader, subject).await.unwrap_or_else(|error| {
        vec![Finding::open(Block::plain(name(subject), format!("not checked: {error}")))]
    });
    let is_forecast =
        matches!(subject, Subject::Git { .. } | Subject::Packages(_) | Subject::Tree(_));
    if is_forecast && (follows_a_change || reader.follows_a_change()) {
        for finding in &mut findings {
            finding.block.title += ", unless an earlier part changes that";
        }
    }
    findings
}

async fn probe(reader: &Reader, subject: &Subject) -> anyhow::Result<Vec<Finding>> {
    match subject {
        Subject::Code { paths, language } => contents::code(reader, paths, *language).await,
        Subject::NewContent { path, text, is_exact } => {
            contents::changes(reader, path, text, *is_exact).await
        }
        Subject::Git { directories, loss } => git::findings(reader, directories, loss).await,
        Subject::Packages(change) => Ok(vec![packages::finding(reader, change).await?]),
        Subject::Tree(tree) => Ok(vec![trees::finding(reader, tree).await?]),
        Subject::NotChecked { reason, .. } => anyhow::bail!("{reason}"),
    }
}

fn name(subject: &Subject) -> String {
    match subject {
        Subject::Code { paths, .. } => paths.join(" or "),
        Subject::NewContent { path, .. } => format!("Changes to {path}"),
        Subject::Git { .. } => "What git would do".into(),
        Subject::Packages(change) => format!("What {} would do", change.manager),
        Subject::Tree(tree) => {
            trees::title(tree, tree.directories.first().map_or("", String::as_str))
        }
        Subject::NotChecked { program, .. } => format!("What {program} would do"),
    }
}
