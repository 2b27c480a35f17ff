//! `ssh_file_list`.

use std::fmt::Write;

use async_trait::async_trait;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::tools::Legend;
use ssh_mcp_protocol::tools::files::{Entry, EntryType, FileList, ListResult};

use crate::inspect::{Reader, files};
use crate::plan::{BULK_NOTE, Exclude, RunAs, Step};
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::tools::Tool;

#[async_trait]
impl Tool for FileList {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let path = host.path(&self.path).await?;
        let what = format!("the names {} {path}", if self.recursive { "under" } else { "in" });
        Ok(Step::read(what, RunAs::from_sudo(self.sudo)))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let host = outcome.into_reader()?;
        let path = host.path(&self.path).await?;
        let mut exclude = Exclude::parse(self.exclude.as_deref().unwrap_or_default())?;
        let mut note = "";
        if self.recursive && host.limits().skips_bulk {
            (exclude, note) = (exclude.and_bulk(), BULK_NOTE);
        }
        let mut listing =
            files::list(&host, &path, self.pattern.as_deref(), self.recursive, &exclude).await?;
        listing.legend = legend(&listing.entries);
        Ok(Report::new(render(&listing) + note).with_fields(&listing))
    }
}

fn legend(entries: &[Entry]) -> Legend {
    let mut legend = Legend::new();
    for (kind, meaning) in [
        (EntryType::File, "a regular file; size is in bytes"),
        (EntryType::Dir, "a directory; size is not that of its contents"),
        (EntryType::Symlink, "a link to target, which was not followed"),
        (EntryType::Other, "a device, pipe or socket"),
    ] {
        if entries.iter().any(|entry| entry.r#type == kind) {
            legend.insert(format!("entries[].type={kind}"), meaning.to_owned());
        }
    }
    legend
}

fn render(listing: &ListResult) -> String {
    let mut text = format!("{}: {} entries\n", listing.path, listing.entries.len());
    for Entry { name, r#type, size, mode, owner, group, mtime, target } in &listing.entries {
        let suffix = match (r#type, target) {
            (EntryType::Dir, _) => "/".to_owned(),
            (EntryType::Symlink, target) => {
                format!(" -> {}", printable(target.as_deref().unwrap_or("?")))
            }
            (EntryType::Other, _) => " (special)".to_owned(),
            (EntryType::File, _) => String::new(),
        };
        let time = jiff::Timestamp::from_second(*mtime).unwrap_or_default();
        let _ = writeln!(text, "{mode} {owner}:{group} {size} {time} {}{suffix}", printable(name));
    }
    for place in &listing.unreadable {
        let advice = if place.ends_with("denied") { "; repeat with sudo: true" } else { "" };
        let _ = writeln!(text, "Not entered: {place}{advice}");
    }
    if listing.truncated {
        text += "The listing was cut short; narrow it with pattern or a deeper path.\n";
    }
    text
}
