//! Keeping a secret that a marker stood for from the other users of a host.

use itertools::Itertools;
use ssh_mcp_classify::{Class, Part, Touch};

use crate::inspect::HostAccess;
use crate::inspect::files::{Occupant, look_at};
use crate::plan::{ClassifiedCommand, Content, ExecOptions, RunAs, WriteStep};
use crate::support::quote::{quote, quote_all};

/// A strict umask reaches nothing through these but the files that they name.
const SAFE_UNDER_UMASK: [&str; 8] =
    ["sudo", "tee", "sed", "touch", "chmod", "chown", "chgrp", "systemctl"];
const READABLE_BY_OTHERS: u32 = 0o044;

/// Rewrites each command that carries a secret, so that the new files which it names are private.
/// Gives all the files that those commands write.
pub async fn make_private(
    access: &HostAccess,
    commands: &mut [ClassifiedCommand],
    options: &ExecOptions,
) -> Vec<String> {
    let mut inputs = options.stdin.iter().chain(options.env.iter().map(|(_, value)| value));
    let is_in_inputs = inputs.any(|input| has_secret(access, input));
    let mut written = Vec::new();
    for ClassifiedCommand { text, verdict, .. } in commands {
        let files = verdict.paths_to_save().filter(|touched| {
            touched.source.is_none() && !matches!(touched.how, Touch::Created | Touch::Moved)
        });
        let paths = files.map(|touched| touched.path.text.clone()).unique().collect_vec();
        if paths.is_empty() || !(is_in_inputs || has_secret(access, text)) {
            continue;
        }
        let changes = verdict.parts.iter().filter(|part| part.class > Class::Read);
        let programs = changes.flat_map(Part::programs).map(|(name, _)| name).collect_vec();
        if programs.iter().all(|name| SAFE_UNDER_UMASK.contains(name)) {
            *text = format!("umask 077; {text}");
        } else if !programs.contains(&"chmod") {
            let mut new = Vec::new();
            for path in &paths {
                if occupant(access, path).await == Some(Occupant::Other) {
                    new.push(path.clone());
                }
            }
            // `find` passes over a link or a directory that the command has put there.
            let chmod = "-prune -type f -exec chmod go-rwx {} + 2>/dev/null";
            if !new.is_empty() {
                let (own, new) = (quote(text), quote_all(&new));
                *text = format!("eval {own}; set -- $?; find {new} {chmod}; (exit $1)");
            }
        }
        written.extend(paths);
    }
    written
}

/// The files that get a secret, and whose mode the caller has not chosen.
pub fn written_by(access: &HostAccess, step: &WriteStep) -> Vec<String> {
    let files = step.files.iter().filter(|file| match &file.content {
        Content::Edits(edits) => edits.iter().any(|edit| has_secret(access, &edit.new)),
        _ => file.options.holds_secret && file.options.mode.is_none(),
    });
    files.map(|file| file.path.clone()).collect()
}

/// Has the answer name those of the files that are not private.
pub async fn name_readable(access: &HostAccess, paths: Vec<String>) {
    for path in paths.into_iter().unique() {
        if let Some(Occupant::File { mode }) = occupant(access, &path).await
            && u32::from_str_radix(&mode, 8).is_ok_and(|bits| bits & READABLE_BY_OTHERS != 0)
        {
            access
                .call
                .note(format!("{path} may hold a secret, and others can read it (mode {mode})"));
        }
    }
}

fn has_secret(access: &HostAccess, text: &str) -> bool {
    access.call.put_back().iter().any(|secret| text.contains(secret.expose()))
}

async fn occupant(access: &HostAccess, path: &str) -> Option<Occupant> {
    Some(look_at(&access.reader(RunAs::Login), path, RunAs::Login).await.ok()?.occupant)
}
