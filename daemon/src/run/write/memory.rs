//! What a session remembers of the files that it has written.

use ssh_mcp_classify::{MAX_COMMAND_BYTES, fold};

use super::inputs::{Addition, Operation, Precondition};
use super::results::FileResult;
use crate::inspect::{Elevator, HostAccess, local};
use crate::plan::{Content, FileWrite, LocalListing};
use crate::support::threads::off_thread;

/// Of an uploaded tree, at most this many scripts are remembered.
const MAX_SCRIPTS: usize = 200;

/// Notes the files that the session made, so that deleting or overwriting them needs no question.
pub async fn remember_created(access: &HostAccess, operation: &Operation, result: &FileResult) {
    let file = &operation.file;
    let is_root = file.options.run_as.is_root()
        || !access.facts().await.is_ok_and(|facts| facts.elevator != Elevator::AlreadyRoot);
    let root = file.real_path();
    access.memory(|memory| {
        let was_own =
            memory.created.remove(&root).is_some_and(|sum| match &operation.precondition {
                // An edit keeps whatever somebody else has put in the file since.
                Precondition::UnchangedSince(stamp)
                | Precondition::SameEnding(Addition { stamp, .. }) => stamp.starts_with(&sum),
                _ => true,
            });
        if !(result.is_new || was_own) {
            return memory.forget_copies(&[]);
        }
        // What happens to the source of such a copy is not seen from here.
        if is_root || matches!(file.content, Content::Remote(_)) {
            return;
        }
        // Of an append, only a part was sent.
        if let Content::Bytes(whole) = &file.content {
            return memory.remember_created(root, whole.sha256.clone());
        }
        let paths: Vec<String> = match file.content.tree() {
            Some(tree) => {
                tree.files().map(|entry| format!("{root}/{}", entry.name.display())).collect()
            }
            None => vec![root],
        };
        for (path, (_, sum)) in paths.into_iter().zip(&result.sums) {
            memory.remember_created(path, sum.clone());
        }
    });
}

/// Keeps the session's idea of the file current, so that running it is judged by what it holds.
pub async fn remember_scripts(access: &HostAccess, file: &FileWrite) {
    let scripts = match &file.content {
        Content::Local(listing) => {
            let listing = listing.clone();
            off_thread(move || scripts_in(&listing)).await
        }
        content => Vec::from_iter(
            content.text(MAX_COMMAND_BYTES).map(|text| (String::new(), text.to_owned())),
        ),
    };
    access.memory(|memory| {
        for root in [fold(&file.path), file.real_path()] {
            memory.forget_scripts(&root);
            for (name, text) in &scripts {
                memory.remember_script(fold(&format!("{root}/{name}")), text.clone());
            }
        }
    });
}

/// The name and content of each file that looks like a script. A lone file's name is empty.
fn scripts_in(listing: &LocalListing) -> Vec<(String, String)> {
    let mut scripts = Vec::new();
    let mut files_read = 0;
    for file in listing.files() {
        let is_sh = listing.path_of(file).extension().is_some_and(|ending| ending == "sh");
        let may_be_script = is_sh || !listing.is_tree() || file.mode & 0o100 != 0;
        if !may_be_script || file.bytes() > MAX_COMMAND_BYTES as u64 || files_read == MAX_SCRIPTS {
            continue;
        }
        files_read += 1;
        if let Some(text) = local::read_listed_text(listing, file)
            && (is_sh || text.starts_with("#!"))
        {
            scripts.push((file.name.display().to_string(), text));
        }
    }
    scripts
}
