//! `ssh_terminal`.

use std::time::Duration;

use anyhow::{Context, ensure};
use async_trait::async_trait;
use regex_lite::Regex;
use ssh_mcp_protocol::tools::terminal::{self as arguments, TerminalAction, TerminalResult};
use tokio::time::timeout;

use super::Tool;
use super::exec::runner;
use crate::call::{RowEnd, Screen, Terminal, TerminalState};
use crate::inspect::Reader;
use crate::masking::Mask;
use crate::plan::{ExecOptions, RunAs, ShownScreen, Step, TerminalStep};
use crate::report::Report;
use crate::run::outcome::Outcome;

const MAX_KEY_BYTES: usize = 4000;
const QUIET_TIME: Duration = Duration::from_millis(400);
const DEFAULT_WAIT_MS: u64 = 10_000;
const LONGEST_WAIT_MS: u64 = 600_000;

#[async_trait]
impl Tool for arguments::Terminal {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        pattern(self)?;
        let find = || {
            let id =
                self.id.as_deref().context("bad argument `id`: give the one that open gave")?;
            host.memory(|memory| memory.terminal(id))
        };
        Ok(Step::Terminal(match self.action {
            TerminalAction::Open => open(self, host).await?,
            TerminalAction::Read => TerminalStep::Read { id: find()?.id.clone() },
            TerminalAction::Close => TerminalStep::Close { id: find()?.id.clone() },
            TerminalAction::Send => {
                let terminal = find()?;
                let text = self.text.as_deref().unwrap_or_default();
                ensure!(
                    (1..=MAX_KEY_BYTES).contains(&text.len()),
                    "bad argument `text`: it takes 1 to {MAX_KEY_BYTES} bytes"
                );
                ensure!(
                    *terminal.state.borrow() == TerminalState::Running,
                    "the program has ended, so no key was sent"
                );
                let (id, keys) =
                    (terminal.id.clone(), text.replace("\r\n", "\r").replace('\n', "\r"));
                if terminal.is_dialogue {
                    return Ok(Step::Terminal(TerminalStep::Answer { id, keys }));
                }
                TerminalStep::Send {
                    id,
                    program: terminal.command.clone(),
                    keys,
                    run_as: RunAs::from_sudo(terminal.is_root),
                    screen: ShownScreen(terminal.screen.lock().text()),
                }
            }
        }))
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let Outcome::Terminal(terminal, host) = outcome else { return Err(outcome.unexpected()) };
        let pattern = pattern(self)?;
        let limit =
            Duration::from_millis(self.timeout.unwrap_or(DEFAULT_WAIT_MS).min(LONGEST_WAIT_MS));
        host.call()
            .cancel
            .run_until_cancelled(timeout(limit, settle(&terminal, pattern.as_ref())))
            .await;
        let screen = terminal.screen.lock().text();
        let matched = pattern.map(|pattern| is_shown(&pattern, &terminal));
        let state = *terminal.state.borrow();
        let (words, exit_code) = match state {
            TerminalState::Running => ("is running".to_owned(), None),
            TerminalState::Exited(code) => (format!("has exited with {code}"), Some(code)),
            TerminalState::Closed => ("was ended".to_owned(), None),
            TerminalState::Unknown => {
                ("was cut off, and may still run on the host".to_owned(), None)
            }
        };
        let unmatched = if matched == Some(false) { " `until` has NOT matched." } else { "" };
        let mut text = format!("Terminal {}: the program {words}.{unmatched}\n", terminal.id);
        if host.mask().is_on() {
            text += &unwrapped(&terminal.screen.lock(), host.mask());
        } else {
            text += &screen;
        }
        let running = state == TerminalState::Running;
        Ok(Report::new(text).with_fields(&TerminalResult {
            id: terminal.id.clone(),
            screen,
            running,
            exit_code,
            matched,
        }))
    }
}

fn pattern(call: &arguments::Terminal) -> anyhow::Result<Option<Regex>> {
    let until = call.until.as_deref().filter(|until| !until.is_empty());
    until
        .map(|until| Regex::new(&format!("(?m){until}")))
        .transpose()
        .context("bad argument `until`")
}

fn is_shown(pattern: &Regex, terminal: &Terminal) -> bool {
    let screen = terminal.screen.lock();
    pattern.is_match(&screen.plain_text()) || pattern.is_match(&screen.text())
}

/// A line that is wider than the screen stays one line, so that a secret in it stays whole.
fn unwrapped(screen: &Screen, mask: &Mask) -> String {
    let rows = screen.rows();
    let mut text = String::new();
    for (index, row) in rows.iter().enumerate() {
        let line_start = text.rfind('\n').map_or(0, |at| at + 1);
        text += &row.text;
        let next = rows.get(index + 1).map_or("", |next| next.text.trim_end());
        let goes_on = match row.end {
            RowEnd::Line => false,
            RowEnd::Wrapped => true,
            RowEnd::Full => mask.has_secret_across(&text[line_start..], next),
        };
        if !goes_on {
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
    }
    text.trim_end().to_owned()
}

async fn open(call: &arguments::Terminal, host: &Reader) -> anyhow::Result<TerminalStep> {
    host.facts().await?;
    let text = call.command.clone().context("bad argument `command`: open needs one")?;
    let (mut run_as, user) = runner(call.sudo, call.user.as_deref())?;
    // The shell that gives sudo a password takes no keys afterwards, but root's does.
    if user.is_some() && host.sudo_always_asks().await? {
        run_as = RunAs::Root;
    }
    let cwd = host.start_of(user.as_deref(), &[]).await?;
    let options = ExecOptions { run_as, user, cwd, tty: true, ..ExecOptions::default() };
    let command =
        host.classify(&[text], &options, Vec::new()).await?.pop().context("no command")?;
    ensure!(
        command.verdict.simple.is_some(),
        "bad argument `command`: a terminal runs one program with plain arguments, and no pipe, variable, glob or ~"
    );
    ensure!(
        run_as.is_root() || options.user.is_some() || !command.verdict.privileged(),
        "for a terminal as root, pass sudo: true, and for one as another user, pass user"
    );
    Ok(TerminalStep::Open { command: Box::new(command), options })
}

/// Waits until the program has ended, the pattern is on the screen, or with no pattern it is quiet.
async fn settle(terminal: &Terminal, pattern: Option<&Regex>) {
    let mut output = terminal.state.subscribe();
    while *output.borrow_and_update() == TerminalState::Running {
        let is_quiet = timeout(QUIET_TIME, output.changed()).await.is_err();
        match pattern {
            Some(pattern) if is_shown(pattern, terminal) => return,
            None if is_quiet => return,
            _ => {}
        }
    }
}
