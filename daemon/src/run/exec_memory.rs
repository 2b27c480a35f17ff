//! What a session remembers of the commands that it has run.

use std::path::Path;

use ssh_mcp_classify::{Touch, Touched, fold};

use crate::inspect::{HostAccess, NO_SUM};
use crate::plan::{ClassifiedCommand, ExecOptions};
use crate::ssh::Ran;

/// Counts the commands, and remembers the scripts that they wrote.
pub fn remember_commands(access: &HostAccess, started: &[ClassifiedCommand]) {
    access.memory(|memory| {
        memory.commands += started.len() as u64;
        for (path, content) in started.iter().flat_map(|command| &command.verdict.written_scripts) {
            memory.remember_script(path.clone(), content.clone());
        }
    });
}

/// Notes the files that the command made, and what it left in those that the session had made.
pub fn remember_created(access: &HostAccess, command: &ClassifiedCommand, ran: &Ran) {
    let states =
        |moment| ran.report.watched.iter().filter_map(move |mark| mark.strip_prefix(moment));
    let ClassifiedCommand { verdict, watched, .. } = command;
    let changes = watched.iter().zip(states("before ").zip(states("after ")));
    access.memory(|memory| {
        let changes_others = verdict.paths_to_save().any(|touched| {
            let path = fold(&touched.path.text);
            touched.how != Touch::Created
                && memory.created.get(&path).is_none_or(|sum| sum == NO_SUM)
                && !watched.iter().any(|own| Path::new(own).starts_with(&path))
        });
        for (path, (before, after)) in changes {
            let was_own = memory.created.remove(path).is_some_and(|sum| sum == before);
            let is_known = match after {
                "missing" => false,
                NO_SUM => verdict.files_created().any(|made| made == *path),
                _ => true,
            };
            if (was_own || before == "missing") && is_known {
                memory.remember_created(path.clone(), after.to_owned());
            }
            let is_rewritten =
                |touched: &Touched| touched.how == Touch::Written && touched.path.text == *path;
            if verdict.may_copy_to(path) {
                memory.copies.insert(path.clone());
            } else if before == "missing" || verdict.paths_to_save().any(is_rewritten) {
                memory.copies.remove(path);
            }
        }
        if changes_others || verdict.goes_on_changing() {
            memory.forget_copies(&[]);
        } else if verdict.beyond_undo().is_some() {
            // The output of a program is no backup of what that same program changes.
            memory.forget_copies(watched);
        }
    });
}

pub fn save_named_shell(access: &HostAccess, options: &ExecOptions, last: &Ran) {
    let Some(name) = &options.shell else { return };
    access.memory(|memory| {
        if let Some(state) = last.report.state() {
            memory.shells.insert(name.clone(), state);
        } else if !last.entered_directory
            && let Some(state) = memory.shells.get_mut(name)
            && state.cwd == options.cwd
        {
            // A directory that has gone must not make the shell unusable for good.
            state.cwd = None;
        }
    });
}
