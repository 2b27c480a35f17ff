//! The files, commits and stashes that a git command would discard.

use itertools::Itertools;
use ssh_mcp_classify::{GitLoss, PathPattern};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::text::printable;

use super::{DEADLINE, Finding, MAX_LINES};
use crate::inbox::messages::Block;
use crate::inspect::{Output, ReadScript, Reader, Section};
use crate::support::wording::{and_more, count, first_lines};

/// The marks of `preview_git.sh`.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "snake_case")]
enum Mark {
    Repository,
    FromCommit,
    Changes,
    Overwritten,
    Commits,
    Untracked,
    Stash,
}

/// Of several directories, those that are in no repository are left out.
pub async fn findings(
    reader: &Reader,
    directories: &[String],
    loss: &GitLoss,
) -> anyhow::Result<Vec<Finding>> {
    let mut outputs = Vec::new();
    for directory in directories {
        outputs.push(reader.query(&script(loss).set("directory", directory)).await?);
    }
    let is_absent = |output: &Output| {
        ["No such file", "not a git repository"].iter().any(|words| output.stderr.contains(words))
    };
    if !outputs.iter().all(is_absent) {
        outputs.retain(|output| !is_absent(output));
    }
    let findings = outputs.iter().filter_map(|output| finding(loss, output));
    Ok(findings.unique_by(|finding| finding.block.clone()).collect())
}

fn script(loss: &GitLoss) -> ReadScript {
    let script = |kind: &str, target: &str, paths: &[PathPattern]| {
        let script = ReadScript::new(reading::PREVIEW_GIT).set("kind", kind).set("target", target);
        let script = script.set("branch", "").set("most", MAX_LINES).within(DEADLINE);
        paths.iter().fold(script, |script, path| {
            script.record(vec![("path", path.text.clone()), ("is_glob", path.glob.to_string())])
        })
    };
    match loss {
        GitLoss::Everything { target } => script("everything", target, &[]),
        GitLoss::CommitOrPaths { first, paths } => script("commit_or_paths", first, paths),
        GitLoss::Paths { source, paths, .. } => {
            script("paths", source.as_deref().unwrap_or_default(), paths)
        }
        GitLoss::Untracked { options, paths } => script("untracked", "", paths).list(options),
        GitLoss::Commits { branch, target } => script("commits", target, &[]).set("branch", branch),
        GitLoss::Stash { name } => script("stash", name, &[]),
        GitLoss::AllStashes => script("stashes", "", &[]),
    }
}

/// `None` if the command turns out to be of a kind that discards nothing.
fn finding(loss: &GitLoss, output: &Output) -> Option<Finding> {
    let (title, text) = match loss {
        GitLoss::Commits { .. } => {
            ("Would drop from the branch", output.find(Mark::Commits).map(commits))
        }
        GitLoss::Untracked { .. } => {
            ("Would delete as untracked", output.find(Mark::Untracked).map(untracked))
        }
        GitLoss::Stash { .. } | GitLoss::AllStashes => ("Would drop", Some(stashes(output))),
        GitLoss::Everything { .. } => ("Would discard", changes(output, true)),
        GitLoss::Paths { with_staged, .. } => ("Would discard", changes(output, *with_staged)),
        GitLoss::CommitOrPaths { .. } => {
            ("Would discard", changes(output, output.find(Mark::FromCommit).is_some()))
        }
    };
    let title = match output.find(Mark::Repository) {
        Some(top) => format!("{title} in {}", top.text()),
        None => title.to_owned(),
    };
    if output.exit != Some(0) {
        return Some(Finding::failed(title, output));
    }
    Some(Finding::open(Block::plain(title, text?)).noting_closed_parts(output))
}

fn changes(output: &Output, with_staged: bool) -> Option<String> {
    let mut lines = Vec::new();
    let overwritten = output.find(Mark::Overwritten).map(Section::text).unwrap_or_default();
    for name in overwritten.split_terminator('\0') {
        lines.push(format!("{}  (untracked, and overwritten)", printable(name)));
    }
    for entry in output.find(Mark::Changes)?.text().split_terminator('\0') {
        let (status, name) = entry.split_at_checked(3)?;
        let what = match status.as_bytes() {
            [_, b' ', _] if !with_staged => continue,
            [b'U', ..] | [_, b'U', _] => "in conflict",
            [b'A', ..] if with_staged => "added",
            [b'D', ..] | [_, b'D', _] => "deleted",
            [_, b' ', _] => "staged",
            _ => "modified",
        };
        lines.push(format!("{}  ({what})", printable(name)));
    }
    Some(listed(format!("uncommitted changes to {}", count(lines.len() as u64, "file")), &lines))
}

fn untracked(section: &Section) -> String {
    let text = section.text();
    let names = text.lines().filter_map(|line| line.strip_prefix("Would remove "));
    let names = names.map(|name| printable(name).into_owned()).collect_vec();
    let folders = names.iter().filter(|name| name.trim_end_matches('"').ends_with('/')).count();
    let mut heading = count((names.len() - folders) as u64, "file");
    if folders > 0 {
        heading += &format!(" and {}", count(folders as u64, "whole folder"));
    }
    listed(heading, &names)
}

fn commits(section: &Section) -> String {
    let [all, unpushed] = [0, 1].map(|index| section.word::<usize>(index).unwrap_or_default());
    let mut lines = section.text().lines().map(|line| printable(line).into_owned()).collect_vec();
    if all == 0 {
        return "no commit at the moment".into();
    }
    if all > lines.len() {
        lines.push(format!("… {}", and_more(all - lines.len())));
    }
    let heading = format!("{}, {unpushed} of them on no remote", count(all as u64, "commit"));
    format!("{heading}\n{}", lines.join("\n"))
}

fn stashes(output: &Output) -> String {
    let mut lines = Vec::new();
    let all = output.sections.iter().filter(|section| section.kind() == Mark::Stash.as_ref());
    for section in all.clone() {
        for (index, line) in section.text().lines().enumerate() {
            lines.push(format!("{}{}", if index == 0 { "" } else { "  " }, printable(line)));
        }
    }
    listed(count(all.count() as u64, "set") + " of stashed changes", &lines)
}

fn listed(heading: String, lines: &[String]) -> String {
    if lines.is_empty() {
        return "nothing at the moment".into();
    }
    format!("{heading}\n{}", first_lines(lines, MAX_LINES))
}
