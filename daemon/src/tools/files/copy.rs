//! `ssh_copy`, as two tools: a read on the host that has the file, and a write on the other.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, bail, ensure};
use async_trait::async_trait;
use ssh_mcp_protocol::tools::files::Copy;

use super::report;
use crate::inspect::Reader;
use crate::inspect::files::{download_script, plan_write, visits};
use crate::inspect::local::may_hold_credentials;
use crate::plan::{Content, Opened, RemoteFile, RunAs, Step, WriteOptions, WriteStep};
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::tools::Tool;

/// Once the gate has let the read through, `found` has the file and the means to read it.
#[derive(Clone)]
pub struct CopyFrom {
    pub call: Copy,
    pub found: Arc<OnceLock<(RemoteFile, Reader)>>,
}

pub struct CopyTo(CopyFrom);

impl CopyTo {
    pub fn new(call: Copy) -> Self {
        Self(CopyFrom { call, found: Arc::default() })
    }
}

#[async_trait]
impl Tool for CopyFrom {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let path = host.path(&self.call.from_path).await?;
        let what = format!("{path}, to copy it to another host");
        let opened = Opened { path, is_glob: false, follows_links_inside: false };
        Ok(Step::read_files(what, RunAs::from_sudo(self.call.from_sudo), vec![opened]))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let host = outcome.into_reader()?;
        let path = host.path(&self.call.from_path).await?;
        let output = host.query(&download_script(&host, &path).set("guarded", true)).await?;
        let visit = visits(&output).next().ok_or_else(|| output.failure())?;
        visit.check(&host)?;
        ensure!(
            !visit.is_closed(),
            "cannot copy {path}: permission denied; repeat with from_sudo: true"
        );
        if let Some(obstacle) = visit.obstacle() {
            bail!("cannot copy {path}: {obstacle}");
        }
        ensure!(
            visit.find("tree").is_none(),
            "{path} is a directory; pack it with tar, and copy that"
        );
        let announced = visit.find("file").ok_or_else(|| output.failure())?;
        let file = RemoteFile {
            host: host.profile_name().to_owned(),
            bytes: announced.word(0).context("the file's size is unknown")?,
            mode: announced.word::<u32>(1).map_or(600, |mode| mode % 1000).to_string(),
            may_hold_credentials: [&path, visit.real_path()]
                .iter()
                .any(|path| may_hold_credentials(Path::new(path))),
            path,
        };
        self.found.get_or_init(|| (file, host));
        Ok(Report::default())
    }
}

#[async_trait]
impl Tool for CopyTo {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let CopyFrom { call, found } = &self.0;
        let (source, _) = found.get().context("internal error: a copy has no source")?;
        let mut path = call.remote_path.clone();
        if path.ends_with('/') {
            path += source.path.rsplit('/').next().unwrap_or_default();
        }
        let options =
            WriteOptions { run_as: RunAs::from_sudo(call.sudo), ..WriteOptions::default() };
        let file = plan_write(host, &path, Content::Remote(source.clone()), options).await?;
        let concern = format!("copies {source}, which may hold keys or credentials");
        let must_ask = source.may_hold_credentials.then_some(concern);
        Ok(Step::Write(WriteStep { must_ask, ..WriteStep::of(vec![file]) }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        report::of("Copied to", outcome)
    }

    fn sources(&self) -> Vec<CopyFrom> {
        vec![self.0.clone()]
    }
}
