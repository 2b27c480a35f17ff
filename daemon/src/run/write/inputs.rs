//! What `write.sh` is told about each file.

use super::archive;
use crate::plan::{Blob, Content, FileWrite};
use crate::ssh::Variable;
use crate::support::threads::off_thread_if_large;

/// More than this is streamed, because a shell reads its script one byte at a time.
const INLINE_BYTES: usize = 10 << 10;
/// With its prefix, the staged name must fit in 255 bytes too.
const MAX_NAME_BYTES: usize = 200;

/// One file's part in a run of `write.sh`.
pub struct Operation {
    pub file: FileWrite,
    pub precondition: Precondition,
    /// For a write that awaits a `validate`, the name of its watcher's directory on the host.
    pub watcher_directory: Option<String>,
}

/// What must hold for the file at the moment that it is replaced.
#[derive(strum::AsRefStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Precondition {
    None,
    MustBeAbsent,
    /// The same, but if a file has appeared, the write starts over.
    StillMissing,
    /// It still has the content from which this stamp was taken.
    UnchangedSince(String),
    /// It ends in a newline if it did so before. Only the addition is sent, and is appended in place.
    SameEnding(Addition),
}

/// What an append adds to a file that exists.
pub struct Addition {
    pub text: Blob,
    /// The file was empty, or ended in a newline.
    pub follows_newline: bool,
    /// Of the file as it was read.
    pub stamp: String,
}

impl Operation {
    pub fn write(file: FileWrite) -> Self {
        let precondition =
            if file.options.overwrite { Precondition::None } else { Precondition::MustBeAbsent };
        Self { file, precondition, watcher_directory: None }
    }

    pub fn watched(self) -> anyhow::Result<Self> {
        let name = format!(".ssh-mcp-watcher.{}", random_name()?);
        Ok(Self { watcher_directory: Some(name), ..self })
    }

    /// What goes to the host.
    pub fn payload(&self) -> Content {
        match &self.precondition {
            Precondition::SameEnding(addition) => Content::Bytes(addition.text.clone()),
            _ => self.file.content.clone(),
        }
    }

    /// Whether its content follows the script, instead of standing in it.
    pub fn is_streamed(&self) -> bool {
        match self.payload() {
            bytes @ Content::Bytes(_) => bytes.text(INLINE_BYTES).is_none(),
            Content::Local(_) | Content::Remote(_) => true,
            Content::Edits(_) | Content::Append(_) => false,
        }
    }

    /// `write.sh` explains each of them.
    pub async fn variables(&self) -> anyhow::Result<Vec<Variable>> {
        let FileWrite { path, expected, options, .. } = &self.file;
        let name = expected.real.rsplit('/').next().unwrap_or_default();
        let wanted_stamp = match &self.precondition {
            Precondition::UnchangedSince(stamp) => stamp,
            Precondition::SameEnding(Addition { follows_newline: true, .. }) => "newline",
            Precondition::SameEnding(_) => "text",
            _ => "",
        };
        let first_mode = match &self.file.content {
            Content::Local(listing) => format!("{:03o}", listing.entries[0].mode),
            Content::Remote(source) => source.mode.clone(),
            _ if options.holds_secret => "600".to_owned(),
            _ => String::new(),
        };
        let mut variables = vec![
            ("given", path.clone()),
            ("path", expected.real.clone()),
            ("name", name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned()),
            ("may_lose", expected.is_lossy.to_string()),
            ("key", self.file.key()),
            ("tag", random_name()?),
            ("nonce", random_name()?),
            ("first_mode", first_mode),
            ("wanted_mode", options.mode.clone().unwrap_or_default()),
            ("owner", options.owner.clone().unwrap_or_default()),
            ("merges", options.merges.to_string()),
            ("excluded", options.exclude.lines()),
            ("verify", options.verify.to_string()),
            ("precondition", self.precondition.as_ref().to_owned()),
            ("wanted_stamp", wanted_stamp.to_owned()),
            ("pending", self.watcher_directory.clone().unwrap_or_default()),
        ];
        variables.extend(self.source_variables().await?);
        Ok(variables)
    }

    async fn source_variables(&self) -> anyhow::Result<Vec<Variable>> {
        let source = |kind: &str| ("source", kind.to_owned());
        let content = &self.payload();
        Ok(match content {
            Content::Bytes(blob) => match content.text(INLINE_BYTES) {
                Some(text) => vec![
                    source("text"),
                    ("text", text.to_owned()),
                    ("wanted_sum", blob.sha256.clone()),
                ],
                None => vec![source("stream"), ("bytes", blob.bytes.len().to_string())],
            },
            Content::Remote(file) => vec![source("stream"), ("bytes", file.bytes.to_string())],
            Content::Local(listing) => {
                let listed = listing.clone();
                let bytes =
                    off_thread_if_large(self.file.size(), move || archive::stream_bytes(&listed))
                        .await?;
                vec![
                    source(if listing.is_tree() { "tree" } else { "stream" }),
                    ("bytes", bytes.to_string()),
                ]
            }
            Content::Edits(_) | Content::Append(_) => {
                anyhow::bail!("internal error: an edit was not applied before its write")
            }
        })
    }
}

fn random_name() -> anyhow::Result<String> {
    Ok(format!("{:012x}", getrandom::u64()? >> 16))
}
