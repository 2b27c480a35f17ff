//! The answer of every tool that delivers files.

use std::fmt::Write;

use ssh_mcp_protocol::tools::files::{Delivery, FilesResult, Validation, Verified};
use ssh_mcp_protocol::tools::word;
use ssh_mcp_protocol::wire::Answer;

pub fn failed(path: &str, reason: impl ToString) -> Delivery {
    Delivery { path: path.to_owned(), reason: Some(reason.to_string()), ..Delivery::default() }
}

pub fn add_note(delivery: &mut Delivery, note: impl Into<String>) {
    let notes: Vec<String> = delivery.reason.take().into_iter().chain([note.into()]).collect();
    delivery.reason = Some(notes.join("; "));
}

fn meaning(verified: Verified) -> &'static str {
    match verified {
        Verified::Verified => "the sha256 is the same at both ends",
        Verified::Mismatched => "the copy differed and was discarded",
        Verified::Unavailable => {
            "delivered, but the host has no sha256 tool to check it with; this is no failure"
        }
        Verified::Skipped => "no checksum was compared",
    }
}

/// `verb` is what was done, such as "Wrote".
pub fn answer(verb: &str, files: Vec<Delivery>, validation: Option<Validation>) -> Answer {
    let line = |file: &Delivery| {
        let bytes = file.bytes.map(|bytes| format!("{bytes} bytes, ")).unwrap_or_default();
        let check = match file.verified {
            Verified::Verified => "sha256 verified",
            Verified::Unavailable => "not verified, since the host has no sha256 tool",
            Verified::Mismatched | Verified::Skipped => "not verified",
        };
        let outcome = if file.written { format!(" ({bytes}{check})") } else { String::new() };
        format!(
            "{}{outcome}{}",
            file.path,
            file.reason.iter().map(|reason| format!(": {reason}")).collect::<String>()
        )
    };
    let done = files.iter().filter(|file| file.written).count();
    let is_error = done == 0 || validation.as_ref().is_some_and(|validation| !validation.passed);
    let mut text = match &files[..] {
        [only] if !is_error => format!("{verb} {}\n", line(only)),
        [only] => format!("Error: {}\n", line(only)),
        all => {
            let lines = all
                .iter()
                .map(|file| format!("{} {}\n", if file.written { '✓' } else { '✗' }, line(file)));
            format!("{verb} {done}/{} files:\n{}", all.len(), lines.collect::<String>())
        }
    };
    if let Some(Validation { passed, exit_code, output }) = &validation {
        let status = exit_code
            .filter(|_| !passed)
            .map(|code| format!(" with exit {code}"))
            .unwrap_or_default();
        let _ = write!(
            text,
            "validate {}{status}\n{output}",
            if *passed { "passed" } else { "failed" }
        );
    }
    let legend = files
        .iter()
        .map(|file| {
            (format!("files[].verified={}", word(file.verified)), meaning(file.verified).to_owned())
        })
        .collect();
    Answer::new(text).failed(is_error).with_fields(&FilesResult { files, validation, legend })
}
