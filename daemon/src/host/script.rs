//! Running our own scripts: fixed text, with values passed only as quoted arguments.

use std::borrow::Cow;
use std::time::Duration;

use super::capture::Capture;
use super::connection::Site;
use super::error::{Halt, HostError};
use super::facts::Elevator;
use super::frame;
use super::framing::Marker;
use super::process::{Event, Frames, Nature, Process};
use super::quote::quote_all;
use super::sudo::{self, Goal, Refusal};

const LIBRARY: &str = include_str!("library.sh");
const DEFAULT_TIME: Duration = Duration::from_secs(30);
/// The most output that is kept of one script.
const MAX_OUTPUT_BYTES: usize = 12 << 20;

#[derive(Clone, Debug)]
pub struct Script {
    sources: &'static [&'static str],
    arguments: Vec<String>,
    pub sudo: bool,
    pub is_read: bool,
    time_limit: Option<Duration>,
}

impl Script {
    /// A script that changes nothing and leaves nothing running. `sources` are joined in order.
    pub fn reading(sources: &'static [&'static str]) -> Self {
        Self {
            sources,
            arguments: Vec::new(),
            sudo: false,
            is_read: true,
            time_limit: Some(DEFAULT_TIME),
        }
    }

    pub fn arg(mut self, argument: impl ToString) -> Self {
        self.arguments.push(argument.to_string());
        self
    }

    pub fn args(self, arguments: impl IntoIterator<Item = impl ToString>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    pub fn sudo(self, sudo: bool) -> Self {
        Self { sudo, ..self }
    }

    pub fn within(self, time_limit: impl Into<Option<Duration>>) -> Self {
        Self { time_limit: time_limit.into(), ..self }
    }

    fn frame(&self, marker: &Marker) -> String {
        let mut work = format!("marker={marker}; set -- {}\n", quote_all(&self.arguments));
        // bash reads a pipe one byte at a time, so comments and indentation cost time.
        let lines = [LIBRARY]
            .iter()
            .chain(self.sources)
            .flat_map(|source| source.lines())
            .map(str::trim_start);
        work.extend(
            lines
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
                .flat_map(|line| [line, "\n"]),
        );
        frame::closed(&frame::isolated(&work), marker) + "\n"
    }
}

/// What a script printed, cut into sections at each `mark`.
#[derive(Debug, Default)]
pub struct Output {
    pub sections: Vec<Section>,
    pub stderr: String,
    /// `None` if it was stopped for printing too much.
    pub exit: Option<i32>,
}

#[derive(Debug, Default)]
pub struct Section {
    pub label: String,
    pub data: Vec<u8>,
}

impl Section {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.data)
    }
}

impl Site {
    pub async fn start(&self, script: &Script) -> Result<Process, HostError> {
        if script.arguments.iter().any(|argument| argument.contains('\0')) {
            return Err(HostError::Other("an argument holds a NUL byte".into()));
        }
        let ((lease, go), nature) =
            if script.sudo && self.facts()?.elevator != Elevator::AlreadyRoot {
                (
                    sudo::authenticate(self, Goal::RootShell).await.map_err(Refusal::explained)?,
                    Nature::Privileged,
                )
            } else {
                (
                    (self.shell().await?, String::new()),
                    if script.is_read { Nature::Harmless } else { Nature::Changing },
                )
            };
        let marker = Marker::random()?;
        let frames = Frames {
            text: go + &script.frame(&marker),
            count: 1,
            marker,
            nature,
            time_limit: script.time_limit,
        };
        Process::start(self, lease, frames).await
    }
}

impl Process {
    /// Reads a script's output to its end.
    pub async fn output(mut self) -> Result<Output, Halt> {
        let (mut output, mut stderr, mut bytes) = (Output::default(), Capture::default(), 0);
        while output.exit.is_none() && bytes <= MAX_OUTPUT_BYTES {
            match self.next().await? {
                Event::Mark(label) => {
                    bytes += label.len() + size_of::<Section>();
                    output.sections.push(Section { label, data: Vec::new() });
                }
                Event::Out(data) => {
                    bytes += data.len();
                    if let Some(section) = output.sections.last_mut() {
                        section.data.extend(data);
                    }
                }
                Event::Err(data) => stderr.push(&data),
                Event::Exit(status) => output.exit = Some(status),
            }
        }
        Ok(Output { stderr: stderr.clipped(4096).0.trim().to_owned(), ..output })
    }
}
