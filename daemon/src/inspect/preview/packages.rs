//! The packages that apt, dnf or yum would change, by its own simulation.

use itertools::Itertools;
use ssh_mcp_classify::{PackageChange, PackageManager};
use ssh_mcp_host::reading;
use ssh_mcp_protocol::text::printable;

use super::{DEADLINE, Finding};
use crate::inbox::messages::Block;
use crate::inspect::{ReadScript, Reader};
use crate::support::wording::first_lines;

const TITLE: &str = "Would change packages";
const MAX_NAMED: usize = 40;

/// The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Fate {
    Purge,
    Remove,
    Downgrade,
    Upgrade,
    Reinstall,
    Install,
}

/// Each package with its versions, or `None` if the output is not that of a finished simulation.
type Changes = Option<Vec<(Fate, String)>>;

pub async fn finding(reader: &Reader, change: &PackageChange) -> anyhow::Result<Finding> {
    let script = ReadScript::new(reading::PREVIEW_PACKAGES).set("manager", change.manager);
    let output = reader.query(&script.list(&change.words).within(DEADLINE)).await?;
    let printed = output.find("simulation").ok_or_else(|| output.failure())?.text();
    let (changes, title) = match change.manager {
        PackageManager::Apt => ((output.exit == Some(0)).then(|| of_apt(&printed)), TITLE.into()),
        _ => (of_dnf(&printed), format!("{TITLE}, leaving aside plugins such as versionlock")),
    };
    Ok(match changes {
        Some(changes) => Finding::open(Block::plain(title, describe(changes))),
        None => Finding::failed(title, &output),
    })
}

fn describe(mut changes: Vec<(Fate, String)>) -> String {
    if changes.is_empty() {
        return "none at the moment".into();
    }
    changes.sort();
    let fates = changes.iter().map(|(fate, _)| fate).dedup_with_count();
    let totals = fates.map(|(number, fate)| format!("{number} to {fate}")).join(", ");
    let lines = changes.iter().map(|(fate, package)| format!("{fate} {}", printable(package)));
    format!("{totals}\n{}", first_lines(lines, MAX_NAMED))
}

/// Reads lines such as `Inst curl [7.1] (7.2 Debian:12/stable [amd64])` and `Remv curl [7.1]`.
fn of_apt(printed: &str) -> Vec<(Fate, String)> {
    let list = printed.lines().skip_while(|line| !line.ends_with("DOWNGRADED:")).skip(1);
    let downgraded =
        list.take_while(|line| line.starts_with(' ')).flat_map(str::split_whitespace).collect_vec();
    let mut changes = Vec::new();
    for line in printed.lines() {
        let [action, name, rest @ ..] = &line.split_whitespace().collect_vec()[..] else {
            continue;
        };
        let old = rest.first().and_then(|word| word.strip_prefix('[')?.strip_suffix(']'));
        let new = rest.iter().find_map(|word| word.strip_prefix('('));
        let fate = match (*action, old) {
            ("Purg", _) => Fate::Purge,
            ("Remv", _) => Fate::Remove,
            ("Inst", None) => Fate::Install,
            ("Inst", _) if old == new => Fate::Reinstall,
            ("Inst", _) if downgraded.contains(name) => Fate::Downgrade,
            ("Inst", _) => Fate::Upgrade,
            _ => continue,
        };
        let versions = old.into_iter().chain(new).dedup().join(" → ");
        changes.push((fate, format!("{name} {versions}")));
    }
    changes
}

/// Reads the table of a transaction. A long name has the rest of its row on the next line.
fn of_dnf(printed: &str) -> Changes {
    let Some((table, _)) = printed.split_once("\nTransaction Summary") else {
        let has_no_work = ["Nothing to do", "No packages marked", "No Packages marked"];
        return has_no_work.iter().any(|words| printed.contains(words)).then(Vec::new);
    };
    let mut changes: Vec<(Fate, String)> = Vec::new();
    let mut fate = None;
    let mut row = Vec::new();
    for line in table.lines() {
        if !line.starts_with(' ') {
            fate = fate_under(line);
            row.clear();
            continue;
        }
        row.extend(line.split_whitespace());
        match (fate, &row[..]) {
            (Some(_), ["replacing", old @ ..]) => {
                // dnf 5 has a whole row here, and the others the name and the version alone.
                let old = if let [name, _, version, ..] = old { &[*name, *version] } else { old };
                changes.last_mut()?.1 += &format!(", replacing {}", old.join(" "));
            }
            (Some(fate), [name, _architecture, version, _repository, _size, ..]) => {
                changes.push((fate, format!("{name} {version}")));
            }
            (Some(_), _) => continue,
            (None, _) => {}
        }
        row.clear();
    }
    (!changes.is_empty()).then_some(changes)
}

fn fate_under(heading: &str) -> Option<Fate> {
    let is_about_packages = !heading.ends_with("roups:") && !heading.contains("module");
    match heading.split([' ', ':']).next().filter(|_| is_about_packages)? {
        "Installing" => Some(Fate::Install),
        "Upgrading" | "Updating" => Some(Fate::Upgrade),
        "Downgrading" => Some(Fate::Downgrade),
        "Reinstalling" => Some(Fate::Reinstall),
        "Removing" => Some(Fate::Remove),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_of_dnf_is_read() {
        let printed = "\
Dependencies resolved.
================================================================================
 Package                 Arch      Version               Repository        Size
================================================================================
Installing:
 nginx                   x86_64    1:1.20.1-14.el9       appstream         36 k
     replacing  nginx-old.x86_64 1.18-1.el9
Upgrading:
 python3-setuptools-wheel-with-a-long-name
                         noarch    53.0.0-12.el9         baseos           467 k
Removing dependent packages:
 httpd                   x86_64    2.4.57-5.el9          @appstream        59 k
Downgrading:
 curl                    x86_64    7.76.1-26.el9         baseos       294.0 KiB
   replacing curl        x86_64    7.76.1-29.el9         baseos       684.0 KiB
Enabling module streams:
 nginx                             1.22
Skipping packages with broken dependencies:
 broken                  x86_64    1-1                   epel              10 k

Transaction Summary
================================================================================
Install  1 Package
";
        assert_eq!(
            describe(of_dnf(printed).unwrap()),
            "1 to remove, 1 to downgrade, 1 to upgrade, 1 to install\n\
             remove httpd 2.4.57-5.el9\n\
             downgrade curl 7.76.1-26.el9, replacing curl 7.76.1-29.el9\n\
             upgrade python3-setuptools-wheel-with-a-long-name 53.0.0-12.el9\n\
             install nginx 1:1.20.1-14.el9, replacing nginx-old.x86_64 1.18-1.el9"
        );
        assert!(of_dnf("Dependencies resolved.\nNothing to do.\n").unwrap().is_empty());
        assert!(of_dnf("No match for argument: ngnix\n").is_none());
    }
}
