//! The files that a `find` matches, and the owners and modes that a recursive change replaces.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use ssh_mcp_classify::{PathPattern, Tree, TreeWork, fold};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::text::printable;

use super::{DEADLINE, Finding, MAX_LINES};
use crate::inbox::messages::Block;
use crate::inspect::{Output, ReadScript, Reader};
use crate::support::wording::{and_more, count, size, some_of};

pub async fn finding(reader: &Reader, tree: &Tree) -> anyhow::Result<Finding> {
    let (kind, expression) = match &tree.work {
        TreeWork::Search { expression, .. } => ("matches", expression.clone()),
        TreeWork::Attributes => ("attributes", vec!["-print0".to_owned()]),
    };
    let script = ReadScript::new(reading::PREVIEW_TREE).set("kind", kind).set("links", &tree.links);
    let roots = tree.roots.iter().map(|root| (&root.text, if root.glob { "glob" } else { "root" }));
    let words = roots.chain(expression.iter().map(|word| (word, "expression")));
    let script = words.fold(script.list(&tree.directories), |script, (word, role)| {
        script.record(vec![("word", word.clone()), ("role", role.into())])
    });
    let output = reader.query(&script.within(DEADLINE)).await?;
    let Some(directory) = output.find("directory") else {
        return Ok(Finding::failed(title(tree, &tree.directories.join(" or ")), &output));
    };
    let (found, text) = match tree.work {
        TreeWork::Search { .. } => matches(&output)?,
        TreeWork::Attributes => attributes(&output)?,
    };
    let title = title(tree, &directory.text());
    if has_failed(&output, found) {
        return Ok(Finding::failed(title, &output));
    }
    Ok(Finding::open(Block::plain(title, text)).noting_closed_parts(&output))
}

pub fn title(tree: &Tree, directory: &str) -> String {
    let absolute =
        |root: &PathPattern| fold(&Path::new(directory).join(&root.text).to_string_lossy());
    let roots = some_of(&tree.roots.iter().map(absolute).collect_vec());
    let title = match tree.work {
        TreeWork::Search { is_filtered: false, .. } => format!("find matches under {roots}"),
        TreeWork::Search { .. } => format!("find matches under {roots}, before the pipe's filters"),
        TreeWork::Attributes => format!("Would change all under {roots}"),
    };
    if tree.directories.len() > 1 { title + ", if it runs there" } else { title }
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

/// How many entries there are, and the text about them.
fn matches(output: &Output) -> anyhow::Result<(u64, String)> {
    let text = |mark| output.find(mark).map(|section| section.text()).unwrap_or_default();
    let totals = text("totals").split(' ').filter_map(|word| word.parse().ok()).collect_tuple();
    let (files, bytes, folders): (u64, u64, u64) = totals.ok_or_else(|| output.failure())?;
    let mut lines = vec![format!("{}, {}", count(files, "file"), size(bytes))];
    if folders > 0 {
        let held: u64 = text("held").parse()?;
        lines[0] += &format!("; {} holding {}", count(folders, "folder"), size(held * 1024));
    }
    let names = text("names");
    // The last name may be cut off.
    let names = names.split_inclusive('\0').filter_map(|name| name.strip_suffix('\0'));
    lines.extend(names.take(MAX_LINES).map(|name| printable(name).into()));
    match ((files + folders) as usize).saturating_sub(lines.len() - 1) {
        0 => {}
        others => lines.push(format!("… {}", and_more(others))),
    }
    Ok((files + folders, lines.join("\n")))
}

fn attributes(output: &Output) -> anyhow::Result<(u64, String)> {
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
    let text = format!(
        "{} and {}\nowners now: {}\nmodes now: {}",
        count(files + links, "file"),
        count(folders, "folder"),
        by_frequency(owners),
        by_frequency(modes)
    );
    Ok((files + folders + links, text))
}

fn by_frequency(counts: BTreeMap<&str, u64>) -> String {
    let sorted = counts.into_iter().sorted_by_key(|(_, number)| Reverse(*number));
    some_of(&sorted.map(|(name, number)| format!("{} ({number})", printable(name))).collect_vec())
}
