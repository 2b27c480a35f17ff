//! The tools that read, list, write and move files.

mod copy;
mod download;
mod edit;
mod list;
mod read;
mod report;
mod restore;
mod upload;
mod write;

use std::time::Duration;

use anyhow::{anyhow, ensure};
use regex_lite::Regex;
use ssh_mcp_classify::MAX_COMMAND_BYTES;

pub use self::copy::{CopyFrom, CopyTo};
use crate::inspect::Reader;
use crate::plan::{ExecOptions, FileWrite, KnownScript, RunAs, Validate};

/// `scripts` are the files of this call that the command may turn out to run.
async fn plan_validate(
    host: &Reader,
    command: Option<&str>,
    cwd: Option<&str>,
    files: &[FileWrite],
    mut scripts: Vec<KnownScript>,
) -> anyhow::Result<Option<Validate>> {
    let Some(command) = command.filter(|command| !command.trim().is_empty()) else {
        ensure!(
            cwd.is_none_or(str::is_empty),
            "`cwd` is for validate only; give the files' full paths"
        );
        return Ok(None);
    };
    scripts.retain(|script| script.content.len() <= MAX_COMMAND_BYTES);
    let facts = host.facts().await?;
    let cwd = cwd.filter(|cwd| !cwd.is_empty()).map(|cwd| facts.absolute(cwd)).transpose();
    let cwd = cwd.map_err(|reason| anyhow!("bad argument `cwd`: {reason}"))?;
    let cwd = cwd.or_else(|| facts.working_directory());
    let writes_as_root = files.iter().any(|file| file.options.run_as.is_root());
    let options =
        ExecOptions { run_as: RunAs::from_sudo(writes_as_root), cwd, ..ExecOptions::default() };
    let command = host.classify(&[command.to_owned()], &options, scripts).await?.pop();
    Ok(command.map(|command| Validate { command, options }))
}

fn parse_mode(given: Option<&str>) -> anyhow::Result<Option<String>> {
    let pattern = r"^([0-7]{3,4}|([ugoa]*([-+=][rwxXst]*)+)(,[ugoa]*([-+=][rwxXst]*)+)*)$";
    let mode = matching("mode", given, pattern, "644 or u+x,go-w")?;
    // chmod would take `-x` for an option.
    Ok(mode.map(|mode| if mode.starts_with('-') { format!("a{mode}") } else { mode }))
}

fn parse_owner(given: Option<&str>) -> anyhow::Result<Option<String>> {
    matching("owner", given, r"^[\w.][\w.-]*(:[\w.][\w.-]*)?$", "user or user:group")
}

/// A blank argument counts as left out.
fn matching(
    argument: &str,
    given: Option<&str>,
    pattern: &str,
    example: &str,
) -> anyhow::Result<Option<String>> {
    let Some(value) = given.map(str::trim).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    ensure!(
        Regex::new(pattern)?.is_match(value),
        "bad argument `{argument}`: {value:?} is not of the form {example}"
    );
    Ok(Some(value.to_owned()))
}

/// A transfer has no limit by default, and one of over 24 days is taken for none.
fn transfer_timeout(milliseconds: Option<u64>) -> anyhow::Result<Option<Duration>> {
    ensure!(
        milliseconds != Some(0),
        "bad argument `timeout`: it must be above 0, or left out for no limit"
    );
    Ok(milliseconds.filter(|&given| given <= i32::MAX as u64).map(Duration::from_millis))
}
