//! What one of our scripts printed. A script starts a new section by calling `mark LABEL`.

use std::borrow::Cow;
use std::str::FromStr;

use super::capture::Capture;
use super::process::{Event, Process};
use crate::ssh::error::Halt;

const MAX_STDERR_BYTES: usize = 4096;
const LARGE_OUTPUT_BYTES: usize = 512 << 10;

#[derive(Debug, Default)]
pub struct Output {
    pub sections: Vec<Section>,
    pub stderr: String,
    /// `None` if the script was stopped for printing too much.
    pub exit: Option<i32>,
}

impl Output {
    pub fn bytes(&self) -> usize {
        self.sections.iter().map(|section| section.data.len()).sum()
    }

    /// The first section of this kind.
    pub fn find(&self, kind: impl AsRef<str>) -> Option<&Section> {
        self.sections.iter().find(|section| section.kind() == kind.as_ref())
    }

    /// The error for a script that did not print what it should have.
    pub fn failure(&self) -> anyhow::Error {
        match self.stderr.as_str() {
            "" => anyhow::anyhow!(
                "the host's answer could not be understood; ssh_exec may get further"
            ),
            stderr => anyhow::anyhow!("the host said: {stderr}. ssh_exec may get further"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Section {
    pub label: String,
    pub data: Vec<u8>,
}

impl Section {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.data)
    }

    /// The label's first word.
    pub fn kind(&self) -> &str {
        self.label.split(' ').next().unwrap_or_default()
    }

    /// Parses one of the words that follow the kind in the label. The first of them has index 0.
    pub fn word<T: FromStr>(&self, index: usize) -> Option<T> {
        self.label.split_whitespace().nth(index + 1)?.parse().ok()
    }
}

/// Builds an [`Output`] from events, in bounded memory.
#[derive(Default)]
pub struct Transcript {
    output: Output,
    stderr: Capture,
    /// The memory that the sections take.
    bytes: usize,
}

impl Transcript {
    pub fn push(&mut self, event: Event) {
        match event {
            Event::Mark(label) => {
                self.bytes += label.len() + size_of::<Section>();
                self.output.sections.push(Section { label, data: Vec::new() });
            }
            Event::Out(data) => {
                self.bytes += data.len();
                if let Some(section) = self.output.sections.last_mut() {
                    section.data.extend(data);
                }
            }
            Event::Err(data) => self.stderr.push(&data),
            Event::Exit(status) => self.output.exit = Some(status),
        }
    }

    /// The text of the latest section so far.
    pub fn last_text(&self) -> Cow<'_, str> {
        self.output.sections.last().map(Section::text).unwrap_or_default()
    }

    /// Whether the script has exited or has printed more than `max_bytes`.
    pub fn is_over(&self, max_bytes: usize) -> bool {
        self.output.exit.is_some() || self.bytes > max_bytes
    }

    pub fn finish(self) -> Output {
        let (stderr, _clipped_bytes) = self.stderr.clipped(MAX_STDERR_BYTES);
        Output { stderr: stderr.trim().to_owned(), ..self.output }
    }
}

impl Process {
    /// Reads a script's output to its end. The script is killed if it exceeds `max_bytes`.
    pub async fn output(mut self, max_bytes: usize) -> Result<Output, Halt> {
        let mut transcript = Transcript::default();
        let session = self.session();
        let mut turn = None;
        while !transcript.is_over(max_bytes) {
            if turn.is_none() && transcript.bytes > LARGE_OUTPUT_BYTES {
                turn = self.pause_for(session.large_outputs.acquire()).await;
            }
            transcript.push(self.next().await?);
        }
        Ok(transcript.finish())
    }
}
