//! Keeping a report of many commands, steps or hosts within one message while it is collected.

use serde_json::Value;

use super::parts::{Body, Report};

/// Text may stand in a message twice, and what is cut short adds a little. The limit is 16 MiB.
const WHOLE_BYTES: usize = 4 << 20;
const SCANT_STREAM_BYTES: usize = 4 << 10;
const SCANT_REPORT_BYTES: usize = 500;

/// How many more bytes are kept whole.
pub struct Room(usize);

impl Default for Room {
    fn default() -> Self {
        Self(WHOLE_BYTES)
    }
}

impl Room {
    /// How much of a command's next stream fits, in the text and in the fields.
    pub fn for_stream(&self) -> usize {
        (self.0 / 2).max(SCANT_STREAM_BYTES)
    }

    pub fn take_stream(&mut self, text: &str) {
        self.0 = self.0.saturating_sub(2 * json_bytes(text));
    }

    /// The report, or only its start if it does not fit. It must be masked already.
    pub fn admit(&mut self, report: Report) -> Report {
        let bytes = report.bytes();
        if bytes <= self.0.max(SCANT_REPORT_BYTES) {
            self.0 = self.0.saturating_sub(bytes);
            return report;
        }
        let mut text = report.text();
        text.truncate(text.floor_char_boundary(SCANT_REPORT_BYTES));
        text += "\n[cut short, since the call's answers are too large]";
        Report { state: report.state, ..Report::new(text) }
    }
}

impl Report {
    /// About how much of a message it takes.
    pub fn bytes(&self) -> usize {
        let of_parts = self.parts.iter().map(|part| match &part.body {
            Body::Text(text) | Body::Log(text) | Body::Overview(text) => json_bytes(text),
            Body::Command { stdout, stderr, .. } => json_bytes(stdout) + json_bytes(stderr),
        });
        of_parts.chain(self.fields.iter().flatten().map(member_bytes)).sum()
    }
}

fn member_bytes((name, value): (&String, &Value)) -> usize {
    name.len() + value_bytes(value)
}

fn value_bytes(value: &Value) -> usize {
    const SHORT_VALUE_BYTES: usize = 8;
    SHORT_VALUE_BYTES
        + match value {
            Value::String(text) => json_bytes(text),
            Value::Array(items) => items.iter().map(value_bytes).sum(),
            Value::Object(members) => members.iter().map(member_bytes).sum(),
            Value::Null | Value::Bool(_) | Value::Number(_) => 0,
        }
}

fn json_bytes(text: &str) -> usize {
    let escaped = |byte: u8| match byte {
        b'\n' | b'\t' | b'\r' | b'"' | b'\\' => 2,
        ..b' ' => 6,
        _ => 1,
    };
    text.bytes().map(escaped).sum()
}
