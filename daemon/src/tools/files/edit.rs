//! `ssh_file_edit`. The file is read only once the gate has let the call through.

use anyhow::{bail, ensure};
use async_trait::async_trait;
use ssh_mcp_protocol::tools::files::{Edit, FileEdit};

use super::write::MAX_FILES;
use super::{plan_validate, report};
use crate::inspect::Reader;
use crate::inspect::files::plan_write;
use crate::plan::{
    Content, FileWrite, KnownScript, RunAs, ScriptOrigin, Step, WriteOptions, WriteStep,
    apply_edits,
};
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::support::threads::off_thread;
use crate::tools::Tool;

/// Each edit goes through its whole file.
const MAX_EDITS: usize = 1000;

#[async_trait]
impl Tool for FileEdit {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let given: Vec<(&str, &[Edit])> = match (&self.path, &self.edits, &self.files) {
            (Some(path), Some(edits), None) => vec![(path, edits)],
            (None, None, Some(files)) => {
                files.iter().map(|file| (&*file.path, &*file.edits)).collect()
            }
            _ => bail!("give either `path` and `edits`, or `files`"),
        };
        ensure!(given.len() <= MAX_FILES, "one call edits at most {MAX_FILES} files; split it");
        ensure!(
            given.iter().map(|(_, edits)| edits.len()).sum::<usize>() <= MAX_EDITS,
            "one call makes at most {MAX_EDITS} edits; split it, or use ssh_file_write"
        );
        let mut files: Vec<FileWrite> = Vec::new();
        let mut scripts = Vec::new();
        for (path, edits) in given {
            ensure!(
                edits.iter().all(|edit| !edit.old.is_empty()),
                "bad argument `edits`: `old` cannot be empty"
            );
            let options =
                WriteOptions { run_as: RunAs::from_sudo(self.sudo), ..WriteOptions::default() };
            let file = plan_write(host, path, Content::Edits(edits.into()), options).await?;
            ensure!(
                files.iter().all(|earlier| earlier.real_path() != file.real_path()),
                "{path} is named twice"
            );
            if self.validate.is_some() {
                scripts.push(expected_content(host, &file.path, edits).await);
            }
            files.push(file);
        }
        let validate =
            plan_validate(host, self.validate.as_deref(), self.cwd.as_deref(), &files, scripts)
                .await?;
        let all_or_none = files.len() > 1;
        Ok(Step::Write(WriteStep { validate, all_or_none, ..WriteStep::of(files) }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        report::of("Edited", outcome)
    }

    fn agent_note(&self) -> Option<&str> {
        self.description.as_deref()
    }
}

/// All that is known so far of the new content, in case `validate` runs the edited file.
async fn expected_content(host: &Reader, path: &str, edits: &[Edit]) -> KnownScript {
    let remembered = host.memory(|memory| memory.scripts.get(path).cloned());
    let edits = edits.to_vec();
    let content =
        off_thread(move || match remembered.map(|script| apply_edits(script.as_bytes(), &edits)) {
            Some(Ok(edited)) => String::from_utf8_lossy(&edited).into_owned(),
            _ => edits.iter().map(|edit| format!("{}\n", edit.new)).collect(),
        })
        .await;
    KnownScript { path: path.to_owned(), content, origin: ScriptOrigin::Unchecked }
}
