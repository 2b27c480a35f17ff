//! Making an answer of a report. Only this file knows what each audience gets, and how much.

use std::sync::Arc;

use itertools::Itertools;
use ssh_mcp_protocol::wire::{Answer, Audience};

use super::cutting::{self, Section};
use super::parts::{Body, Part, Report, State};
use crate::call::Session;
use crate::support::threads::off_thread_if_large;

/// Clients cut or hide a longer answer.
pub(super) const MODEL_BYTES: usize = 24_000;
/// Claude Code cuts an error at 10,000 characters.
const MODEL_ERROR_BYTES: usize = 9_500;
const LEAST_FOLDED_LINES: usize = 11;

/// How much a tool should fetch for its answer.
pub struct Limits {
    /// Of a job's output, for one call.
    pub page_bytes: usize,
    /// Of a command's output, beyond the usual. It is cut from the answer, and kept for `ssh_output`.
    pub extra_output_bytes: usize,
    /// A recursive listing or search leaves out `.git` and `node_modules`.
    pub skips_bulk: bool,
}

impl Limits {
    pub fn of(session: &Session) -> Self {
        match session.info.audience {
            Audience::Program => {
                Self { page_bytes: 64 << 10, extra_output_bytes: 0, skips_bulk: false }
            }
            Audience::Model => {
                Self { page_bytes: 20_000, extra_output_bytes: 4 << 20, skips_bulk: true }
            }
        }
    }
}

/// A program gets all the text, and the fields. A model gets text alone, within the budget, and
/// what is cut stays in the session for `ssh_output`.
pub async fn render(report: Report, session: Arc<Session>) -> Answer {
    off_thread_if_large(report.bytes(), move || {
        let is_error = report.state == State::Error;
        let (text, sections) = lay_out(&report.parts, session.info.audience);
        let notes_start = text.len();
        let whole = with_notes(text, &report.notes);
        if session.info.audience == Audience::Program {
            let fields = report.fields.and_then(|fields| serde_json::to_string(&fields).ok());
            return Answer { text: whole, fields, is_error };
        }
        let limit = if is_error { MODEL_ERROR_BYTES } else { MODEL_BYTES };
        if whole.len() <= limit {
            return Answer { text: whole, fields: None, is_error };
        }
        // The notes are never cut, since one may hold the id that undoes the call.
        let room = limit - (whole.len() - notes_start).min(limit / 2);
        let id = session.outputs.lock().keep(whole.as_str().into());
        let fitted = cutting::fit(&whole[..notes_start], &sections, room, &id);
        Answer { text: with_notes(fitted, &report.notes), fields: None, is_error }
    })
    .await
}

impl Report {
    /// All of its text, as a program gets it.
    pub fn text(&self) -> String {
        with_notes(lay_out(&self.parts, Audience::Program).0, &self.notes)
    }
}

/// The text, and where each section lies in it. Each starts on a line of its own.
fn lay_out(parts: &[Part], audience: Audience) -> (String, Vec<Section>) {
    let mut text = String::new();
    let mut sections: Vec<Section> = Vec::new();
    for part in parts {
        for piece in pieces(part, audience).into_iter().filter(|piece| !piece.is_empty()) {
            end_line(&mut text);
            sections.push(Section { start: text.len(), has_failed: part.state != State::Done });
            text += &piece;
        }
    }
    (text, sections)
}

fn with_notes(mut text: String, notes: &[String]) -> String {
    for note in notes {
        end_line(&mut text);
        text += &format!("[{note}]\n");
    }
    text
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

/// A command's two streams are two pieces, so that neither hides the other.
fn pieces(part: &Part, audience: Audience) -> Vec<String> {
    let heading = part.heading.clone();
    match (&part.body, audience) {
        (Body::Overview(_), Audience::Program) => vec![heading],
        (Body::Log(log), Audience::Model) => vec![heading + &fold_repeats(log)],
        (Body::Text(text) | Body::Log(text) | Body::Overview(text), _) => vec![heading + text],
        (Body::Command { status, stdout, stderr }, Audience::Program) => {
            vec![heading + &stream("", stdout), stream("[stderr]\n", stderr) + status]
        }
        // The answer may be cut, and a model must still learn how the command ended.
        (Body::Command { status, stdout, stderr }, Audience::Model) => vec![
            heading + status + &stream("", &fold_repeats(stdout)),
            stream("[stderr]\n", &fold_repeats(stderr)),
        ],
    }
}

fn stream(heading: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let mut stream = format!("{heading}{text}");
    end_line(&mut stream);
    stream
}

fn fold_repeats(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for (count, line) in text.split_inclusive('\n').dedup_with_count() {
        if count >= LEAST_FOLDED_LINES && !line.trim().is_empty() {
            folded += &format!("{line}[… the line above is repeated {} more times]\n", count - 1);
        } else {
            folded.extend(std::iter::repeat_n(line, count));
        }
    }
    folded
}
