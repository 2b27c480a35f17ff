//! The files that a call's path covers and that were not opened.

use super::VisitedLog;
use super::marks::Mark;
use crate::inspect::Output;
use crate::support::wording::{count, some_names};

#[derive(Default)]
pub struct Skipped {
    pub too_old: Files,
    /// Newer files took up the number of files, or the bytes, that one answer holds.
    pub over_limit: Files,
}

#[derive(Default)]
pub struct Files {
    pub count: usize,
    /// The host names only the newest hundred for each path.
    pub names: Vec<String>,
}

impl Skipped {
    pub fn among(visited: &[VisitedLog<'_>], output: &Output) -> Self {
        let mut skipped = Self::default();
        for log in visited.iter().filter(|log| log.is_skipped()) {
            let files =
                if log.has(Mark::TooOld) { &mut skipped.too_old } else { &mut skipped.over_limit };
            files.count += 1;
            files.names.push(log.visit.path.clone());
        }
        for section in
            output.sections.iter().filter(|section| section.kind() == Mark::Unnamed.as_ref())
        {
            skipped.too_old.count += section.word::<u32>(0).unwrap_or(0) as usize;
            skipped.over_limit.count += section.word::<u32>(1).unwrap_or(0) as usize;
        }
        skipped
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let Files { count: old, names } = &self.too_old;
        if *old > 0 {
            let files = count(*old as u64, "file");
            notes.push(format!(
                "Skipped {files} that last changed before `since`: {}",
                some_names(names, *old)
            ));
        }
        let Files { count: left, names } = &self.over_limit;
        if *left > 0 {
            notes.push(format!(
                "Only the newest files were read (50 for a glob, 1,000 for a tree, 4 MiB of lines), and {left} more were not; narrow the path. Not read: {}",
                some_names(names, *left)
            ));
        }
        notes
    }
}
