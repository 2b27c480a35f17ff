//! Feeding a write with a file of another host. It passes through memory only.

use anyhow::{Context, bail, ensure};
use sha2::{Digest, Sha256};

use crate::inspect::HostAccess;
use crate::inspect::files::{DownloadMark, download_script, visits};
use crate::plan::RemoteFile;
use crate::run::stream::Meter;
use crate::ssh::{Event, Process, Transcript};
use crate::support::digest::{self, Sum};

const MAX_WORDS_BYTES: usize = 1 << 20;

/// Gives the sum of what was sent, or `None` if `target` stopped taking it.
pub async fn send(
    access: &HostAccess,
    target: &mut Process,
    file: &RemoteFile,
) -> anyhow::Result<Option<Vec<Sum>>> {
    let found = access.copy_sources.iter().find(|(source, _)| source == file);
    let (_, reader) = found.context("internal error: a copy has no source")?;
    let script = download_script(reader, &file.path).set("send", true).within(None);
    let mut source = reader.start(&script).await?;
    let mut words = Transcript::default();
    let mut meter = Meter::new(access, file.bytes);
    let mut hasher = Sha256::new();
    let mut left = file.bytes;
    let mut is_content = false;
    let failed = || format!("{file} could not be read, so nothing was replaced");
    while !words.is_over(MAX_WORDS_BYTES) {
        match source.next().await.with_context(failed)? {
            Event::Out(data) if is_content => {
                left = left.checked_sub(data.len() as u64).with_context(|| grown(file))?;
                hasher.update(&data);
                meter.add(data.len());
                if !target.write(&data).await {
                    return Ok(None);
                }
            }
            event => {
                if let Event::Mark(label) = &event {
                    is_content = label.split(' ').next() == Some(DownloadMark::File.as_ref());
                }
                words.push(event);
            }
        }
    }
    let output = words.finish();
    visits(&output).next().ok_or_else(|| output.failure()).with_context(failed)?.check(reader)?;
    if output.find(DownloadMark::Whole).is_none() {
        return Err(output.failure().context(failed()));
    }
    ensure!(left == 0, grown(file));
    let sums = vec![(file.path.clone(), hex::encode(hasher.finalize()))];
    let theirs = output.find(DownloadMark::Sums).map(|sums| sums.text()).unwrap_or_default();
    if let Err(difference) = digest::compare(&sums, &theirs) {
        bail!("{difference} on the way from {file}, so nothing was replaced");
    }
    Ok(Some(sums))
}

fn grown(file: &RemoteFile) -> String {
    format!("{file} has changed its size, so nothing was replaced; repeat this call")
}
