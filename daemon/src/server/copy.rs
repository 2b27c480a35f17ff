//! `ssh_copy` passes two gates: that of the host that it reads, and then that of the one that it writes.

use std::sync::Arc;

use super::context::CallContext;
use super::pipeline::{Batch, run_batch};
use crate::config::profiles::ProfileSet;
use crate::report::Report;
use crate::tools::Calls;

/// Gives the batch the means to read each file that it copies, or else the answer of a read that failed.
async fn admit_sources(
    context: &CallContext<'_>,
    batch: &mut Batch,
    set: &Arc<ProfileSet>,
) -> anyhow::Result<Option<Report>> {
    let mut sources = Vec::new();
    for source in batch.calls.sources() {
        let reading = Batch::single(
            set.get(Some(&source.call.from_profile))?,
            Calls::one("ssh_copy", Box::new(source.clone())),
        );
        let part = CallContext { record: context.record.branch("ssh_copy"), ..*context };
        let mut answer = Box::pin(run_batch(&part, reading, set.clone())).await;
        part.record.finish(&answer).await;
        match source.found.get() {
            Some(found) => sources.push(found.clone()),
            None => {
                // They are another tool's fields than those of a plan or a fleet.
                answer.fields = None;
                return Ok(Some(answer));
            }
        }
    }
    batch.copy_sources = sources.into();
    Ok(None)
}

pub async fn admit_and_run(
    context: &CallContext<'_>,
    mut batch: Batch,
    set: Arc<ProfileSet>,
) -> anyhow::Result<Report> {
    match admit_sources(context, &mut batch, &set).await? {
        Some(answer) => Ok(answer),
        None => Ok(run_batch(context, batch, set).await),
    }
}
