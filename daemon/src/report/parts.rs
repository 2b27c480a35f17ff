//! A report and its parts.

use std::fmt::Display;
use std::mem;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::masking::Mask;

/// Clients show either the text or the fields, so each is complete alone.
#[derive(Clone, Default, Hash)]
pub struct Report {
    pub parts: Vec<Part>,
    /// Each becomes a line in square brackets, after the parts.
    pub notes: Vec<String>,
    pub fields: Option<Map<String, Value>>,
    pub state: State,
}

/// What is said about one command, file, log, step or host. In a cut answer, each gets a share.
#[derive(Clone, Hash)]
pub struct Part {
    pub heading: String,
    pub body: Body,
    pub state: State,
}

#[derive(Clone, Hash)]
pub enum Body {
    /// It is shown as it is.
    Text(String),
    /// A long run of equal lines in it may be shown as one.
    Log(String),
    /// `status` says how it ended, in whole lines.
    Command { status: String, stdout: String, stderr: String },
    /// It sums up the parts that follow, for a reader who may not get them whole.
    Overview(String),
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum State {
    #[default]
    Done,
    /// The tool worked, but a command or a file failed, or a wait was not met. It stops a plan or a rollout.
    Failed,
    Error,
}

impl Part {
    pub fn new(heading: impl Into<String>, body: Body) -> Self {
        Self { heading: heading.into(), body, state: State::Done }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::new("", Body::Text(text.into()))
    }

    pub fn failure(heading: impl Into<String>, reason: impl Display) -> Self {
        Self { state: State::Error, ..Self::new(heading, Body::Text(format!("{reason}\n"))) }
    }

    fn texts_mut(&mut self) -> Vec<&mut String> {
        match &mut self.body {
            Body::Text(text) | Body::Log(text) | Body::Overview(text) => {
                vec![&mut self.heading, text]
            }
            Body::Command { status, stdout, stderr } => {
                vec![&mut self.heading, status, stdout, stderr]
            }
        }
    }
}

impl Report {
    pub fn new(text: impl Into<String>) -> Self {
        Self::of(vec![Part::text(text)])
    }

    pub fn of(parts: Vec<Part>) -> Self {
        Self { parts, ..Self::default() }
    }

    pub fn error(reason: impl Display) -> Self {
        Self::new(format!("Error: {reason}")).error_if(true)
    }

    pub fn error_if(self, is_error: bool) -> Self {
        if is_error { Self { state: State::Error, ..self } } else { self }
    }

    pub fn failed_if(self, has_failed: bool) -> Self {
        if has_failed { Self { state: self.state.max(State::Failed), ..self } } else { self }
    }

    pub fn with_fields(mut self, fields: &impl Serialize) -> Self {
        if let Ok(Value::Object(fields)) = serde_json::to_value(fields) {
            self.fields = Some(fields);
        }
        self
    }

    pub fn with_field(mut self, name: &str, value: &impl Serialize) -> Self {
        let value = serde_json::to_value(value).unwrap_or_default();
        self.fields.get_or_insert_default().insert(name.to_owned(), value);
        self
    }

    /// Adds the parts and notes of a step's or a host's report, under a heading.
    pub fn nest(&mut self, heading: String, inner: Self) {
        let mut parts = inner.parts.into_iter();
        let first = parts.next().unwrap_or_else(|| Part::text(""));
        self.parts.push(Part { heading: heading + &first.heading, state: inner.state, ..first });
        self.parts
            .extend(parts.chain(inner.notes.iter().map(|note| Part::text(format!("[{note}]\n")))));
    }

    /// Masks what the tool has not. The fields are left, since no masked answer has any.
    pub async fn mask(&mut self, mask: &Mask) {
        let of_parts = self.parts.iter_mut().flat_map(Part::texts_mut);
        let mut texts: Vec<&mut String> = of_parts.chain(&mut self.notes).collect();
        let taken = texts.iter_mut().map(|text| mem::take(*text)).collect();
        for (text, masked) in texts.into_iter().zip(mask.all(taken).await) {
            *text = masked;
        }
    }
}
