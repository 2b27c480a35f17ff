//! The files that a `find` matches, and the owners and modes that a recursive change replaces.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use itertools::Itertools;
use ssh_mcp_classify::PathPattern;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::text::printable;

use super::{DEADLINE, Finding, MAX_LINES};
use crate::inbox::messages::Block;
use crate::inspect::{Output, ReadScript, Reader};
use crate::support::wording::{and_more, count, size, some_of};

async fn probe(
    reader: &Reader,
    kind: &str,
    root: &PathPattern,
    tests: &[String],
) -> anyhow::Result<Output> {
    let script = ReadScript::new(reading::PREVIEW_TREE).set("kind", kind).list(tests);
    let script = script.set("root", &root.text).set("is_glob", root.glob).within(DEADLINE);
    reader.query(&script).await
}

/// Whether `find` complained of more than closed directories, and of files that have just gone.
fn has_failed(output: &Output, found: u64) -> bool {
    let is_harmless = |line: &str| {
        line.contains("Permission denied")
            || line.contains("warning:")
            || (found > 0 && line.contains("No such file"))
    };
    !output.stderr.lines().all(|line| line.is_empty() || is_harmless(line))
}

pub async fn matches(
    reader: &Reader,
    title: &str,
    root: &PathPattern,
    tests: Option<&[String]>,
) -> anyhow::Result<Finding> {
    let tests = tests.context("the preview does not know all of the search's tests and actions")?;
    let output = probe(reader, "matches", root, tests).await?;
    let text = |mark| output.find(mark).map(|section| section.text()).unwrap_or_default();
    let totals = text("totals").split(' ').filter_map(|word| word.parse().ok()).collect_tuple();
    let (files, bytes, folders): (u64, u64, u64) = totals.ok_or_else(|| output.failure())?;
    if has_failed(&output, files + folders) {
        return Ok(Finding::failed(title, &output));
    }
    let mut lines = vec![format!("{}, {}", count(files, "file"), size(bytes))];
    if folders > 0 {
        let held: u64 = text("held").parse()?;
        lines[0] += &format!("; {} holding {}", count(folders, "folder"), size(held * 1024));
    }
    let names = text("names");
    // The last name may be cut off.
    let names = names.split_inclusive('\0').filter_map(|name| name.strip_suffix('\0'));
    lines.extend(names.take(MAX_LINES).map(|name| printable(&name.replace("/./", "/")).into()));
    match ((files + folders) as usize).saturating_sub(lines.len() - 1) {
        0 => {}
        others => lines.push(format!("… {}", and_more(others))),
    }
    Ok(Finding::open(Block::plain(title, lines.join("\n"))).noting_closed_parts(&output))
}

pub async fn attributes(
    reader: &Reader,
    title: &str,
    root: &PathPattern,
) -> anyhow::Result<Finding> {
    let output = probe(reader, "attributes", root, &[]).await?;
    let text = output.find("attributes").ok_or_else(|| output.failure())?.text();
    let (mut files, mut folders, mut links) = (0, 0, 0);
    let (mut owners, mut modes) = (BTreeMap::new(), BTreeMap::new());
    for line in text.lines() {
        let fields = line.splitn(4, ' ').collect_tuple();
        let (number, kind, mode, owner) = fields.ok_or_else(|| output.failure())?;
        let number: u64 = number.parse()?;
        *owners.entry(owner).or_default() += number;
        match kind {
            "d" => folders += number,
            "l" => links += number,
            _ => files += number,
        }
        if kind != "l" {
            *modes.entry(mode).or_default() += number;
        }
    }
    if has_failed(&output, files + folders + links) {
        return Ok(Finding::failed(title, &output));
    }
    ensure!(files + folders > 0 || links == 0, "it is a link, which only some options follow");
    let text = format!(
        "{} and {}\nowners now: {}\nmodes now: {}",
        count(files + links, "file"),
        count(folders, "folder"),
        by_frequency(owners),
        by_frequency(modes)
    );
    Ok(Finding::open(Block::plain(title, text)).noting_closed_parts(&output))
}

fn by_frequency(counts: BTreeMap<&str, u64>) -> String {
    let sorted = counts.into_iter().sorted_by_key(|(_, number)| Reverse(*number));
    some_of(&sorted.map(|(name, number)| format!("{} ({number})", printable(name))).collect_vec())
}
