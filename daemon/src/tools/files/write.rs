//! `ssh_file_write`.

use anyhow::{Context, ensure};
use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use ssh_mcp_classify::MAX_COMMAND_BYTES;
use ssh_mcp_protocol::tools::files::{self as arguments, NewFile};

use super::{parse_mode, parse_owner, plan_validate, report};
use crate::inspect::Reader;
use crate::inspect::files::plan_write;
use crate::plan::{
    Blob, Content, FileWrite, KnownScript, RunAs, ScriptOrigin, Step, WriteOptions, WriteStep,
};
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::support::threads::off_thread_if_large;
use crate::tools::Tool;

pub(super) const MAX_FILES: usize = 100;

#[async_trait]
impl Tool for arguments::FileWrite {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        ensure!(
            self.files.len() <= MAX_FILES,
            "one call writes at most {MAX_FILES} files; split it"
        );
        let mut files: Vec<FileWrite> = Vec::new();
        for given in self.files.iter() {
            let options = WriteOptions {
                mode: parse_mode(given.mode.as_deref())?,
                owner: parse_owner(given.owner.as_deref())?,
                holds_secret: holds_secret(host, &given.content).await,
                run_as: RunAs::from_sudo(given.sudo || self.sudo),
                verify: given.verify,
                ..WriteOptions::default()
            };
            let file = plan_write(host, &given.path, content_of(given).await?, options).await?;
            let real_path = file.real_path();
            ensure!(
                files.iter().all(|earlier| earlier.real_path() != real_path),
                "{} is named twice",
                given.path
            );
            files.push(file);
        }
        let scripts = files.iter().filter_map(as_script).collect();
        let validate =
            plan_validate(host, self.validate.as_deref(), self.cwd.as_deref(), &files, scripts)
                .await?;
        Ok(Step::Write(WriteStep { validate, ..WriteStep::of(files) }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        report::of("Wrote", outcome)
    }

    fn agent_note(&self) -> Option<&str> {
        self.description.as_deref()
    }
}

async fn holds_secret(host: &Reader, text: &str) -> bool {
    let secrets = host.call().put_back().to_vec();
    if secrets.is_empty() {
        return false;
    }
    let text = text.to_owned();
    off_thread_if_large(text.len() * secrets.len(), move || {
        secrets.iter().any(|secret| text.contains(secret.expose()))
    })
    .await
}

async fn content_of(file: &NewFile) -> anyhow::Result<Content> {
    if file.append {
        ensure!(!file.binary, "only text can be appended, and {} has binary: true", file.path);
        return Ok(Content::Append(file.content.as_str().into()));
    }
    let text = file.content.clone();
    let is_base64 = file.binary;
    let blob = off_thread_if_large(text.len(), move || {
        if is_base64 {
            BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).map(Blob::new)
        } else {
            Ok(Blob::new(text.into_bytes()))
        }
    });
    let not_base64 = || format!("bad argument `content`: that of {} is not base64", file.path);
    Ok(Content::Bytes(blob.await.with_context(not_base64)?))
}

fn as_script(file: &FileWrite) -> Option<KnownScript> {
    let content = file.content.text(MAX_COMMAND_BYTES)?.to_owned();
    Some(KnownScript { path: file.path.clone(), content, origin: ScriptOrigin::ThisCall })
}
