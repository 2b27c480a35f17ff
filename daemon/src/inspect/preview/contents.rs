//! The SQL or script that a command runs, and the diff of a file that it overwrites with text.

use std::cmp::Reverse;

use anyhow::ensure;
use itertools::Itertools;
use ssh_mcp_classify::{Context, Language, Severity, classify};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::text::printable;

use super::diff::unified;
use super::{DEADLINE, Finding, MAX_LINES};
use crate::inbox::messages::Block;
use crate::inspect::files::Unreadable;
use crate::inspect::{ReadScript, Reader};
use crate::plan::{KnownScript, ScriptOrigin, variables_block};
use crate::support::threads::off_thread;
use crate::support::wording::{count, first_lines, headline, size};

const MAX_READ_BYTES: usize = 256 << 10;
/// The person must scroll past all of it, and a dump has no end.
const MAX_SHOWN_LINES: usize = 120;
const MAX_SHOWN_BYTES: usize = 16 << 10;
const MAX_STATEMENT_CHARACTERS: usize = 160;

enum Content {
    /// Its secrets are masked. If it is not whole, this is its start.
    Text {
        text: String,
        is_whole: bool,
    },
    Binary,
    Missing,
    Closed,
}

async fn read(reader: &Reader, path: &str) -> anyhow::Result<Content> {
    let script = ReadScript::new(reading::PREVIEW_CONTENT).set("path", path);
    let output = reader.query(&script.set("most", MAX_READ_BYTES + 1).within(DEADLINE)).await?;
    if let Some(unreadable) = output.find("unreadable") {
        let is_closed = matches!(unreadable.word(0), Some(Unreadable::Closed));
        return Ok(if is_closed { Content::Closed } else { Content::Missing });
    }
    let section = |mark| output.find(mark).ok_or_else(|| output.failure());
    let real = section("real")?.text().trim_end_matches('\n').to_owned();
    ensure!(reader.allows_path(path) && reader.allows_path(&real), "{path} is off limits");
    ensure!(output.exit == Some(0), output.failure());
    let content = section("content")?;
    if content.data.contains(&0) {
        return Ok(Content::Binary);
    }
    let is_whole = content.data.len() <= MAX_READ_BYTES;
    let (mask, text) = (reader.mask().clone(), content.text().into_owned());
    let text = off_thread(move || {
        // Half a secret cannot be recognised, so a line that is cut off goes.
        let end = if is_whole { text.len() } else { text.rfind('\n').unwrap_or_default() };
        mask.part(&text, 0..end, Some(&real)).into_owned()
    });
    Ok(Content::Text { text: text.await, is_whole })
}

/// A script that the verdict rests on. Its block takes the place of the request's own.
pub async fn known_script(reader: &Reader, script: &KnownScript) -> Vec<Finding> {
    // Only the host can tell whether the path leads to a place that is off limits.
    if reader.guards_paths() && read(reader, &script.path).await.is_err() {
        return Vec::new();
    }
    let (mask, script) = (reader.mask().clone(), script.clone());
    off_thread(move || {
        let (severity, block) = script.block();
        let text = mask.text(&block.text, Some(&script.path)).into_owned();
        if script.origin != ScriptOrigin::Fetched(Language::Sql) {
            return vec![Finding { severity, ..Finding::open(Block { text, ..block }) }];
        }
        // Rows of data would bury the statements that matter.
        let mut findings = code_findings(&script.path, block.title, &text, true, Language::Sql);
        if let Some(whole) = findings.last_mut() {
            whole.block.role = block.role;
        }
        findings
    })
    .await
}

/// Of several paths, those that do not exist are left out.
pub async fn code(
    reader: &Reader,
    paths: &[String],
    language: Language,
) -> anyhow::Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut is_any_there = false;
    for path in paths {
        let title = format!("{path}, as it is on the host now");
        match read(reader, path).await? {
            Content::Missing => continue,
            Content::Binary if language != Language::Sql => {}
            Content::Binary => findings.push(Finding::open(Block::plain(title, "it is not text"))),
            Content::Closed => findings.push(Finding::closed(title)),
            Content::Text { text, is_whole } => {
                let path = path.clone();
                let show = move || code_findings(&path, title, &text, is_whole, language);
                findings.extend(off_thread(show).await);
            }
        }
        is_any_there = true;
    }
    if !is_any_there {
        findings.push(Finding::open(Block::plain(paths.join(" or "), "not found at the moment")));
    }
    Ok(findings)
}

fn code_findings(
    path: &str,
    title: String,
    text: &str,
    is_whole: bool,
    language: Language,
) -> Vec<Finding> {
    if language == Language::Shell
        && is_whole
        && let Some(block) = variables_block(&title, text, &classify(text, &Context::default()))
    {
        return vec![Finding::open(block)];
    }
    let mut blocks = Vec::new();
    let worst = if language == Language::Sql { worst_statements(text) } else { Vec::new() };
    // A short file is seen at a glance.
    if !worst.is_empty() && text.lines().count() > MAX_LINES {
        let lines = first_lines(worst.iter().map(|(_, line)| line), MAX_LINES);
        let of = if is_whole { "" } else { "the start of " };
        blocks.push(Block::code(format!("The worst in {of}{path}"), lines));
    }
    let start = &text[..text.floor_char_boundary(MAX_SHOWN_BYTES)];
    let shown: String = start.split_inclusive('\n').take(MAX_SHOWN_LINES).collect();
    let hidden = count(text[shown.len()..].lines().count() as u64, "line");
    let title = match (shown.len() == text.len(), is_whole) {
        (true, true) => title,
        (false, true) => format!("{title}; the last {hidden} NOT SHOWN"),
        (_, false) => format!("{title}; ONLY THE START of over {}", size(MAX_READ_BYTES as u64)),
    };
    blocks.push(Block::code(title, shown));
    let severity = worst.first().map_or(Severity::RISKY, |(severity, _)| *severity);
    blocks.into_iter().map(|block| Finding { severity, ..Finding::open(block) }).collect()
}

/// The risky statements with their line numbers, the worst first.
fn worst_statements(sql: &str) -> Vec<(Severity, String)> {
    let mut found = Vec::new();
    let (mut statement, mut first_line) = (String::new(), 0);
    let mut lines = (1..).zip(sql.lines().map(str::trim)).peekable();
    while let Some((number, line)) = lines.next() {
        if !line.is_empty() && !line.starts_with("--") {
            first_line = if statement.is_empty() { number } else { first_line };
            statement = statement + line + "\n";
        }
        let has_ended = line.split("--").next().is_some_and(|code| code.trim_end().ends_with(';'));
        if statement.is_empty() || (!has_ended && lines.peek().is_some()) {
            continue;
        }
        let context = Context { stdin: Some(&statement), ..Context::default() };
        let severity = classify("psql", &context).severity();
        if severity >= Severity::RISKY {
            let shown = headline(&statement.lines().join(" "), MAX_STATEMENT_CHARACTERS);
            found.push((severity, format!("line {first_line}: {}", printable(&shown))));
        }
        statement.clear();
    }
    found.sort_by_key(|(severity, _)| Reverse(*severity));
    found
}

/// Nothing for a new file, whose content the command shows.
pub async fn changes(
    reader: &Reader,
    path: &str,
    new: &str,
    is_exact: bool,
) -> anyhow::Result<Vec<Finding>> {
    let mut title = format!("Changes to {path}");
    let old = match read(reader, path).await? {
        Content::Missing => return Ok(Vec::new()),
        Content::Closed => return Ok(vec![Finding::closed(title)]),
        Content::Text { text, is_whole: true } => text,
        Content::Text { .. } | Content::Binary => {
            let text = "not checked: the old content is too long, or is not text";
            return Ok(vec![Finding::open(Block::plain(title, text))]);
        }
    };
    if !is_exact {
        title += ", before the shell fills in its expansions";
    }
    let (mask, path, new) = (reader.mask().clone(), path.to_owned(), new.to_owned());
    let diff = off_thread(move || unified(&old, &mask.text(&new, Some(&path)))).await;
    Ok(vec![Finding::open(Block::diff(title, diff))])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_statement_comes_first_with_its_line() {
        let sql = "-- drop table a;\nBEGIN;\nUPDATE a SET b = 1\n  WHERE id = 2; -- one row\n\n\
                   INSERT INTO log VALUES ('drop table a');\nDROP TABLE orders";
        let lines = worst_statements(sql).into_iter().map(|(_, line)| line).collect_vec();
        assert_eq!(
            lines,
            ["line 7: DROP TABLE orders", "line 3: UPDATE a SET b = 1 WHERE id = 2; -- one row"]
        );
    }
}
