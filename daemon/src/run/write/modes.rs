//! What the answer says about modes.

use std::collections::HashMap;

use itertools::Itertools;

use crate::plan::FileWrite;
use crate::support::wording::some_of;

/// Why others cannot read the file or tree that was just made, if the caller may not expect that.
pub fn why_private(file: &FileWrite) -> Option<&'static str> {
    let has_mode = file.options.mode.is_some();
    let Some(tree) = file.content.tree() else {
        return (file.options.holds_secret && !has_mode)
            .then_some("it holds a secret, so its mode is 600");
    };
    let is_shut = tree.entries[0].mode & 0o011 == 0;
    let has_private_files = !has_mode && tree.files().all(|entry| entry.mode & 0o044 == 0);
    (is_shut || has_private_files)
        .then_some("nobody but its owner can read it, since it has the local modes")
}

/// Which modes the upload of a tree has changed. The listings are those of `list_states`.
pub fn changes(old_listing: &str, new_listing: &str) -> Option<String> {
    let old: HashMap<_, _> = entries(old_listing).collect();
    let mut changed = Vec::new();
    for ((name, kind), mode) in entries(new_listing).sorted() {
        if let Some(&old_mode) = old.get(&(name, kind))
            && old_mode != mode
        {
            let name = name.strip_prefix("./").unwrap_or("the directory itself");
            changed.push(format!("{name} from {old_mode:o} to {mode:o}"));
        }
    }
    (!changed.is_empty()).then(|| format!("modes changed: {}", some_of(&changed)))
}

/// The name and kind of each entry, and its mode.
fn entries(listing: &str) -> impl Iterator<Item = ((&str, &str), u32)> {
    listing.split_terminator("//\n").filter_map(|record| {
        let (kind, mode, _ids, name) = record.splitn(4, ' ').collect_tuple()?;
        Some(((name, kind), u32::from_str_radix(mode, 8).ok()?))
    })
}
