//! Loading a checkpoint from a host, and looking at what has become of its paths.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use itertools::Itertools;
use ssh_mcp_host::reading;
use ssh_mcp_undo::{
    Checkpoint, Entry, FileId, LoadError, Loader, OpenFiles, Permission, Records, Subject, Verdict,
};

use crate::inspect::{Elevator, ReadScript, Reader};
use crate::plan::SavedChange;
use crate::ssh::{Event, Output, Section};
use crate::support::quote::quote_all_bytes;
use crate::support::threads::off_thread_if_large;

/// Enough to read all that a store may hold.
const LOOKING_TIME: Duration = Duration::from_secs(600);
const PATHS_PER_SCRIPT: usize = 10_000;
const PATHS_PER_PROGRAM: usize = 500;
const MAX_OUTPUT_BYTES: usize = 64 << 20;
/// About what one difference weighs, to decide whether work on them needs a thread.
const DIFFERENCE_BYTES: usize = 300;

#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Records,
    Open,
    Written,
    Locks,
    End,
}

/// A checkpoint with a verdict for each of its differences.
#[derive(Default)]
pub struct Examined {
    pub checkpoint: Checkpoint,
    pub verdicts: Vec<Verdict>,
}

/// Works on it without holding up other calls.
pub async fn apart<T: Send + 'static>(
    examined: &mut Examined,
    work: impl FnOnce(&mut Examined) -> T + Send + 'static,
) -> T {
    let mut taken = std::mem::take(examined);
    let bytes = taken.checkpoint.differences.len() * DIFFERENCE_BYTES;
    let result;
    (result, *examined) = off_thread_if_large(bytes, move || (work(&mut taken), taken)).await;
    result
}

impl Examined {
    pub async fn judge(&mut self, permission: &Arc<Permission>) {
        let permission = permission.clone();
        apart(self, move |own| own.verdicts = own.checkpoint.judge(&permission)).await;
    }
}

impl Reader {
    /// The user who undoes what this reader's store holds.
    pub async fn uid(&self) -> anyhow::Result<u32> {
        let facts = self.facts().await?;
        let is_root = self.run_as.is_root() || facts.elevator == Elevator::AlreadyRoot;
        if is_root {
            Ok(0)
        } else {
            facts.uid.parse().context("the host did not say who the login is")
        }
    }

    /// Loads a checkpoint of this reader's store, and looks at it. A [`LoadError`] is among the errors.
    pub async fn examine(&self, saved: &SavedChange) -> anyhow::Result<Examined> {
        let mut checkpoint = self.load(saved).await?;
        let databases = checkpoint.database_directories();
        if !databases.is_empty() {
            let list = format!("trees {} -xdev", quote_all_bytes(databases));
            checkpoint.add_newcomers(
                entries_in(&self.entries(list, false, false).await?).into_keys().collect(),
            );
        }
        let mut examined = Examined { checkpoint, verdicts: Vec::new() };
        self.look_again(saved, &mut examined).await?;
        if examined.checkpoint.is_damaged() {
            return Err(load_error(LoadError::Damaged, saved));
        }
        Ok(examined)
    }

    /// Its records can be far too many to hold as text.
    pub(super) async fn load(&self, saved: &SavedChange) -> anyhow::Result<Checkpoint> {
        let script = ReadScript::new(reading::DIFFERENCES)
            .set("name", &saved.name)
            .set_optional("version_of", saved.version_of.as_ref())
            .apart();
        let mut process = self.start(&script.within(LOOKING_TIME)).await?;
        let mut loader = Loader::default();
        let mut bytes = 0;
        loop {
            match process.next().await? {
                Event::Out(data) => {
                    bytes += data.len();
                    loader.push(&data);
                }
                Event::Exit(0) => break,
                Event::Exit(_) => {
                    bail!("reading change {} was cut off on the host; repeat the call", saved.id)
                }
                Event::Err(_) | Event::Mark(_) => {}
            }
        }
        let loaded = off_thread_if_large(bytes, move || loader.finish()).await;
        let checkpoint = loaded.map_err(|error| load_error(error, saved))?;
        if saved.version_of.is_none() {
            return Ok(checkpoint);
        }
        let (mode, uid, gid) =
            rights_in_name(&saved.name).ok_or_else(|| load_error(LoadError::Damaged, saved))?;
        Ok(checkpoint.into_version(mode, uid, gid))
    }

    /// Lists what is at its paths now, and reads the files about which that leaves a doubt.
    pub async fn look_again(
        &self,
        saved: &SavedChange,
        examined: &mut Examined,
    ) -> anyhow::Result<()> {
        let subjects = apart(examined, |own| own.checkpoint.to_list()).await;
        self.look_at(&mut examined.checkpoint, &subjects, false).await?;
        let subjects = apart(examined, |own| own.checkpoint.to_read()).await;
        self.look_at(&mut examined.checkpoint, &subjects, true).await?;
        let lacks_copies = |own: &mut Examined| {
            let is_copy = |subject: &Subject| matches!(subject, Subject::Copy(_));
            own.checkpoint.is_damaged() || own.checkpoint.to_read().iter().any(is_copy)
        };
        if apart(examined, lacks_copies).await {
            // This fails if another daemon's undo has finished meanwhile, and removed them.
            self.load(saved).await?;
        }
        Ok(())
    }

    async fn look_at(
        &self,
        checkpoint: &mut Checkpoint,
        subjects: &[Subject],
        with_sums: bool,
    ) -> anyhow::Result<()> {
        let mut chunks = subjects.chunks(PATHS_PER_SCRIPT).peekable();
        while let Some(chunk) = chunks.next() {
            let paths = chunk.iter().map(|subject| checkpoint.path_of(*subject)).collect_vec();
            // The host enters each directory once for all names that follow each other there.
            let sorted = paths.iter().sorted().dedup().collect_vec();
            let list = sorted
                .chunks(PATHS_PER_PROGRAM)
                .map(|some| format!("names {}", quote_all_bytes(some)))
                .join("\n");
            let with_open = !with_sums && chunks.peek().is_none();
            let output = self.entries(list, with_sums, with_open).await?;
            let entries = entries_in(&output);
            for (subject, path) in chunk.iter().zip(&paths) {
                checkpoint.learn(*subject, entries.get(path).cloned());
            }
            if with_open {
                checkpoint.learn_open_files(open_files(&output));
            }
        }
        Ok(())
    }

    async fn entries(
        &self,
        list: String,
        with_sums: bool,
        with_open: bool,
    ) -> anyhow::Result<Output> {
        let script = ReadScript::new(reading::ENTRIES)
            .set("list", list)
            .set("with_sums", with_sums)
            .set("with_open", with_open)
            .keeping(MAX_OUTPUT_BYTES)
            .apart();
        let output = self.query(&script.within(LOOKING_TIME)).await?;
        if output.find(Mark::End).is_none() {
            bail!(output.failure());
        }
        Ok(output)
    }

    /// What the links near these paths lead to, if they were made since the checkpoint.
    pub async fn new_links(
        &self,
        saved: &SavedChange,
        near: Vec<String>,
    ) -> anyhow::Result<Vec<(FileId, Vec<u8>)>> {
        let output = self
            .query(&ReadScript::new(reading::NEW_LINKS).set("name", &saved.name).list(near))
            .await?;
        let records = output.find(Mark::Records).ok_or_else(|| output.failure())?;
        let mut links = Vec::new();
        Records::default().push(&records.data, |words, path| {
            links.extend(file_id(words).map(|id| (id, path.to_vec())))
        });
        Ok(links)
    }
}

fn load_error(error: LoadError, saved: &SavedChange) -> anyhow::Error {
    anyhow::Error::new(error).context(format!("change {} was not undone", saved.id))
}

/// An old version is named `KEY.NUMBER.MODE.UID:GID`.
fn rights_in_name(name: &str) -> Option<(u16, u32, u32)> {
    let (_, _, mode, uid, gid) = name.split(['.', ':']).collect_tuple()?;
    Some((u16::from_str_radix(mode, 8).ok()?, uid.parse().ok()?, gid.parse().ok()?))
}

fn entries_in(output: &Output) -> HashMap<Vec<u8>, Entry> {
    let mut entries = HashMap::new();
    let data = output.find(Mark::Records).map_or(&[][..], |section| &section.data);
    Records::default().push(data, |words, path| {
        let entry = words.strip_prefix("now ").and_then(Entry::parse);
        entries.extend(entry.map(|entry| (path.to_vec(), entry)));
    });
    entries
}

/// From "DEVICE INODE". lsof gives the device in hex.
fn file_id(line: &str) -> Option<FileId> {
    let (device, inode) = line.split(' ').next_tuple()?;
    let device = match device.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => device.parse().ok()?,
    };
    Some(FileId::new(device, inode.parse().ok()?))
}

fn open_files(output: &Output) -> OpenFiles {
    let text_of = |mark: Mark| output.find(mark).map(Section::text).unwrap_or_default();
    let ids = |mark: Mark| text_of(mark).lines().filter_map(file_id).collect::<HashSet<_>>();
    // Each line of /proc/locks has one word MAJOR:MINOR:INODE.
    let locked =
        |word: &str| word.split(':').collect_tuple().and_then(|(_, _, inode)| inode.parse().ok());
    OpenFiles {
        are_known: output.find(Mark::Open).is_some(),
        all: ids(Mark::Open),
        written: ids(Mark::Written),
        locked_inodes: text_of(Mark::Locks).split_whitespace().filter_map(locked).collect(),
    }
}
