//! The report of every tool that delivers files.

use std::fmt::Write;

use ssh_mcp_classify::fold;
use ssh_mcp_protocol::tools::Legend;
use ssh_mcp_protocol::tools::files::{
    Delivery, FilesResult, Method, Placement, Validation, Verified,
};

use crate::report::{Part, Report};
use crate::run::outcome::{FilesOutcome, Outcome};

/// `verb` is what was done, such as "Wrote".
pub fn of(verb: &str, outcome: Outcome) -> anyhow::Result<Report> {
    let (FilesOutcome { deliveries: files, validation }, writes) = match outcome {
        Outcome::Files(files) => (files, Vec::new()),
        Outcome::Written(files, writes) => (files, writes),
        other => return Err(other.unexpected()),
    };
    let line = |file: &Delivery| line(file, writes.iter().find(|write| write.path == file.path));
    let done = files.iter().filter(|file| file.written).count();
    let is_partial = done < files.len();
    // With a validate, the files stand or fall together.
    let is_error =
        done == 0 || validation.as_ref().is_some_and(|validation| !validation.passed || is_partial);
    let mut parts = match &files[..] {
        [only] if is_error => vec![Part::failure("Error: ", line(only))],
        [only] => vec![Part::text(format!("{verb} {}\n", line(only)))],
        all => {
            let part = |file: &Delivery| match file.written {
                true => Part::text(format!("✓ {}\n", line(file))),
                false => Part::failure("✗ ", line(file)),
            };
            let opening = Part::text(format!("{verb} {done}/{} files:\n", all.len()));
            std::iter::once(opening).chain(all.iter().map(part)).collect()
        }
    };
    if let Some(Validation { passed, exit_code, output }) = &validation {
        parts.push(match exit_code {
            _ if *passed => Part::text(format!("validate passed\n{output}")),
            Some(code) => {
                Part::failure("", format!("validate failed with exit {code}\n{output}").trim_end())
            }
            None => Part::failure("", format!("validate failed\n{output}").trim_end()),
        });
    }
    let mut legend = Legend::new();
    for file in &files {
        legend.insert(
            format!("files[].verified={}", file.verified),
            meaning(file.verified).to_owned(),
        );
    }
    if writes.iter().any(|write| write.method == Method::InPlace) {
        let meaning = "written into what was there, so a reader may have seen it half written";
        legend.insert("writes[].method=in_place".to_owned(), meaning.to_owned());
    }
    let result = FilesResult { files, writes, validation, legend };
    Ok(Report::of(parts).error_if(is_error).failed_if(is_partial).with_fields(&result))
}

fn line(file: &Delivery, placement: Option<&Placement>) -> String {
    let mut line = file.path.clone();
    if let Some(Placement { target, .. }) = placement
        && *target != fold(&file.path)
    {
        let _ = write!(line, ", which is {target}");
    }
    if file.written {
        let check = match file.verified {
            Verified::Verified => "sha256 verified",
            Verified::Unavailable => "not verified, since the host has no sha256 tool",
            Verified::Mismatched | Verified::Skipped => "not verified",
        };
        let method = match placement.map(|placement| placement.method) {
            Some(Method::Atomic) => ", atomic",
            Some(Method::InPlace) => ", in place",
            None => "",
        };
        let _ = match file.bytes {
            Some(bytes) => write!(line, " ({bytes} bytes, {check}{method})"),
            None => write!(line, " ({check}{method})"),
        };
    }
    if let Some(reason) = &file.reason {
        let _ = write!(line, ": {reason}");
    }
    line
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
